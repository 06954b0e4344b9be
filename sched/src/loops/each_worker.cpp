#include <numafork/loops/each_worker.hpp>

#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "../core/frame.hpp"
#include "../core/scheduler.hpp"
#include "../core/wait.hpp"

namespace numafork::detail {

void run_on_each_worker(scheduler& pool, std::optional<int> numa_node, void (*function)(void*),
                        void* argument) {
  if (this_thread().current.pool != nullptr) {
    throw std::logic_error{
        "numafork: on_each_worker cannot be called inside a task or invoke, since a worker that "
        "waits for this one would never come"};
  }
  std::vector<seat*> chosen;
  for (int index = 0; const plan::worker& worker : pool.config().placement.workers) {
    if (numa_node.value_or(worker.numa_node) == worker.numa_node) {
      chosen.push_back(&pool.seats()[index]);
    }
    ++index;
  }
  if (numa_node && chosen.empty()) {
    throw std::invalid_argument{"numafork: the pool has no worker on NUMA node " +
                                std::to_string(*numa_node)};
  }

  group_state outcome{{}};
  outcome.pending.store(chosen.size());
  const errand job{function, argument, current_fp_mode(), &outcome};
  const std::lock_guard one_at_a_time{pool.errand_lock()};
  for (seat* place : chosen) {
    place->pending_errand.store(&job);
    place->doorbell.ring();
  }
  await(outcome);
  if (outcome.error) std::rethrow_exception(outcome.error);
}

}  // namespace numafork::detail
