#pragma once

#include <chrono>
#include <concepts>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <numafork/async/deadline.hpp>
#include <numafork/async/future_state.hpp>
#include <numafork/fork/call_task.hpp>
#include <numafork/topology/api.hpp>

namespace numafork {

/// Anything that can be copied or moved into a pool, and called with no arguments or with a
/// std::stop_token. It returns void, a reference or a movable value.
template <class Function>
concept submittable = std::constructible_from<std::decay_t<Function>, Function> &&
                      callable<detail::job_result_t<std::decay_t<Function>> (*)()>;

namespace detail {

[[noreturn]] NUMAFORK_API void throw_empty_future();

struct future_access;

template <class Function, class T>
concept takes_result =
    (std::is_void_v<T> && std::invocable<Function>) || std::invocable<Function, T>;

}  // namespace detail

/// The result of a task, or its exception, once it has ended. A future may outlive its pool.
/// Dropping one neither waits nor cancels, and an exception in it goes to the pool's on_error.
///
/// get, then and recover move the result out, and leave the future empty. A result that moving does
/// not change (void, a reference, a trivially copyable value) can be read any number of times.
/// Threads may share a future for all that does not empty it. Members throw std::logic_error for an
/// empty one.
template <class T>
class future {
 public:
  using value_type = T;

  future() noexcept = default;

  [[nodiscard]] bool valid() const noexcept { return state_ != nullptr; }
  [[nodiscard]] bool ready() const { return state().is_ready() || state_->fail_if_inherited(); }

  /// A task that waits runs the awaited one if that has not started. Otherwise its seat does other
  /// work meanwhile, as in `blocking`.
  void wait() const {
    if (!state().is_ready()) state_->wait_until(std::chrono::nanoseconds::max());
    if (detail::follows_forks) [[unlikely]] {
      detail::follow_path(state_->path);
    }
  }

  /// These two return whether it is ready. They never run the task, and keep the caller's seat
  /// unless all are waiting.
  template <class Rep, class Period>
  [[nodiscard]] bool wait_for(std::chrono::duration<Rep, Period> timeout) const {
    return ready() || state_->wait_until(detail::deadline_after(timeout));
  }

  template <class Clock, class Duration>
  [[nodiscard]] bool wait_until(std::chrono::time_point<Clock, Duration> deadline) const {
    using seconds = std::chrono::duration<long double>;
    while (!ready()) {
      const auto left =
          seconds{deadline.time_since_epoch()} - seconds{Clock::now().time_since_epoch()};
      if (left <= seconds{0}) return false;
      static_cast<void>(wait_for(left));
    }
    return true;
  }

  /// Waits, then returns the result, or throws the task's exception or cancelled_error.
  T get() {
    wait();
    if constexpr (detail::rereadable<T>) {
      return state_->read();
    } else {
      return std::exchange(state_, nullptr)->read();
    }
  }

  /// Returns true if the task had not started. It then never will, and the future holds
  /// cancelled_error. A running task's std::stop_token is stopped instead.
  bool cancel() const { return state().cancel(); }  // NOLINT(modernize-use-nodiscard)

  /// Queues function(result) in the same pool once this is ready, and returns its future. An
  /// exception passes on to that future instead. Throws rejected_error, and then keeps the result.
  template <class Function>
    requires detail::takes_result<std::decay_t<Function>, T>
  auto then(Function&& function) {
    if constexpr (std::is_void_v<T>) {
      return follow(
          [source = share(), next = std::forward<Function>(function)]() mutable -> decltype(auto) {
            source.get();
            return std::invoke(std::move(next));
          });
    } else {
      // A reference might be to the argument, which is gone by then.
      using given = std::invoke_result_t<std::decay_t<Function>, T>;
      using result = std::conditional_t<std::is_reference_v<T>, given, std::decay_t<given>>;
      return follow(
          [source = share(), next = std::forward<Function>(function)]() mutable -> result {
            return std::invoke(std::move(next), source.get());
          });
    }
  }

  /// As then, but a result passes on, and an exception is replaced by function(std::exception_ptr).
  template <class Function>
    requires std::is_invocable_r_v<T, std::decay_t<Function>, std::exception_ptr>
  future recover(Function&& function) {
    return follow([source = share(), mend = std::forward<Function>(function)]() mutable -> T {
      std::exception_ptr error;
      try {
        return source.get();
      } catch (...) {
        error = std::current_exception();
      }
      return static_cast<T>(std::invoke(std::move(mend), std::move(error)));
    });
  }

 private:
  friend struct detail::future_access;
  template <class>
  friend class future;

  struct releaser {
    void operator()(detail::future_state* state) const noexcept { state->release(); }
  };

  explicit future(detail::result_state<T>* state) noexcept : state_{state} {}

  [[nodiscard]] detail::result_state<T>& state() const {
    if (!valid()) detail::throw_empty_future();
    return *state_;
  }

  [[nodiscard]] future share() const {
    state().retain();
    return future{state_.get()};
  }

  template <class Step>
  future<std::invoke_result_t<Step>> follow(Step step) {
    auto next = std::make_unique<detail::follower_state<Step>>(std::in_place, std::move(step));
    next->follow(*state_);
    if constexpr (!detail::rereadable<T>) state_.reset();
    return future<std::invoke_result_t<Step>>{next.release()};
  }

  std::unique_ptr<detail::result_state<T>, releaser> state_;
};

namespace detail {

struct future_access {
  template <class T>
  [[nodiscard]] static future<T> adopt(result_state<T>* state) noexcept {
    return future<T>{state};
  }
  template <class T>
  [[nodiscard]] static future_state& state_of(const future<T>& any) {
    return any.state();
  }
};

/// Makes a Job of the function, and queues it. Returns a pointer that may already dangle.
template <template <class> class Job, class Function>
Job<std::decay_t<Function>>* start_job(seating& pool, Function&& function,
                                       std::optional<int> numa_node) {
  auto made = std::make_unique<Job<std::decay_t<Function>>>(std::in_place,
                                                            std::forward<Function>(function));
  enqueue(pool, *made, numa_node);
  return made.release();
}

template <class Function>
using future_of = future<job_result_t<std::decay_t<Function>>>;

template <class Function>
[[nodiscard]] future_of<Function> submit(seating& pool, Function&& function,
                                         std::optional<int> numa_node = {}) {
  return future_access::adopt(
      start_job<call_state>(pool, std::forward<Function>(function), numa_node));
}

}  // namespace detail
}  // namespace numafork
