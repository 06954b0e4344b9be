#pragma once

#include <map>
#include <thread>

#include <numafork/topology/plan.hpp>

namespace numafork::detail {

/// The workers' CPUs on each of their NUMA nodes.
[[nodiscard]] inline std::map<int, cpu_set> cpus_by_node(const plan& placed) {
  std::map<int, cpu_set> nodes;
  for (const plan::worker& worker : placed.workers) {
    cpu_set& cpus = nodes[worker.numa_node];
    cpus.insert(cpus.end(), worker.cpus.begin(), worker.cpus.end());
  }
  return nodes;
}

/// Starts a thread that is bound to `cpus`, so that the pages it first writes lie near them. Unlike
/// a worker, such a thread can be waited for from inside a task.
[[nodiscard]] std::jthread thread_on(const cpu_set& cpus, auto function) {
  return std::jthread{[&cpus, function] {
    static_cast<void>(bind_this_thread(cpus));  // If refused, the memory is merely farther away.
    function();
  }};
}

}  // namespace numafork::detail
