// Ways to add f(0) to f(n - 1), for n of at least 1.
#pragma once

struct serial_adder {
  static auto sum(int n, const auto& f) {
    auto total = f(0);
    for (int i = 1; i < n; ++i) total = total + f(i);
    return total;
  }
};

/// `Forker::both(f, g)` calls two functions in parallel, and returns both results.
template <class Forker>
struct halving_adder {
  template <class F>
  static auto sum(int last, const F& f, int first = 0) -> decltype(f(0)) {
    if (last - first == 1) return f(first);
    const int middle = first + ((last - first) / 2);
    const auto [left, right] = Forker::both([=, &f] { return sum(middle, f, first); },
                                            [=, &f] { return sum(last, f, middle); });
    return left + right;
  }
};
