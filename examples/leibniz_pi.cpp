// Pi from a billion terms of Leibniz's series, with a threshold chosen by hand and with none.
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <numbers>

#include <numafork/numafork.hpp>

namespace nf = numafork;

namespace {

constexpr long terms = 1'000'000'000;

constexpr auto term = [](long k) {
  return (k % 2 == 0 ? 4.0 : -4.0) / static_cast<double>((2 * k) + 1);
};

double with_threshold(long first, long last) {
  if (last - first <= 10'000'000) {
    double sum = 0;
    for (long k = first; k < last; ++k) sum += term(k);
    return sum;
  }
  const long middle = first + ((last - first) / 2);
  const auto [left, right] = nf::join([=] { return with_threshold(first, middle); },
                                      [=] { return with_threshold(middle, last); });
  return left + right;
}

bool finds_pi(nf::pool& pool, const char* way, auto compute) {
  const auto start = std::chrono::steady_clock::now();
  const double pi = pool.invoke(compute);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::cout << way << std::fixed << std::setprecision(10) << pi << " in " << std::setprecision(2)
            << time.count() << " s\n";
  // The series falls short by one over the number of terms.
  return std::abs(pi + (1.0 / terms) - std::numbers::pi) < 1e-11;
}

}  // namespace

int main() {
  nf::pool pool{{.workers = 4}};
  const bool by_hand = finds_pi(pool, "threshold 1e7: ", [] { return with_threshold(0, terms); });
  const bool automatic =
      finds_pi(pool, "no threshold:  ", [] { return nf::parallel_sum(0, terms, term); });
  return by_hand && automatic ? 0 : 1;
}
