#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <exception>
#include <functional>
#include <new>
#include <type_traits>
#include <utility>

#include <numafork/core/fork_path.hpp>
#include <numafork/topology/api.hpp>

namespace numafork {

class task_group;

namespace detail {

/// Takes every other one of the group's waiting tasks, oldest first, and calls them on this thread,
/// which has no seat. Returns how many. The group must not be destroyed meanwhile.
NUMAFORK_API std::size_t run_half_here(task_group& group) noexcept;

/// Whether a group has no task by a time of std::chrono::steady_clock. Those forked by the frame
/// that made it may be missed.
NUMAFORK_API bool wait_without_helping(task_group& group,
                                       std::chrono::nanoseconds deadline) noexcept;

template <class Function>
class member_task final : public group_task, public block_allocated {
 public:
  template <class From>
  member_task(group_state& owner, From&& from) : function_(std::forward<From>(from)) {
    run = nullptr;
    consume = run_and_free;
    group = &owner;
  }

 private:
  static void run_and_free(group_task& base) noexcept {
    auto& self = static_cast<member_task&>(base);
    try {
      // Cancellation is a hint, and carries no data.
      if (self.group->status.load(std::memory_order_relaxed) == 0) [[likely]] {
        static_cast<void>(std::invoke(std::move(self.function_)));
      }
    } catch (...) {
      self.group->fail(std::current_exception());
    }
    delete &self;
  }

  Function function_;
};

}  // namespace detail

/// Any number of tasks that are joined together. A group may be used again after each join.
class NUMAFORK_API task_group {
 public:
  task_group() noexcept : state_{detail::this_thread().current.scope} {}
  task_group(const task_group&) = delete;
  task_group& operator=(const task_group&) = delete;

  /// Joins the tasks if nobody has. Their exception propagates, unless another already does.
  [[gnu::always_inline]] ~task_group() noexcept(false) {
    if (may_have_tasks() || is_cancelled()) [[unlikely]] {
      finish();
    }
  }

  /// Adds a copy of `function` to the group, and returns at once. Any thread may call, and so may
  /// the group's own tasks. The task goes to the caller's pool, or else to the common pool. If this
  /// throws (std::bad_alloc, say), the group is as it was.
  template <class Function>
    requires std::invocable<std::decay_t<Function>>
  [[gnu::always_inline]] void fork(Function&& function) {
    using member = detail::member_task<std::decay_t<Function>>;
    member& forked = *new member(state_, std::forward<Function>(function));
    detail::thread_state& self = detail::this_thread();
    detail::task* const below = detail::newest(self);
    // A task may stay private only in a scope that join will find: see src/core/README.md.
    if (detail::push(self, forked, below)) [[likely]] {
      if (is_at_home(self)) [[likely]] {
        ++state_.own_forks;
        return;
      }
      if (self.current.group == &state_) return;
    }
    publish(forked, below);
  }

  /// Runs and waits for all the tasks, with those that they add. Returns false if the group was
  /// cancelled. If a task threw, the first exception is thrown, and any others are dropped.
  /// Any thread may call, one at a time, but not a task of this group.
  [[gnu::always_inline]] bool join() {
    detail::thread_state& self = detail::this_thread();
    const bool at_home = is_at_home(self);
    if (at_home) [[likely]] {
      while (state_.own_forks != 0) {
        detail::group_task* const next = detail::pop(self, state_);
        if (next == nullptr) break;
        --state_.own_forks;
        next->consume(*next);
      }
    }
    if (!at_home || may_have_tasks()) [[unlikely]] {
      detail::wait_for(state_);
    }
    return !is_cancelled() || reset();
  }

  /// Skips the tasks that have not started, until the next join returns. Any thread may call.
  void cancel() noexcept { state_.status.fetch_or(detail::group_state::cancelled); }

  /// Whether the group was cancelled, or a task threw. A long task can poll this to end early.
  [[nodiscard]] bool is_cancelled() const noexcept {
    return state_.status.load(std::memory_order_relaxed) != 0;  // reset() acquires the error.
  }

 private:
  friend std::size_t detail::run_half_here(task_group& group) noexcept;
  friend bool detail::wait_without_helping(task_group& group,
                                           std::chrono::nanoseconds deadline) noexcept;

  [[nodiscard]] bool is_at_home(const detail::thread_state& self) const noexcept {
    return state_.born_in.id == self.current.scope.id;
  }

  [[nodiscard]] bool may_have_tasks() const noexcept {
    // wait_for acquires what the lanes hold.
    return state_.own_forks != 0 || state_.lanes.load(std::memory_order_relaxed) != nullptr;
  }

  template <class Member>
  [[gnu::noinline]] static void publish(Member& forked, detail::task* below) {
    try {
      detail::publish_anywhere(forked, below);
    } catch (...) {
      delete &forked;
      throw;
    }
  }

  bool reset();
  void finish();

  detail::group_state state_;
};

}  // namespace numafork
