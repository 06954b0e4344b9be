#pragma once

#include <type_traits>
#include <utility>

#include <numafork/core/fork_path.hpp>
#include <numafork/fork/call_task.hpp>
#include <numafork/topology/api.hpp>

namespace numafork {
namespace detail {
[[noreturn]] NUMAFORK_API void throw_joined_twice();
}

/// A forked task. It holds the task itself, so it can be neither copied nor moved.
template <callable Function>
class [[nodiscard]] fork_handle {
 public:
  using result_type = std::invoke_result_t<Function>;

  /// Forks `function`, as numafork::fork does. Containers can emplace a handle with this.
  template <class From>
    requires std::constructible_from<Function, From>
  [[gnu::always_inline]] explicit fork_handle(From&& function)
      : task_{std::in_place, std::forward<From>(function)} {
    detail::thread_state& self = detail::this_thread();
    detail::task* const below = detail::newest(self);
    if (detail::push(self, task_, below)) [[likely]] {
      home_ = self.current.tasks;
    } else {
      home_ = &detail::publish_anywhere(task_, below);
    }
  }

  fork_handle(const fork_handle&) = delete;
  fork_handle& operator=(const fork_handle&) = delete;

  /// Joins the task if nobody has. Its exception propagates, unless another already does.
  [[gnu::always_inline]] ~fork_handle() noexcept(false) {
    if (home_ != nullptr) [[unlikely]] {
      join_unread();
    }
  }

  /// Runs the task here if it has not started, or else waits for it. Returns its result or throws
  /// its exception. Any one thread may call, once: a second call throws std::logic_error.
  [[gnu::always_inline]] result_type join() {
    detail::deque* const home = std::exchange(home_, nullptr);
    if (!detail::pop(detail::this_thread(), task_)) [[unlikely]] {
      if (home == nullptr) detail::throw_joined_twice();
      if (!detail::reclaim_or_wait(task_, *home)) return task_.outcome();
    }
    return task_.call();
  }

 private:
  [[gnu::cold, gnu::noinline]] void join_unread() {
    const detail::cleanup destructor;
    try {
      static_cast<void>(join());
    } catch (...) {
      if (!destructor.is_unwinding()) throw;
    }
  }

  detail::call_task<Function> task_;
  detail::deque* home_;  // Null once joined.
};

/// Offers a copy of `function` to the pool's other workers, and returns at once. Handles may be
/// joined in any order. Any thread may call; outside a pool, the task goes to the common pool.
template <class Function>
  requires callable<std::decay_t<Function>>
[[gnu::always_inline]] inline fork_handle<std::decay_t<Function>> fork(Function&& function) {
  return fork_handle<std::decay_t<Function>>{std::forward<Function>(function)};
}

}  // namespace numafork
