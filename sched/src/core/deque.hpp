// The public end of a seat's deque. README.md gives the protocol.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include <numafork/core/fork_path.hpp>

#include "scope.hpp"
#include "spin_lock.hpp"
#include "window.hpp"

namespace numafork::detail {

class seating;

/// How long a thief leaves work to its owner, or to a nearer thief, before it insists.
inline constexpr nanoseconds patience = std::chrono::microseconds{20};

/// What a waiting join has found so far.
struct finding {
  task* taken = nullptr;          ///< A task that it must now run.
  int victim = 0;                 ///< The seat that had that task.
  seating* other_pool = nullptr;  ///< A pool, now pinned, where it could run a task.
  bool unsure = false;            ///< It must look again before it sleeps.
};

/// A waiting join's walk over the tree of steals.
struct walk {
  seat* self;           ///< Null outside a pool.
  scope* runner;        ///< A frame for the task that it takes; null if it cannot take one.
  const void* awaited;  ///< The task or group.
  std::pmr::vector<scope_ref> to_visit;
  finding found{};

  void add(scope_ref use) noexcept;
  /// The caller keeps the group alive.
  void add_lanes(const group_state& group, const scope* except) noexcept;
};

/// The *holder* is the thread on the deque's seat. Deques and their scopes are recycled, never
/// freed: a handle or a group may outlive its pool.
class alignas(cache_line) deque {
 public:
  /// Tasks linked through `below`, in the order to run them.
  struct batch {
    task* first;
    std::size_t size;
  };

  [[nodiscard]] static deque& acquire(seat& place);
  void release() noexcept;

  // For the holder.

  /// Finishes a diverted push.
  void publish(task* below) noexcept;
  /// Makes every task public, and keeps the deque open.
  void open() noexcept;
  /// Takes back a task that no thief has, if it may run in the current floating-point mode.
  [[nodiscard]] bool reclaim(task& forked) noexcept;
  /// The same for the newest of a group's tasks. It may make more of them private again.
  [[nodiscard]] group_task* reclaim(group_state& group) noexcept;
  /// The scope for the holder's next frame, or null if memory has run out.
  [[nodiscard]] scope* next_frame() noexcept;
  [[nodiscard]] scope_ref begin_frame() noexcept;
  void end_frame(scope& frame) noexcept;

  // For any thread.

  /// Adds a task that was forked outside a pool.
  void post(task& forked) noexcept;
  /// How many there were a moment ago.
  [[nodiscard]] std::size_t public_tasks() const noexcept;
  /// Takes the oldest task, to be run in `runner`. Gives up if the lock is taken.
  [[nodiscard]] task* steal(scope& runner) noexcept;
  /// For a thief in a frame of `group`: takes more of its oldest tasks, but leaves half.
  [[nodiscard]] batch steal_more(group_state& group, std::size_t most) noexcept;
  /// For one who is counted in the lane's group: takes the lane's tasks at which `seen` is even,
  /// linked through `below`.
  [[nodiscard]] task* take_alternate(scope& lane, std::size_t& seen) noexcept;
  /// For a listed deque with nothing public: unlists it, or asks for its private tasks and, in the
  /// end, forces them out. Returns true if some may come.
  bool nudge(seat& thief) noexcept;
  /// Returns when all that another thread has pushed here so far is public.
  void expose() noexcept;
  /// Takes the scope's oldest task, or else watches the scope and queues its children.
  void visit(scope_ref use, walk& join) noexcept;
  /// Takes this very task if nobody has, or else returns the frame that runs it.
  [[nodiscard]] scope_ref visit(task& forked, walk* join) noexcept;
  void release_lane(scope& lane) noexcept;

 private:
  class transaction;
  friend struct model_access;  // The model checker narrows the window, and frees the spares.

  explicit deque(std::uint64_t serial);

  void publish_private(transaction& change) noexcept;
  void publish_from(task* top, const context& owner, transaction& change) noexcept;
  void append(task& forked, const context& owner, transaction& change) noexcept;
  void remove(task& forked) noexcept;
  void hand_over(task& forked, scope& runner) noexcept;
  void offer(task& forked, walk& join) noexcept;
  void set_closed(bool closed) noexcept;
  [[nodiscard]] bool may_close() noexcept;
  [[nodiscard]] bool take_for_drain(task& forked, group_state& group) noexcept;
  [[nodiscard]] batch take_batch(group_state& group, std::size_t most, bool from_newest) noexcept;
  void unlist_if_empty() noexcept;
  void ask() noexcept;
  void ask_or_force(seat* thief, transaction& change) noexcept;
  void force(std::uint64_t request, seat* thief) noexcept;
  [[nodiscard]] scope* find_lane(const group_state& group) noexcept;
  [[nodiscard]] scope* add_lane(group_state& group, transaction& change) noexcept;
  static void retire(scope& ended, std::uint64_t next_id) noexcept;

  // What thieves read first.
  spin_lock lock_;
  bool listed_ = false;
  atomic<std::size_t> count_{0};      // Of public tasks. Written under the lock.
  atomic<std::int64_t> asked_at_{0};  // When a thief asked for the private tasks, or 0.
  task_list<&task::queue_position::in_deque> tasks_;
  thread_state* closed_by_ = nullptr;  // The holder, while it may have private tasks.
  seat* place_ = nullptr;

  std::uint64_t answers_ = 0;   // How often the holder has answered or been forced.
  task* forced_top_ = nullptr;  // The newest task that a thief published for the holder.
  window window_;
  std::uint64_t last_lane_id_;  // Lanes' ids are even, and frames' odd.
  scope* recent_lane_ = nullptr;
  scope* spare_lanes_ = nullptr;

  alignas(cache_line) scope* spare_frames_ = nullptr;  // Only the holder touches this.
  std::uint64_t last_frame_id_;                        // And this.
  deque* next_spare_ = nullptr;
};

}  // namespace numafork::detail
