// The private end of a deque: a stack of tasks, linked through the frames that forked them. It has
// no fence, read-modify-write or allocation. src/core/README.md gives the protocol.
#pragma once

#include <cstdint>
#include <exception>
#include <utility>

#include <numafork/core/block_cache.hpp>
#include <numafork/core/primitives.hpp>
#include <numafork/core/task.hpp>
#include <numafork/topology/api.hpp>

namespace numafork::detail {

class deque;
struct seat;
class seating;

/// Where a thread is working. All null outside a pool, but for `outer` during time off. It changes
/// only while the deque is open.
struct context {
  seat* place = nullptr;
  seating* pool = nullptr;
  deque* tasks = nullptr;
  scope_ref scope{};
  group_state* group = nullptr;  ///< The group that this scope runs stolen tasks of.
  fp_mode mode{};
  std::int16_t index = -1;   ///< The seat's.
  bool is_root = false;      ///< The thread is the pool's caller.
  bool blocks_seat = false;  ///< It has time off, and no spare has taken its seat.
  const context* outer = nullptr;
};

struct alignas(64) thread_state {
  atomic<task*> top{nullptr};   ///< The newest private task. Only its thread writes it.
  atomic<bool> diverted{true};  ///< Sends every push and pop down its slow path.
  unsigned short_loops = 0;
  int only_node = -1;  ///< If set, its loops stay on this thread and its memory on this NUMA node.
  block_cache small_blocks;
  context current;
  int uncaught_before = 0;  ///< Exceptions that were in flight when the running task began.
  unsigned submitter = 0;   ///< One more than the lane that it submits to, once it has.
  block_cache large_blocks;
  int awaited_jobs = 0;  ///< How many it is running inside waits for them.
};

/// A base for tasks that own their memory, and may be freed by any thread.
// NOLINTBEGIN(misc-new-delete-overloads): only the sized delete can find the cache.
struct block_allocated {
#ifndef NUMAFORK_NO_BLOCK_CACHE  // The caches would hide a use after free from a sanitizer.
  [[gnu::always_inline]] static void* operator new(std::size_t size) {
    if (size <= block_cache::small) return this_thread().small_blocks.allocate(block_cache::small);
    if (size <= block_cache::large) return this_thread().large_blocks.allocate(block_cache::large);
    return ::operator new(size);
  }
  [[gnu::always_inline]] static void operator delete(void* memory, std::size_t size) noexcept {
    if (size <= block_cache::small) return this_thread().small_blocks.release(memory);
    if (size <= block_cache::large) return this_thread().large_blocks.release(memory);
    ::operator delete(memory);
  }

  static void* operator new(std::size_t size, std::align_val_t alignment) {
    return ::operator new(size, alignment);
  }
  static void operator delete(void* memory, std::align_val_t alignment) noexcept {
    ::operator delete(memory, alignment);
  }
#endif
};
// NOLINTEND(misc-new-delete-overloads)

/// Lets a destructor run tasks. They are not unwinding, even if the destructor is.
class cleanup {
 public:
  cleanup() noexcept
      : outer_{std::exchange(this_thread().uncaught_before, std::uncaught_exceptions())} {}
  ~cleanup() { this_thread().uncaught_before = outer_; }
  cleanup(const cleanup&) = delete;
  cleanup& operator=(const cleanup&) = delete;

  [[nodiscard]] bool is_unwinding() const noexcept {
    return this_thread().uncaught_before > outer_;
  }

 private:
  int outer_;
};

/// Pushes a task. If this returns false, call one of the publish functions next, with `below`.
[[nodiscard, gnu::always_inline]] inline bool push(thread_state& self, task& forked,
                                                   task* below) noexcept {
  forked.below = below;
  self.top.store(&forked, std::memory_order_release);  // Pairs with deque::force's load.
  light_fence();
  return !self.diverted.load(std::memory_order_relaxed);  // Ordered by deque::force's heavy_fence.
}

/// The newest private task, which may be stale: compare it, but do not follow it.
[[nodiscard, gnu::always_inline]] inline task* newest(const thread_state& self) noexcept {
  return self.top.load(std::memory_order_relaxed);  // This thread wrote it.
}

/// Takes back a task that is still the newest and still private.
[[nodiscard, gnu::always_inline]] inline bool pop(thread_state& self, task& forked) noexcept {
  if (newest(self) != &forked) [[unlikely]] {
    return false;
  }
  // All three are ordered by deque::force's heavy_fence, and publish nothing new.
  self.top.store(forked.below, std::memory_order_relaxed);
  light_fence();
  if (!self.diverted.load(std::memory_order_relaxed)) [[likely]] {
    return true;
  }
  self.top.store(&forked, std::memory_order_relaxed);
  return false;
}

/// What `top` holds while its thread follows links, which no thief may then publish.
[[nodiscard]] inline task* busy_marker(thread_state& self) noexcept {
  return reinterpret_cast<task*>(&self);
}

/// Lets `edit` read and relink the private tasks, unless a thief has asked for them. It gets the
/// newest by reference, and returns the task that it took out, if any.
template <class Edit>
[[nodiscard, gnu::always_inline]] inline auto edit_private(thread_state& self, Edit edit) noexcept {
  task* top = newest(self);
  // Both are ordered by deque::force's heavy_fence.
  self.top.store(busy_marker(self), std::memory_order_relaxed);
  light_fence();
  const bool diverted = self.diverted.load(std::memory_order_relaxed);
  auto* const taken = diverted || top == nullptr ? nullptr : edit(top);
  self.top.store(top, std::memory_order_release);  // Pairs with deque::force's load.
  return taken;
}

/// Takes back the newest private task if it is one of `group`'s.
[[nodiscard, gnu::always_inline]] inline group_task* pop(thread_state& self,
                                                         const group_state& group) noexcept {
  return edit_private(self, [&](task*& top) -> group_task* {
    group_task* const member = as_group_task(top);
    if (member == nullptr || member->group != &group) return nullptr;
    top = member->below;
    return member;
  });
}

// The slow paths.

/// Finishes a diverted push. Outside a pool it undoes the push and returns false.
[[nodiscard]] NUMAFORK_API bool publish(task* below) noexcept;

/// Finishes a diverted push, and returns the deque that has the task. Outside a pool that is one of
/// the common pool's; if that cannot start, this undoes the push and throws.
NUMAFORK_API deque& publish_anywhere(task& forked, task* below);

/// After a failed pop: takes the task back and returns true, or waits until it has run elsewhere.
[[nodiscard]] NUMAFORK_API bool withdraw_or_wait(task& forked) noexcept;

/// The same for a caller that would run it, so this may do that.
[[nodiscard]] NUMAFORK_API bool reclaim_or_wait(task& forked) noexcept;

/// The same for a task forked on `home`, from any thread and in any order.
[[nodiscard]] NUMAFORK_API bool reclaim_or_wait(task& forked, deque& home) noexcept;

/// Runs and waits for the group's tasks. Throws std::logic_error if one of them is the caller.
NUMAFORK_API void wait_for(group_state& group);

/// Frees the lanes of a group that has no tasks left.
NUMAFORK_API void release_lanes(group_state& group) noexcept;

}  // namespace numafork::detail
