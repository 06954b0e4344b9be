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

/// The mask that the process had before any library's constructor ran.
[[nodiscard]] cpu_set startup_mask();

}  // namespace numafork::detail
