// Submissions and graphs, written once. A runtime gives either of:
//   Batch   batch.submit(f) starts f, and batch.total() gets and adds up all their results
//   Graph   graph.add(f, earlier) returns the task's number, and graph.run() replays them all
#pragma once

#include <algorithm>
#include <atomic>
#include <numeric>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "../run_all.hpp"
#include "../spin.hpp"

namespace bench {

/// Each submitter starts `in_flight` tasks, gets their results, and repeats.
template <class Batch>
void add_submissions(const std::string& name, long tasks, long submitters, long in_flight) {
  const auto measure = [=](benchmark::State& state) {
    std::atomic<long> total{0};
    const auto submit_share = [&](long first, long last) {
      Batch batch{static_cast<std::size_t>(in_flight)};
      for (long next = first; next < last;) {
        for (long i = 0; i < in_flight; ++i) batch.submit([value = next++] { return 2 * value; });
        total += batch.total();
      }
    };
    submit_share(0, in_flight);  // Starts the runtime's threads.
    for (auto _ : state) {
      total = 0;
      std::vector<std::jthread> others;
      const long share = tasks / submitters;
      for (long i = 1; i < submitters; ++i)
        others.emplace_back(submit_share, i * share, (i + 1) * share);
      submit_share(0, share);
      others.clear();
      if (total != tasks * (tasks - 1)) state.SkipWithError("wrong answer");
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), measure)->UseRealTime();
}

template <class Batch>
void add_submissions(const std::string& runtime) {
  add_submissions<Batch>("submit 1e6, then get/" + runtime, 1'000'000, 1, 1'000'000);
  add_submissions<Batch>("submit 1e6, 4 submitters/" + runtime, 1'000'000, 4, 250'000);
  add_submissions<Batch>("submit 1e6, 1000 at a time/" + runtime, 1'000'000, 1, 1000);
  add_submissions<Batch>("submit 1e4, 1 at a time/" + runtime, 10'000, 1, 1);
}

/// Each task counts its runs, and checks that its first predecessor is one run ahead.
template <class Graph>
void add_graph(const std::string& name, std::size_t tasks, long steps, auto predecessors_of) {
  const auto measure = [=](benchmark::State& state) {
    std::vector<long> runs(tasks);
    Graph graph;
    for (std::size_t task = 0; task < tasks; ++task) {
      const std::vector<std::size_t> earlier = predecessors_of(task);
      long* const own = &runs[task];
      const long* const first = earlier.empty() ? nullptr : &runs[earlier.front()];
      graph.add(
          [own, first, steps] {
            spin(steps);
            *own += first == nullptr || *first == *own + 1 ? 1 : 0;
          },
          earlier);
    }
    graph.run();
    for (auto _ : state) graph.run();
    if (std::ranges::count(runs, state.iterations() + 1) != std::ssize(runs)) {
      state.SkipWithError("wrong answer");
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), measure)->UseRealTime();
}

template <class Graph>
void add_graphs(const std::string& runtime) {
  using numbers = std::vector<std::size_t>;
  for (const auto& [side, steps] : {std::pair{8UL, 0L}, {100UL, 0L}, {100UL, 2000L}}) {
    const std::size_t tasks = side * side;
    const std::string rest =
        ", " + std::to_string(tasks) + (steps == 0 ? " empty/" : " of 1 us/") + runtime;
    add_graph<Graph>("chain" + rest, tasks, steps,
                     [](std::size_t task) { return task == 0 ? numbers{} : numbers{task - 1}; });
    add_graph<Graph>("wavefront" + rest, tasks, steps, [width = side](std::size_t task) {
      numbers earlier;
      if (task >= width) earlier.push_back(task - width);
      if (task % width != 0) earlier.push_back(task - 1);
      return earlier;
    });
    add_graph<Graph>("wide" + rest, tasks, steps, [tasks](std::size_t task) {
      if (task + 1 < tasks) return task == 0 ? numbers{} : numbers{0};
      numbers middle(tasks - 2);
      std::iota(middle.begin(), middle.end(), 1);
      return middle;
    });
  }
}

/// A Batch for a runtime whose submit(f) returns a future.
template <class Future, auto Submit>
class future_batch {
 public:
  explicit future_batch(std::size_t size) { futures_.reserve(size); }
  void submit(auto task) { futures_.push_back(Submit(task)); }
  long total() {
    long sum = 0;
    for (Future& each : futures_) sum += std::exchange(each, {}).get();
    futures_.clear();
    return sum;
  }

 private:
  std::vector<Future> futures_;
};

/// A Batch with no futures: each task writes its own slot, and the Group is awaited as a whole.
template <class Group>
class slot_batch {
 public:
  explicit slot_batch(std::size_t size) : slots_(size) {}
  void submit(auto task) {
    group_.run([task, slot = &slots_[used_++]] { *slot = task(); });
  }
  long total() {
    group_.wait();
    used_ = 0;
    return std::accumulate(slots_.begin(), slots_.end(), 0L);
  }

 private:
  Group group_;
  std::vector<long> slots_;
  std::size_t used_ = 0;
};

}  // namespace bench
