#include "graph_schedule.hpp"

#include <exception>
#include <map>
#include <tuple>

#include <numafork/fork/join.hpp>
#include <numafork/fork/task_group.hpp>
#include <numafork/loops/chunks.hpp>

#include "../core/seating.hpp"

namespace numafork::detail {

graph_schedule::graph_schedule(std::span<const std::unique_ptr<graph_task>> tasks,
                               std::span<const std::string> names, const adjacency& before,
                               const adjacency& after, std::span<const std::uint32_t> order) {
  const auto by_neighbours = [&](std::uint32_t a, std::uint32_t b) {
    return std::tie(before[a], after[a]) < std::tie(before[b], after[b]);
  };
  std::map<std::uint32_t, std::uint32_t, decltype(by_neighbours)> stage_like{by_neighbours};
  std::vector<std::uint32_t> stage_of(tasks.size());
  adjacency members(1);
  for (const std::uint32_t task : order) {
    const auto [entry, is_new] = stage_like.try_emplace(task, members.size());
    if (is_new) members.emplace_back();
    members[stage_of[task] = entry->second].push_back(task);
  }

  adjacency next(members.size());
  std::size_t edges = 0;
  stages_ = std::vector<stage>(members.size());
  for (std::uint32_t number = 1; number < members.size(); ++number) {
    const auto follow = [&](std::uint32_t earlier) {
      next[earlier].push_back(number);
      ++stages_[number].predecessors;
      ++edges;
    };
    // A stage's tasks are all among the predecessors if one is, so its first stands for it.
    for (const std::uint32_t task : before[members[number].front()]) {
      if (members[stage_of[task]].front() == task) follow(stage_of[task]);
    }
    if (stages_[number].predecessors == 0) follow(0);
  }

  tasks_.reserve(tasks.size());
  successors_.reserve(edges);
  for (std::size_t number = 0; number < members.size(); ++number) {
    for (const std::uint32_t task : members[number]) {
      tasks_.push_back(tasks[task].get());
      names_.emplace_back(names[task]);
    }
    for (const std::uint32_t later : next[number]) successors_.push_back(&stages_[later]);
    stages_[number].tasks = std::span{tasks_}.last(members[number].size());
    if (members[number].size() > 1) stages_[number].site = std::make_unique<call_site>();
    stages_[number].successors = std::span{successors_}.last(next[number].size());
  }
  reset();
}

void graph_schedule::reset() noexcept {
  for (stage& each : stages_) each.missing = each.predecessors;
}

class graph_schedule::execution {
 public:
  explicit execution(const graph_schedule& whole) noexcept : whole_{whole} {}

  void run_all(const stage& first) {
    run_from(&first);
    forks_.join();
    if (outcome_.error) std::rethrow_exception(outcome_.error);
  }

 private:
  /// Goes on with the first successor that each stage makes ready, and forks the others.
  void run_from(const stage* next) {
    seat_counts& counts = this_thread().current.place->counts;
    while (next != nullptr) {
      const stage& current = *std::exchange(next, nullptr);
      if (current.tasks.size() == 1) {
        counts.count_tasks(1);
        if (!run_task(current.tasks.front())) return;
      } else if (current.site && !run_as_loop(current)) {
        return;
      }
      for (stage* const later : current.successors) {
        if (!count_off(*later)) continue;
        if (next == nullptr) {
          next = later;
        } else {
          forks_.fork([this, later] { run_from(later); });
        }
      }
    }
  }

  [[nodiscard]] static bool count_off(stage& later) noexcept {
    if (later.predecessors == 1) return true;
    sanitizer::release(&later);
    if (follows_forks) raise_to(later.path, own_path());
    // The last to come usually sees that it is, and so needs no locked instruction.
    if (later.missing.load() != 1 && later.missing.fetch_sub(1) != 1) return false;
    sanitizer::acquire(&later);
    if (follows_forks) follow_path(later.path);
    later.missing.store(later.predecessors, std::memory_order_relaxed);  // For the next run.
    return true;
  }

  /// These return false if a task threw.
  [[gnu::always_inline]] bool run_task(graph_task* const& task) noexcept {
    try {
      the_observer == nullptr ? task->run() : run_observed(task);
      return true;
    } catch (...) {
      outcome_.fail(std::current_exception());
      return false;
    }
  }

  [[gnu::noinline]] void run_observed(graph_task* const& task) const {
    const auto number = static_cast<std::size_t>(&task - whole_.tasks_.data());
    const observed running{activity::graph_task, {.name = whole_.names_[number]}};
    task->run();
  }

  /// A loop knows when it is too short to share, and keeps each task on its worker from run to run.
  bool run_as_loop(const stage& wide) {
    struct body {
      execution* self;
      graph_task* const* tasks;
      std::atomic<bool>* failed;
    };
    const auto run = [](const void* erased, std::uint64_t first, std::uint64_t last) {
      const auto [self, tasks, failed] = *static_cast<const body*>(erased);
      this_thread().current.place->counts.count_tasks(last - first);
      for (; first < last; ++first) {
        if (!self->run_task(tasks[first])) *failed = true;
      }
    };
    std::atomic<bool> failed{false};
    const body all{this, wide.tasks.data(), &failed};
    const loop_job loop{run, &all, sizeof all, wide.tasks.size(), wide.site.get()};
    // On one seat a loop is a plain one, and a task that blocks would hold up the rest.
    this_thread().current.pool->size() > 1 ? run_loop(loop) : fork_each(loop, 0, loop.count);
    return !failed;
  }

  static void fork_each(const loop_job& loop, std::uint64_t first, std::uint64_t last) {
    if (last - first == 1) return loop.run(loop.body, first, last);
    const std::uint64_t middle = first + ((last - first) / 2);
    join([&] { fork_each(loop, first, middle); }, [&] { fork_each(loop, middle, last); });
  }

  const graph_schedule& whole_;
  group_state outcome_{{}};
  task_group forks_;
};

void graph_schedule::run() try { execution{*this}.run_all(stages_.front()); } catch (...) {
  reset();  // Skipped stages were counted off in part.
  throw;
}

}  // namespace numafork::detail
