#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <ranges>
#include <stop_token>
#include <string>
#include <type_traits>
#include <utility>

#include <numafork/async/batch.hpp>
#include <numafork/async/future.hpp>
#include <numafork/core/enter.hpp>
#include <numafork/core/options.hpp>
#include <numafork/core/stats.hpp>
#include <numafork/fork/call_task.hpp>
#include <numafork/loops/each_worker.hpp>
#include <numafork/topology/api.hpp>
#include <numafork/topology/plan.hpp>

namespace numafork {

/// Workers that run tasks. Any thread may call any member but the destructor. After shutdown,
/// those that start work throw rejected_error.
class NUMAFORK_API pool {
 public:
  /// Starts the workers. Throws std::invalid_argument for a bad option or environment variable, and
  /// std::system_error if a thread cannot be created; either way, none is left running.
  explicit pool(const pool_options& options = {});

  /// Runs what is still queued, with all that it submits, then ends the workers. No other thread
  /// may be in a member. In a task of this pool, it returns at once, and the pool ends later.
  ~pool();

  pool(const pool&) = delete;
  pool& operator=(const pool&) = delete;

  /// Calls `function` on this thread, on a worker's seat, so that what it forks runs in this pool.
  /// Waits for a seat if all are taken. Returns its result or throws its exception.
  template <callable Function>
  std::invoke_result_t<Function> invoke(Function&& function) {
    return detail::enter(running(), std::forward<Function>(function));
  }

  /// Queues a copy of `function`, and returns its future at once. What one thread submits for the
  /// same place starts in that order. Throws std::invalid_argument if the node has no worker.
  template <submittable Function>
  [[nodiscard]] detail::future_of<Function> submit(Function&& function,
                                                   std::optional<int> numa_node = {}) {
    return detail::submit(seats(), std::forward<Function>(function), numa_node);
  }

  /// As submit, with no future. An exception goes to on_error.
  template <submittable Function>
  void execute(Function&& function, std::optional<int> numa_node = {}) {
    detail::start_job<detail::detached_job>(seats(), std::forward<Function>(function), numa_node);
  }

  /// Submits each function of a range, and waits for all. Returns or throws as when_all's future
  /// would.
  template <std::ranges::forward_range Functions>
    requires requires { typename detail::job_result_t<std::ranges::range_reference_t<Functions>>; }
  auto invoke_all(Functions&& functions) {
    return detail::invoke_all(seats(), functions);
  }

  /// Submits each function of a range, and returns the first result. The others are cancelled, and
  /// those that have started are waited for. If all fail, the first function's exception is thrown.
  template <std::ranges::forward_range Functions,
            class Result = detail::job_result_t<std::ranges::range_reference_t<Functions>>>
  Result invoke_any(Functions&& functions) {
    detail::race<Result> entrants{seats()};
    for (auto&& each : functions) entrants.add(std::forward<decltype(each)>(each));
    return entrants.result();
  }

  /// The same for functions of different types.
  template <class... Functions,
            class Result = std::common_type_t<detail::job_result_t<Functions>...>>
  Result invoke_any(Functions&&... functions) {
    detail::race<Result> entrants{seats()};
    (entrants.add(std::forward<Functions>(functions)), ...);
    return entrants.result();
  }

  /// Refuses new work, and returns at once. What was accepted still runs, continuations too, and
  /// then the threads end. Throws std::logic_error for the common pool.
  void shutdown();

  /// Also cancels the submissions and continuations that have not started, and returns how many.
  /// Running tasks have their std::stop_token stopped.
  std::size_t shutdown_now() {
    shutdown();
    const std::size_t cancelled = abandon_jobs();
    stopper().request_stop();  // Inline, where a program's ThreadSanitizer can follow it.
    return cancelled;
  }

  [[nodiscard]] bool is_shutdown() const noexcept;

  /// Whether it was shut down, and all its tasks and stop hooks have ended.
  [[nodiscard]] bool is_terminated() const noexcept;

  // These return false if the time ran out. A task of this pool would wait for itself, so there
  // they throw std::logic_error.

  template <class Rep, class Period>
  bool await_termination(std::chrono::duration<Rep, Period> timeout) {
    return wait_until_terminated(detail::deadline_after(timeout));
  }
  void await_termination() { wait_until_terminated(std::chrono::nanoseconds::max()); }

  /// Waits until no task is queued, running or blocked.
  template <class Rep, class Period>
  bool wait_idle(std::chrono::duration<Rep, Period> timeout) {
    return wait_until_idle(detail::deadline_after(timeout));
  }
  void wait_idle() { wait_until_idle(std::chrono::nanoseconds::max()); }

  /// As numafork::on_each_worker, for this pool.
  template <std::invocable Function>
  void on_each_worker(const Function& function, std::optional<int> numa_node = {}) {
    detail::on_each_worker(running(), function, numa_node);
  }

  /// As numafork::sleep_now, for this pool.
  void sleep_now() noexcept;

  /// The number of seats: one for each worker, or one if there is none.
  [[nodiscard]] int size() const noexcept;

  [[nodiscard]] const std::string& name() const noexcept;

  /// Where the workers run, with notes on anything degraded.
  [[nodiscard]] const numafork::plan& plan() const noexcept;

  [[nodiscard]] pool_stats stats() const;

 private:
  friend pool& common_pool();
  struct common_tag {};
  explicit pool(common_tag /*unused*/) noexcept {}

  [[nodiscard]] detail::scheduler& as_it_is() const noexcept;
  // In the child of a fork, these start the workers again.
  [[nodiscard]] detail::scheduler& running() const;
  [[nodiscard]] detail::seating& seats() const;

  std::size_t abandon_jobs();
  std::stop_source& stopper();
  bool wait_until_terminated(std::chrono::nanoseconds deadline);
  bool wait_until_idle(std::chrono::nanoseconds deadline);

  detail::scheduler* owned_ = nullptr;  // The common pool's may be replaced, and is looked up.
};

/// The pool that runs work forked outside any pool. It starts on first use, and
/// throws as pool's constructor does. It lasts until the process ends.
[[nodiscard]] NUMAFORK_API pool& common_pool();

/// Sets the common pool's options. Throws std::logic_error if it has started, and
/// std::invalid_argument for a bad option.
NUMAFORK_API void configure_common_pool(const pool_options& options);

/// The plan that a pool with these options would follow. Starts no thread.
[[nodiscard]] NUMAFORK_API plan plan_for(const pool_options& options = {});

}  // namespace numafork
