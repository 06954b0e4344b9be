// What the fork path needs of the language. The model checker substitutes its own copy.
#pragma once

#include <atomic>

#include <numafork/topology/api.hpp>

namespace numafork::detail {

template <class T>
using atomic = std::atomic<T>;

/// How many bells the threads that wait share. A power of two.
inline constexpr unsigned bell_count = 512;

/// How many lanes the threads that submit share. At most 32.
inline constexpr unsigned lane_count = 32;

/// The owner's half of an asymmetric fence: it emits no instruction. See heavy_fence.
inline void light_fence() noexcept { std::atomic_signal_fence(std::memory_order_seq_cst); }

struct thread_state;

// Initial-exec keeps __tls_get_addr off the fork path in shared libraries.
[[gnu::tls_model(
    "initial-exec")]] NUMAFORK_API extern constinit thread_local thread_state thread_instance;

[[nodiscard]] inline thread_state& this_thread() noexcept { return thread_instance; }

}  // namespace numafork::detail
