// What the scheduler needs of the processor and the kernel. The model checker has its own versions.
#pragma once

#include <chrono>
#include <cstdint>

#include <numafork/core/primitives.hpp>
#include <numafork/core/task.hpp>

namespace numafork::detail {

using std::chrono::nanoseconds;

/// Two lines, since processors prefetch them in pairs.
inline constexpr std::size_t cache_line = 128;

/// One more in the child of each fork. Never zero.
inline constinit std::uint16_t process_generation = 1;

/// A deadline that never comes.
inline constexpr nanoseconds forever = nanoseconds::max();

/// Monotonic, and never zero.
[[nodiscard]] nanoseconds now() noexcept;

/// One step of a spin. With `yield`, another thread may have the CPU.
void relax(bool yield) noexcept;

/// The CPU that the caller runs on, or -1.
[[nodiscard]] int current_cpu() noexcept;

/// Sleeps if `word` still holds `expected`. May return for no reason, but false means that the
/// deadline has passed.
bool futex_wait(atomic<std::uint32_t>& word, std::uint32_t expected, nanoseconds deadline) noexcept;
void futex_wake_all(atomic<std::uint32_t>& word) noexcept;

/// Both return false if the kernel refuses.
[[nodiscard]] bool register_membarrier() noexcept;
[[nodiscard]] bool membarrier() noexcept;

[[nodiscard]] fp_mode current_fp_mode() noexcept;

/// Does nothing if the thread is in that mode already.
void set_fp_mode(fp_mode mode) noexcept;

}  // namespace numafork::detail
