#pragma once

#include <type_traits>
#include <utility>

#include <numafork/core/enter.hpp>
#include <numafork/fork/call_task.hpp>
#include <numafork/topology/api.hpp>

namespace numafork {
namespace detail {
NUMAFORK_API void run_blocking(void (*function)(void*), void* argument);
/// For a function that waits for tasks. Throws std::system_error before the call, as a wait may.
NUMAFORK_API void run_waiting(void (*function)(void*), void* argument);
}  // namespace detail

/// Calls `function`, which may sleep or wait, on this thread, and returns its result. Meanwhile the
/// task's seat does other work, and this_worker::index() is -1. The task then waits for the same
/// seat, so it must not hold a lock that the pool's tasks take outside `blocking`. Outside a pool,
/// this is a plain call.
template <callable Function>
std::invoke_result_t<Function> blocking(Function&& function) {
  return detail::call_through(detail::run_blocking, std::forward<Function>(function));
}

}  // namespace numafork
