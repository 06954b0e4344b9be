#pragma once

#include <concepts>
#include <functional>
#include <optional>

#include <numafork/core/enter.hpp>
#include <numafork/topology/api.hpp>

namespace numafork {
namespace detail {

NUMAFORK_API void run_on_each_worker(scheduler& pool, std::optional<int> numa_node,
                                     void (*function)(void*), void* argument);

template <class Function>
void on_each_worker(scheduler& pool, const Function& function, std::optional<int> numa_node) {
  auto call = [&] { static_cast<void>(std::invoke(function)); };
  run_on_each_worker(pool, numa_node, call_erased<decltype(call)>, &call);
}

}  // namespace detail

/// Calls `function` once on each of the common pool's worker threads, or on those of one NUMA node,
/// and waits for them all. Then throws the first exception, if any. Throws std::logic_error inside
/// a task or invoke, and std::invalid_argument if the node has no worker.
template <std::invocable Function>
void on_each_worker(const Function& function, std::optional<int> numa_node = {}) {
  detail::on_each_worker(detail::current_scheduler(), function, numa_node);
}

}  // namespace numafork
