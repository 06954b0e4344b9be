#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "../run_all.hpp"
#include "cases.hpp"

namespace bench {

/// The last case that was built. A large one takes longer to build than to time.
inline std::shared_ptr<void> built;
inline std::string built_name;

template <class Runtime>
void add_case(const std::string& name, auto make) {
  if (!name.starts_with(Runtime::only)) return;
  const auto measure = [name, make](benchmark::State& state) {
    using work_type = decltype(make());
    if (std::exchange(built_name, name) != name) {
      built.reset();
      built.reset(new work_type(make()));
    }
    work_type& work = *static_cast<work_type*>(built.get());
    work.template run<Runtime>();  // Starts the runtime's threads: a long case is timed only once.
    for (auto _ : state) {
      work.template run<Runtime>();
      benchmark::ClobberMemory();
    }
    if (!work.is_right()) state.SkipWithError("wrong answer");
  };
  benchmark::RegisterBenchmark((name + '/' + Runtime::name()).c_str(), measure)->UseRealTime();
}

/// Registers every case, as "case/runtime", for each way of using a runtime.
template <class... Runtimes>
void add_loops() {
  for_each_loop_case(
      [](const std::string& name, auto make) { (add_case<Runtimes>(name, make), ...); });
}

struct every_case {
  static constexpr const char* only = "";
};

inline void add_sort(const std::string& runtime,
                     const std::function<void(std::vector<double>&)>& sort,
                     const std::string& kind = "sort") {
  for (const std::size_t n : {1000U, 100'000U, 10'000'000U}) {
    const auto measure = [n, sort](benchmark::State& state) {
      built.reset();
      built_name.clear();
      std::mt19937_64 random{1};
      std::vector<double> keys(n);
      sort(keys);  // As above.
      for (auto _ : state) {
        // New keys each time, or the branch predictor would learn a short input.
        std::ranges::generate(keys, [&] { return static_cast<double>(random() >> 40U); });
        const double total = std::accumulate(keys.begin(), keys.end(), 0.0);
        const auto start = std::chrono::steady_clock::now();
        sort(keys);
        state.SetIterationTime(
            std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count());
        if (!std::ranges::is_sorted(keys) ||
            std::accumulate(keys.begin(), keys.end(), 0.0) != total) {
          state.SkipWithError("wrong answer");
        }
      }
    };
    const std::string name = (kind + ", " + std::to_string(n) + '/').append(runtime);
    benchmark::RegisterBenchmark(name.c_str(), measure)->UseManualTime();
  }
}

}  // namespace bench
