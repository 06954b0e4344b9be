#include <algorithm>
#include <string>
#include <vector>

#include "../run_all.hpp"
#include "../spin.hpp"
#include "kernels.h"

extern const char* const runtime_name;

double spin(int steps) { return static_cast<double>(bench::spin(steps)); }

namespace {

/// run(in, out) does one step on arrays of ones, and is_right(out, steps) checks all the steps.
void add(const std::string& kind, int number, int elements, const auto& run, auto is_right) {
  const auto measure = [=](benchmark::State& state) {
    const std::vector<double> in(static_cast<std::size_t>(elements), 1);
    std::vector<double> out = in;
    run(in.data(), out.data());  // Starts the runtime's threads.
    for (auto _ : state) run(in.data(), out.data());
    if (!is_right(out, static_cast<double>(state.iterations() + 1)))
      state.SkipWithError("wrong answer");
  };
  const std::string name = kind + ", " + std::to_string(number) + '/' + runtime_name;
  benchmark::RegisterBenchmark(name.c_str(), measure)->UseRealTime();
}

}  // namespace

int main(int argc, char** argv) {
  for (const int n : {1000, 10'000, 300'000}) {
    add(
        "axpy", n, n, [n](auto* x, auto* y) { axpy(n, 2, x, y); },
        [n](auto& y, double steps) { return std::ranges::count(y, 1 + (2 * steps)) == n; });
  }
  for (const int n : {1000, 10'000, 300'000}) {
    add(
        "dot", n, n,
        [n, ones = std::vector<double>(static_cast<std::size_t>(n), 1)](auto* x, auto* out) {
          *out = dot(n, x, ones.data());
        },
        [n](auto& out, double) { return out[0] == n; });
  }
  for (const int steps : {4000, 40'000}) {
    add(
        "two heavy", steps, 32, [steps](auto*, auto* out) { two_heavy(steps, out); },
        [steps](auto& out, double) { return out[0] == steps && out[16] == steps; });
  }
  for (const int side : {10, 24, 150}) {
    add(
        "stencil", side * side * side, (side + 2) * (side + 2) * (side + 2),
        [side](auto* in, auto* out) { stencil(side, in, out); },
        [side](auto& out, double) {
          return std::ranges::count(out, 7) == long{side} * side * side;
        });
  }
  return bench::run_all(argc, argv);
}
