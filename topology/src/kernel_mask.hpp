#pragma once

#include <array>
#include <climits>

#include <numafork/topology/cpu_set.hpp>
#include <numafork/topology/machine.hpp>

namespace numafork::detail {

inline constexpr unsigned cpus_per_word = sizeof(unsigned long) * CHAR_BIT;

/// A mask as the kernel takes it. cpu_set_t would stop at 1024 CPUs.
using kernel_mask = std::array<unsigned long, max_workers / cpus_per_word>;

[[nodiscard]] cpu_set to_cpu_set(const kernel_mask& mask);

/// Leaves out numbers that Linux cannot have.
[[nodiscard]] kernel_mask to_kernel_mask(std::span<const int> numbers) noexcept;

/// The mask that the thread had as this library was loaded, before any constructor ran.
[[nodiscard]] cpu_set startup_mask();

/// The process's mask before an OpenMP runtime bound its main thread. Empty if none binds threads.
[[nodiscard]] cpu_set mask_before_openmp();

}  // namespace numafork::detail
