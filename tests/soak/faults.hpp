#pragma once

#include <cstdint>

namespace soak {

/// Each is one chance in so many, or never for 0.
struct fault_odds {
  unsigned no_memory = 0;
  unsigned no_thread = 0;
  unsigned delay = 0;  ///< At each reading of the clock, and each futex call.
};

/// For every thread, from now on.
void inject(std::uint64_t seed, fault_odds odds);

/// This thread's allocations succeed, but for one after each call of fail_next_allocation.
void spare_this_threads_memory();
void fail_next_allocation();

/// Has membarrier, mbind and sched_setaffinity fail from now on.
void refuse_system_calls();

}  // namespace soak
