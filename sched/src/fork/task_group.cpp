#include <numafork/fork/task_group.hpp>

namespace numafork {

using detail::group_state;

bool task_group::reset() {
  if ((state_.status.fetch_and(~unsigned{group_state::cancelled}) & group_state::failed) == 0) {
    return false;
  }
  std::rethrow_exception(state_.take_error());
}

void task_group::finish() {
  const detail::cleanup destructor;
  // After a join, lanes remain but nothing is pending.
  if (state_.own_forks != 0 || state_.pending.load() != 0) detail::wait_for(state_);
  detail::release_lanes(state_);
  if (is_cancelled() && !destructor.is_unwinding()) reset();
}

}  // namespace numafork
