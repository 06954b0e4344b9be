// Registers every case for a runtime, as "case/runtime". A runtime's run(f) calls f inside it.
#pragma once

#include <benchmark/benchmark.h>

#include <array>
#include <string>

#include "adders.hpp"
#include "cases.hpp"
#include "run_all.hpp"

namespace bench {

template <class Runtime>
void add_runtime(const std::string& runtime) {
  for_each_case([&](const std::string& name, auto make) {
    const auto measure = [make](benchmark::State& state) {
      auto work = make();
      // Starts the runtime's threads: a long case is timed only once.
      Runtime::run([] { Runtime::each(2, [](int) {}); });
      for (auto _ : state) {
        benchmark::DoNotOptimize(work);
        Runtime::run([&] { work.template run<Runtime>(); });
      }
      if (!work.is_right()) state.SkipWithError("wrong answer");
    };
    benchmark::RegisterBenchmark((name + '/' + runtime).c_str(), measure)->UseRealTime();
  });
}

/// each and sum, for a runtime whose primitive forks two.
template <class Runtime>
struct by_halves : halving_adder<Runtime> {
  static void each(int n, const auto& f) {
    by_halves::sum(n, [&](int i) { return f(i), 0; });
  }
};

/// All three, for a runtime whose primitive is a group. `Runtime::in_group(body)` calls body(fork)
/// and waits for what it forks. The parent runs one child itself, as each manual advises.
template <class Runtime>
struct by_group {
  template <class F, class G>
  [[gnu::always_inline]] static auto both(const F& f, const G& g) {
    std::pair<decltype(f()), decltype(g())> results;
    Runtime::in_group([&](const auto& fork) {
      fork([&results, g] { results.second = g(); });
      results.first = f();
    });
    return results;
  }

  static void each(int n, const auto& f) {
    if (n == 1) return f(0);
    Runtime::in_group([&](const auto& fork) {
      for (int i = n - 1; i > 0; --i) fork([&f, i] { f(i); });
      f(0);
    });
  }

  template <class F>
  static auto sum(int last, const F& f, int first = 0) -> decltype(f(0)) {
    constexpr int most = 16;  // Results wait on the stack, so a wider node is split.
    const int count = last - first;
    if (count == 1) return f(first);
    if (count > most) {
      const int middle = first + (count / 2);
      const auto [left, right] =
          both([&] { return sum(middle, f, first); }, [&] { return sum(last, f, middle); });
      return left + right;
    }
    std::array<decltype(f(0)), most> results;
    each(count, [&f, first, out = results.data()](int i) { out[i] = f(first + i); });
    return std::accumulate(results.begin() + 1, results.begin() + count, results[0]);
  }
};

}  // namespace bench
