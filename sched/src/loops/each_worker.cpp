#include <numafork/loops/each_worker.hpp>

#include <memory>
#include <mutex>
#include <stdexcept>
#include <vector>

#include <numafork/core/errors.hpp>

#include "../core/frame.hpp"
#include "../core/scheduler.hpp"
#include "../core/wait.hpp"

namespace numafork::detail {

void run_on_each_worker(scheduler& pool, std::optional<int> numa_node, void (*function)(void*),
                        void* argument) {
  if (this_thread().current.outer != nullptr) {
    throw std::logic_error{
        "numafork: on_each_worker cannot be called inside a task or invoke, since a worker that "
        "waits for this one would never come"};
  }
  seating& seats = pool.seats();
  const std::vector<int> chosen =
      numa_node ? seats.node(*numa_node).members : members({{0, seats.size()}});
  if (!seats.has_threads()) return run_seated(seats, function, argument);

  seats.hold_on();  // So that the keepers stay.
  const std::unique_ptr<seating, decltype([](seating* all) { all->let_go(); })> waiting{&seats};
  if (seats.is_refusing()) throw rejected_error{};

  group_state outcome{{}};
  outcome.pending.store(chosen.size());
  const errand job{function, argument, current_fp_mode(), follows_forks ? own_path() : 0, &outcome};
  const std::lock_guard one_at_a_time{pool.errand_lock()};
  sanitizer::release(&job);
  for (const int index : chosen) {
    seats[index].pending_errand.store(&job);
    seats[index].doorbell.ring();
  }
  await(outcome);
  if (outcome.error) std::rethrow_exception(outcome.error);
}

}  // namespace numafork::detail
