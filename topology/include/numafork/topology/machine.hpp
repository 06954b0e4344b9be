#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <numafork/topology/api.hpp>
#include <numafork/topology/cpu_set.hpp>

namespace numafork {

/// The most CPUs in a machine and workers in a pool. It is also Linux's own limit.
inline constexpr int max_workers = 8192;

/// A computer's shape, as plain data.
struct NUMAFORK_API machine {
  /// A hardware thread. A domain is a set of CPUs that share something: a core, a cache, a package.
  struct cpu {
    int number = 0;            ///< The operating system's number.
    int numa_node = 0;         ///< The operating system's number of its nearest ordinary memory.
    int fast_node = 0;         ///< Its high-bandwidth memory, if it has any, or else the same.
    int package = 0;           ///< Counted from 0.
    int core = 0;              ///< The domain of its core.
    int cache_group = 0;       ///< Its L3, NUMA node or package, whichever is smallest.
    std::vector<int> domains;  ///< Every domain that holds it, from the machine down to itself.
  };

  std::vector<cpu> cpus;  ///< In topology order: each domain's CPUs are adjacent.
  std::map<std::pair<int, int>, std::uint64_t> distances;  ///< Between NUMA nodes, where known.
  bool is_this_system = true;  ///< False for a description of some other computer.

  /// The numbers of all its CPUs.
  [[nodiscard]] cpu_set all_cpus() const;
};

/// The machine that this process runs on, or the one that HWLOC_SYNTHETIC or HWLOC_XMLFILE
/// describes. Loaded once; any thread may call. Throws std::invalid_argument if a description does
/// not load.
[[nodiscard]] NUMAFORK_API const machine& this_machine();

/// Loads an hwloc XML file, or a synthetic string such as "pack:2 core:8 pu:2". Throws
/// std::invalid_argument, naming `setting`, if it is neither.
[[nodiscard]] NUMAFORK_API machine load_machine(std::string_view description,
                                                std::string_view setting = "topology");

}  // namespace numafork
