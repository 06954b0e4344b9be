// Cuts a set of CPUs into shares along the machine's own lines. Ranks and workers both use it.
#pragma once

#include <span>
#include <vector>

#include <numafork/topology/machine.hpp>

namespace numafork::detail {

/// Some of a machine's CPUs, in topology order.
using cpu_span = std::span<const machine::cpu* const>;

[[nodiscard]] std::vector<const machine::cpu*> select(const machine& host, const cpu_set& mask);
[[nodiscard]] cpu_set numbers_of(cpu_span cpus);
[[nodiscard]] int count_cores(cpu_span cpus);

/// Cuts `cpus` into `count` shares, in topology order. No two share a core while there are enough
/// cores, nor a CPU while there are enough CPUs.
[[nodiscard]] std::vector<cpu_span> divide(cpu_span cpus, int count);

}  // namespace numafork::detail
