#include <numafork/fork/task_group.hpp>

#include "../core/deque.hpp"
#include "../core/frame.hpp"
#include "../core/wait.hpp"

namespace numafork {

using detail::group_state;

bool task_group::reset() {
  if ((state_.status.fetch_and(~unsigned{group_state::cancelled}) & group_state::failed) == 0) {
    return false;
  }
  std::rethrow_exception(state_.take_error());
}

std::size_t detail::run_half_here(task_group& group) noexcept {
  group_state& state = group.state_;
  state.pending.fetch_add(1);  // As a thief.
  std::size_t seen = 0;
  for (scope* lane = state.lanes.load(); lane != nullptr; lane = lane->next) {
    lane->home->expose();
    for (task* next = lane->home->take_alternate(*lane, seen); next != nullptr;) {
      auto& taken = static_cast<group_task&>(*std::exchange(next, next->below));
      taken.consume(taken);
    }
  }
  leave(state);
  return (seen + 1) / 2;
}

bool detail::wait_without_helping(task_group& group, nanoseconds deadline) noexcept {
  for (bell& news = bell_for(&group.state_);;) {
    const bell::ticket heard = news.listen();
    if (group.state_.pending.load() == 0) return sanitizer::acquire(&group.state_), true;
    if (now() >= deadline || !news.sleep(heard, deadline)) return false;
  }
}

void task_group::finish() {
  const detail::cleanup destructor;
  // After a join, lanes remain but nothing is pending.
  const bool has_tasks = state_.own_forks != 0 || state_.pending.load() != 0;
  has_tasks ? detail::wait_for(state_) : detail::await(state_);
  detail::release_lanes(state_);
  if (is_cancelled() && !destructor.is_unwinding()) reset();
}

}  // namespace numafork
