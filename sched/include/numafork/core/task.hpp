#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>

#include <numafork/core/primitives.hpp>
#include <numafork/topology/api.hpp>

namespace numafork::detail {

struct scope;

/// One use of a scope. Scopes are recycled, and no two uses share an id.
struct scope_ref {
  scope* address;
  std::uint64_t id;
};

/// The floating-point control bits: rounding, traps and flush-to-zero.
enum class fp_mode : std::uint32_t {};

/// A piece of work. A fork writes only `run` and `below`; the rest is set if it is published.
struct task {
  struct links {
    task* older;
    task* newer;
  };
  struct queue_position {
    links in_deque;
    links in_scope;
    scope* origin;  ///< Null if it was forked outside a pool, or outlived its scope.
  };

  void (*run)(task&) noexcept;  ///< Null marks a group_task.
  union {
    task* below;  ///< The next older private task.
    std::int64_t
        path;  ///< For the profile: the longest chain of work up to its fork, then its end.
  };
  union {
    queue_position position;  ///< Until it is taken.
    scope_ref runner;         ///< Afterwards: the scope that ends when it has run.
  };
  fp_mode mode;
  bool taken;
};

/// What the scheduler knows of a task_group.
struct NUMAFORK_API group_state {
  enum : unsigned { cancelled = 1, failing = 2, failed = 4 };

  explicit group_state(scope_ref here) noexcept : born_in{here} {}

  /// Keeps the first error, and cancels the tasks that have not started.
  void fail(std::exception_ptr cause) noexcept;
  /// Gives up the error of a group that has failed and has no task left, and makes it as new.
  [[nodiscard]] std::exception_ptr take_error() noexcept;

  scope_ref born_in;
  atomic<scope*> lanes{nullptr};   ///< One for each deque where it has published a task.
  atomic<std::size_t> pending{0};  ///< Lanes with tasks, and thieves that run its tasks.
  atomic<unsigned> status{0};
  atomic<bool> has_strangers{false};    ///< Something else than `born_in` or its tasks has forked.
  atomic<bool> is_being_joined{false};  ///< In `born_in`.
  std::exception_ptr error;
  atomic<std::int64_t> path{0};     ///< For the profile: the longest of its tasks'.
  std::array<std::byte, 56> apart;  ///< Thieves read the above at each of their forks.
  std::size_t own_forks = 0;        ///< Made in `born_in`, and not popped there.
};

/// A task that outlives its fork, and so owns its memory.
struct group_task : task {
  void (*consume)(group_task&) noexcept;  ///< Runs it, unless the group is cancelled, and frees it.
  group_state* group;
};

[[nodiscard]] inline group_task* as_group_task(task* any) noexcept {
  return any->run == nullptr ? static_cast<group_task*>(any) : nullptr;
}

}  // namespace numafork::detail
