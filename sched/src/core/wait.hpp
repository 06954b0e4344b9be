// A waiting join: it runs only descendants of what it waits for.
#pragma once

#include <numafork/core/fork_path.hpp>

namespace numafork::detail {

/// Returns when a task that is public on `home` has run. The caller's own deque must be open.
void await(task& forked, deque& home) noexcept;

class board;

/// Returns when a loop with no unclaimed iterations has ended. The caller's deque must be open.
void await(const board& loops, std::uint64_t epoch) noexcept;

/// Returns when the group has no public or stolen tasks. The caller's own deque must be open.
void await(group_state& group) noexcept;

}  // namespace numafork::detail
