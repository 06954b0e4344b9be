// Serial code, alone and as one copy on each core at once. The second is what the cores can really
// deliver together, once they share caches, memory and a power budget.
#include <chrono>
#include <latch>
#include <thread>

#include <numafork/pool/pool.hpp>

#include "adders.hpp"
#include "harness.hpp"

namespace {

struct serial : serial_adder {
  static void run(const auto& f) { f(); }
  [[gnu::always_inline]] static auto both(const auto& f, const auto& g) {
    return std::pair{f(), g()};
  }
  static void each(int n, const auto& f) {
    for (int i = 0; i < n; ++i) f(i);
  }
};

/// Reports the time for one answer, at the rate of all the copies together.
void measure_copies(benchmark::State& state, const auto& make) {
  using clock = std::chrono::steady_clock;
  const numafork::plan placement = numafork::plan_for();
  std::latch ready{std::ssize(placement.workers)};
  std::atomic<double> answers_per_second{0};
  std::atomic<bool> right{true};
  for (auto _ : state) {
    std::vector<std::jthread> copies;
    copies.reserve(placement.workers.size());
    for (const auto& worker : placement.workers) {
      copies.emplace_back([&] {
        if (numafork::bind_this_thread(worker.cpus)) right = false;
        auto work = make();
        ready.arrive_and_wait();
        const auto start = clock::now();
        double answers = 0;
        std::chrono::duration<double> elapsed{};
        // Batches grow, so that reading the clock does not slow a small case.
        for (long batch = 1; elapsed.count() < 0.3; batch += 1 + (batch / 4)) {
          for (long i = 0; i < batch; ++i, ++answers) {
            benchmark::DoNotOptimize(work);
            work.template run<serial>();
          }
          elapsed = clock::now() - start;
        }
        answers_per_second += answers / elapsed.count();
        if (!work.is_right()) right = false;
      });
    }
    copies.clear();
    state.SetIterationTime(1 / answers_per_second);
  }
  if (!right) state.SkipWithError("wrong answer, or a copy could not be bound");
}

}  // namespace

int main(int argc, char** argv) {
  bench::add_runtime<serial>("serial");
  bench::for_each_case([](const std::string& name, auto make) {
    const auto measure = [make](benchmark::State& state) { measure_copies(state, make); };
    benchmark::RegisterBenchmark((name + "/copies").c_str(), measure)
        ->UseManualTime()
        ->Iterations(1);
  });
  return bench::run_all(argc, argv);
}
