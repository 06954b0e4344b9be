// A task graph in the form that runs.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <numafork/async/task_graph.hpp>
#include <numafork/core/loop_job.hpp>

namespace numafork::detail {

/// For each task, the numbers of some others, ascending and without repeats.
using adjacency = std::vector<std::vector<std::uint32_t>>;

class graph_schedule {
 public:
  /// `order` has every task after its predecessors. The tasks and names must outlive this.
  graph_schedule(std::span<const std::unique_ptr<graph_task>> tasks,
                 std::span<const std::string> names, const adjacency& before,
                 const adjacency& after, std::span<const std::uint32_t> order);

  /// For a thread in a pool. Throws the first exception of a task.
  void run();

 private:
  class execution;

  /// Tasks with the same predecessors and the same successors. They run as a loop, and are counted
  /// off together, so that a wide graph has no counter that all its tasks write.
  struct stage {
    std::span<graph_task* const> tasks;
    std::span<stage* const> successors;
    std::unique_ptr<call_site> site;  // If there are several.
    std::uint32_t predecessors = 0;
    std::atomic<std::uint32_t> missing{0};  // Whoever finds the last of them resets it.
    std::atomic<std::int64_t> path{0};      // For the profile.
  };

  void reset() noexcept;

  std::vector<stage> stages_;  // The first has no tasks, and leads to those that wait for nothing.
  std::vector<graph_task*> tasks_;
  std::vector<std::string_view> names_;  // Of those tasks.
  std::vector<stage*> successors_;
};

}  // namespace numafork::detail
