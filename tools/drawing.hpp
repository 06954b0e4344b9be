#pragma once

#include <map>
#include <string>
#include <vector>

#include <numafork/topology/machine.hpp>

/// Each rank's workers' CPUs.
using worker_cpus = std::map<int, std::vector<numafork::cpu_set>>;

/// The machine's packages, NUMA nodes, caches and cores, with the ranks and workers on them.
[[nodiscard]] std::string to_svg(const numafork::machine& host, const worker_cpus& ranks,
                                 const std::string& title);
