#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <numafork/core/enter.hpp>
#include <numafork/core/options.hpp>
#include <numafork/core/stats.hpp>
#include <numafork/fork/call_task.hpp>
#include <numafork/loops/each_worker.hpp>
#include <numafork/topology/plan.hpp>

namespace numafork {

/// Workers that run tasks. Any thread may call any member but the destructor.
class pool {
 public:
  /// Starts the workers. Throws std::invalid_argument for a bad option or environment variable, and
  /// std::system_error if a thread cannot be created; either way, none is left running.
  explicit pool(const pool_options& options = {});

  /// Runs what is still queued, then ends the workers. No task of this pool may call it, and no
  /// invoke may be under way.
  ~pool();

  pool(const pool&) = delete;
  pool& operator=(const pool&) = delete;

  /// Calls `function` on this thread, on a worker's seat, so that what it forks runs in this pool.
  /// Waits for a seat if all are taken. Returns its result or throws its exception.
  template <callable Function>
  std::invoke_result_t<Function> invoke(Function&& function) {
    return detail::enter(*scheduler_, std::forward<Function>(function));
  }

  /// As numafork::on_each_worker, for this pool.
  template <std::invocable Function>
  void on_each_worker(const Function& function, std::optional<int> numa_node = {}) {
    detail::on_each_worker(*scheduler_, function, numa_node);
  }

  /// The number of workers.
  [[nodiscard]] int size() const noexcept;

  [[nodiscard]] const std::string& name() const noexcept;

  /// Where the workers run, with notes on anything degraded.
  [[nodiscard]] const numafork::plan& plan() const noexcept;

  [[nodiscard]] pool_stats stats() const;

 private:
  friend pool& common_pool();
  explicit pool(detail::scheduler& common) noexcept;

  std::unique_ptr<detail::scheduler> owned_;
  detail::scheduler* scheduler_;
};

/// The pool that runs work forked outside any pool. It starts on first use, from the environment's
/// settings, and throws as pool's constructor does. It lasts until the process ends.
[[nodiscard]] pool& common_pool();

/// The plan that a pool with these options would follow. Starts no thread.
[[nodiscard]] plan plan_for(const pool_options& options = {});

}  // namespace numafork
