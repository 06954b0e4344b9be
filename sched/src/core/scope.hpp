#pragma once

#include <cstdint>
#include <new>
#include <vector>

#include <numafork/core/task.hpp>

#include "process.hpp"

namespace numafork::detail {

struct seat;

/// Published tasks in order of age, linked through `Links`.
template <task::links task::queue_position::* Links>
class task_list {
 public:
  [[nodiscard]] task* oldest() const noexcept { return oldest_; }
  [[nodiscard]] task* newest() const noexcept { return newest_; }
  [[nodiscard]] bool empty() const noexcept { return oldest_ == nullptr; }

  void append(task& entry) noexcept {
    links(entry) = {newest_, nullptr};
    (newest_ != nullptr ? links(*newest_).newer : oldest_) = &entry;
    newest_ = &entry;
  }

  void remove(task& entry) noexcept {
    const auto [older, newer] = links(entry);
    (older != nullptr ? links(*older).newer : oldest_) = newer;
    (newer != nullptr ? links(*newer).older : newest_) = older;
  }

 private:
  static task::links& links(task& entry) noexcept { return entry.position.*Links; }

  task* oldest_ = nullptr;
  task* newest_ = nullptr;
};

/// A node in the tree of steals, which tells a waiting join what it may run. A *frame* is the run
/// of one stolen task or one call into the pool. A *lane* holds one group's tasks on one deque.
/// Its deque's lock guards it.
struct alignas(64) scope {
  scope(deque& owner, std::uint64_t first_id) : home{&owner}, id{first_id} {}

  [[nodiscard]] scope_ref ref() noexcept {
    return {this, id.load(std::memory_order_relaxed)};  // The caller keeps this use alive.
  }

  /// Records a scope that holds only descendants of this one.
  void adopt(scope_ref child) noexcept {
    if (children.size() == children.capacity()) forget_ended_children();
    try {
      children.push_back(child);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): joins then help less.
    }
  }

  void forget_ended_children() noexcept;

  deque* home;
  atomic<std::uint64_t> id;  ///< Changes when this use ends.
  task_list<&task::queue_position::in_scope> tasks;
  std::vector<scope_ref> children;
  group_state* group = nullptr;  ///< A lane's group.
  bool is_hub = false;           ///< The lane through which outer joins reach the group's others.
  scope* next = nullptr;         ///< Among the group's lanes, or the spare scopes.
  const seat* came_from = nullptr;  ///< The seat in another pool whose call this work serves.
  bool has_used_deque = false;      ///< A frame's own note that it must take the lock to end.
  bell_set watchers;                ///< Joins that wait for a task to be published here.
};

/// If true, all that ran in the scope is visible.
[[nodiscard]] inline bool has_ended(scope_ref use) noexcept {
  return use.address->id.load(std::memory_order_acquire) != use.id;  // Pairs with deque::retire.
}

inline void scope::forget_ended_children() noexcept { std::erase_if(children, has_ended); }

}  // namespace numafork::detail
