#include <numafork/memory/per_worker.hpp>

#include <exception>
#include <stdexcept>

#include "../core/frame.hpp"
#include "../core/scheduler.hpp"
#include "../core/time_off.hpp"
#include "nodes.hpp"

namespace numafork::detail {

pool_member::pool_member()
    : pool_{&current_seating()},
      is_common_{&pool_->owner() == started_common_scheduler()},
      workers_{static_cast<std::size_t>(pool_->size())} {}

// Any other pool may be gone.
bool pool_member::is_successor(const seating* other) const noexcept {
  return is_common_ && other != nullptr && other == pool_->successor();
}

void pool_member::throw_not_current() {
  throw std::logic_error{
      "numafork: per_worker::local() is only for tasks of the pool that it was made in; for a pool "
      "of your own, make it inside that pool's invoke"};
}

std::vector<std::size_t> call_on_each_node(const std::function<void(const placement&)>& make) {
  const plan& placed = current_seating().placement();
  const auto nodes = cpus_by_node(placed);
  for (const auto& [number, cpus] : nodes) {
    if (nodes.size() == 1 || !placed.binds) {
      make({});
      continue;
    }
    std::exception_ptr error;
    const time_off away;  // A copy that forks needs a seat.
    thread_on(cpus, [&, node = number] {
      this_thread().only_node = node;
      try {
        make({placement::kind::on_node, node});
      } catch (...) {
        error = std::current_exception();
      }
    }).join();
    if (error) std::rethrow_exception(error);
  }

  std::vector<std::size_t> calls;
  calls.reserve(placed.workers.size());
  for (const plan::worker& worker : placed.workers) {
    calls.push_back(
        static_cast<std::size_t>(std::distance(nodes.begin(), nodes.find(worker.numa_node))));
  }
  return calls;
}

}  // namespace numafork::detail
