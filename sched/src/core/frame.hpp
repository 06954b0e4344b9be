// How a thread starts to run tasks on a seat: as a thief, or as a caller.
#pragma once

#include <numafork/core/fork_path.hpp>

#include "seating.hpp"

namespace numafork::detail {

/// Gives the thread a new scope on `place` and a floating-point mode, and restores both after.
/// The deque must be open, and its next_frame() not null.
class frame {
 public:
  enum class kind : std::uint8_t { root, helper };

  /// A root's `mode` must be the thread's own.
  frame(seat& place, fp_mode mode, kind what, group_state* group = nullptr) noexcept;
  ~frame();
  frame(const frame&) = delete;
  frame& operator=(const frame&) = delete;

 private:
  context outer_;
  fp_mode own_mode_;
};

/// Runs a task that was taken from `victim` for the seat's next frame, and tells whoever waits.
void run_taken(seat& place, task& taken, int victim) noexcept;

/// Runs a job that the thread has taken, and leaves the thread in its floating-point mode.
[[nodiscard]] listener* run_job(job& work) noexcept;

/// The same, inside the task that the thread is running, whose mode is restored.
[[nodiscard]] listener* run_here(job& work) noexcept;

/// Runs the group's tasks that are on this thread's deque, newest first. Leaves the deque open.
void drain(group_state& group) noexcept;

/// Counts a thief out of a group, which may then vanish.
void leave(group_state& group) noexcept;

/// Lends the thread's seat, if it has one, while it deals with another pool. If it is in a blocking
/// call, that no longer counts as one that will end by itself.
class absence {
 public:
  absence() noexcept;
  ~absence();
  absence(const absence&) = delete;
  absence& operator=(const absence&) = delete;

 private:
  seat* lent_;
  seat* blocked_ = nullptr;
};

/// A caller's stay in a pool that it is not already in.
class guest {
 public:
  enum class if_full : bool { wait, give_up };

  guest(seating& pool, if_full policy) noexcept;
  ~guest();
  guest(const guest&) = delete;
  guest& operator=(const guest&) = delete;

  /// Readies the seat for a frame, and returns it. Null if it gave up, or memory ran out.
  [[nodiscard]] seat* prepare() const noexcept;

 private:
  absence away_;
  seat* taken_;
};

/// Seats the caller in a pool that it is not already in. Throws std::bad_alloc.
class root_call {
 public:
  explicit root_call(seating& pool);

 private:
  guest stay_;
  frame root_;
};

/// Gives this mode to the tasks that the thread forks from now on, and returns the one before.
fp_mode adopt_fp_mode(fp_mode mode) noexcept;

/// A call into the pool that the thread is in already. It keeps its seat and scope, but its tasks
/// get the floating-point mode that it has now.
class nested_call {
 public:
  nested_call() noexcept;
  ~nested_call();
  nested_call(const nested_call&) = delete;
  nested_call& operator=(const nested_call&) = delete;

 private:
  fp_mode own_mode_ = current_fp_mode();
  fp_mode outer_mode_;
};

/// A function for a seat's keeper, and no other, to call.
struct errand {
  void (*function)(void*);
  void* argument;
  fp_mode mode;
  std::int64_t path;     ///< For the profile.
  group_state* outcome;  ///< Counts the seats that have yet to call it.
};

void run_errand(seat& place) noexcept;

/// Whether a thread runs a task of this pool, or one that such a task has called.
[[nodiscard]] bool works_for(seating& pool, const context& thread) noexcept;

/// Calls `function(argument)` on this thread, on one of the pool's seats. Throws rejected_error.
void run_seated(seating& pool, void (*function)(void*), void* argument);

/// The seats of the common pool, which this starts if need be.
[[nodiscard]] seating& common_seating();

/// The seats of the pool that the caller is in, or has left to block, or else null.
[[nodiscard]] inline seating* own_seating() noexcept {
  const context& here = this_thread().current;
  return here.pool != nullptr || here.outer == nullptr ? here.pool : here.outer->pool;
}

/// The same, or else the common pool's.
[[nodiscard]] inline seating& current_seating() {
  seating* const own = own_seating();
  return own != nullptr ? *own : common_seating();
}

/// Whether this thread is making a value for one node, where the pool's workers may not be.
[[nodiscard]] inline bool keeps_loops_to_itself() noexcept {
  return this_thread().only_node >= 0 && this_thread().current.pool == nullptr;
}

}  // namespace numafork::detail
