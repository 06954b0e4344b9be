#include <numafork/core/fork_path.hpp>

#include <optional>
#include <stdexcept>
#include <utility>

#include "deque.hpp"
#include "frame.hpp"
#include "wait.hpp"

namespace numafork::detail {
namespace {

/// Unlinks a private task that is not the newest, as when handles are joined oldest first.
bool pop_buried(thread_state& self, task& forked) noexcept {
  constexpr int deepest = 32;  // Beyond this, publishing them all once is cheaper than searching.
  const auto unlink = [&](task*& top) -> task* {
    task** link = &top;
    for (int depth = 0; *link != &forked; ++depth, link = &(*link)->below) {
      if (*link == nullptr || depth == deepest) return nullptr;
    }
    return std::exchange(*link, forked.below);
  };
  return edit_private(self, unlink) != nullptr;
}

}  // namespace

bool publish(task* below) noexcept {
  thread_state& self = this_thread();
  if (self.current.tasks == nullptr) {
    self.top.store(nullptr, std::memory_order_relaxed);  // No thief knows of this thread.
    return false;
  }
  self.current.tasks->publish(below);
  return true;
}

deque& publish_anywhere(task& forked, task* below) {
  if (publish(below)) return *this_thread().current.tasks;
  seating& pool = current_seating();
  std::optional<root_call> runs_it;
  if (!pool.has_threads()) runs_it.emplace(pool);
  deque& nearest = *pool.nearest().tasks;
  nearest.post(forked);
  return nearest;
}

bool reclaim_or_wait(task& forked) noexcept {
  if (!withdraw_or_wait(forked)) return false;
  if (!follows_forks) return true;
  // The caller would run it with no word of when it ends.
  const observed running{activity::own_task, {.forked = &forked}};
  forked.run(forked);
  return false;
}

bool withdraw_or_wait(task& forked) noexcept {
  deque& own = *this_thread().current.tasks;
  if (own.reclaim(forked)) return true;
  await(forked, own);
  return false;
}

bool reclaim_or_wait(task& forked, deque& home) noexcept {
  thread_state& self = this_thread();
  if (self.current.tasks == &home) return pop_buried(self, forked) || reclaim_or_wait(forked);
  if (self.current.tasks != nullptr) self.current.tasks->open();
  home.expose();
  await(forked, home);
  return false;
}

void wait_for(group_state& group) {
  const context& current = this_thread().current;
  for (const context* running = &current; running != nullptr; running = running->outer) {
    if (running->group == &group) {
      throw std::logic_error{"numafork: a task cannot join the task_group that it belongs to"};
    }
    if (running->scope.id == group.born_in.id) break;  // Older frames cannot know of the group.
  }

  const bool at_home = current.tasks != nullptr && current.scope.id == group.born_in.id;
  if (at_home) group.is_being_joined.store(true, std::memory_order_relaxed);
  if (current.tasks != nullptr) drain(group);
  if (!at_home && group.born_in.address != nullptr && !has_ended(group.born_in)) {
    group.born_in.address->home->expose();
  }
  await(group);
  if (at_home) {
    group.own_forks = 0;
    // A stranger's later fork is ordered after this by whatever tells it that the join is over.
    group.is_being_joined.store(false, std::memory_order_relaxed);
  }
}

void release_lanes(group_state& group) noexcept {
  // The hub goes first: until then, an outer join may follow the list from it.
  scope* const first = group.lanes.load();
  scope* hub = first;
  while (hub != nullptr && !hub->is_hub) hub = hub->next;
  scope* const after_hub = hub != nullptr ? hub->next : nullptr;
  if (hub != nullptr) hub->home->release_lane(*hub);
  for (auto [lane, end] : {std::pair{first, hub}, std::pair<scope*, scope*>{after_hub, nullptr}}) {
    while (lane != end) {
      scope& released = *std::exchange(lane, lane->next);
      released.home->release_lane(released);
    }
  }
}

void group_state::fail(std::exception_ptr cause) noexcept {
  if ((status.fetch_or(failing) & failing) != 0) return;
  error = std::move(cause);
  status.fetch_or(failed);
}

std::exception_ptr group_state::take_error() noexcept {
  std::exception_ptr taken = std::exchange(error, nullptr);
  status.store(0);
  return taken;
}

}  // namespace numafork::detail
