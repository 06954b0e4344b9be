#pragma once

#include <optional>
#include <string>
#include <vector>

#include <numafork/topology/allowance.hpp>
#include <numafork/topology/api.hpp>
#include <numafork/topology/cpu_set.hpp>
#include <numafork/topology/machine.hpp>

namespace numafork {

struct plan_options {
  std::optional<int> workers{};  ///< By default, one for each core of the allowance.
  bool pin = true;               ///< If false, every worker may run anywhere in the mask.
  bool smt = false;              ///< If true, the default is one worker for each hardware thread.
  int free_cores = 0;            ///< Cores at the end of the allowance that get no worker.
};

/// The workers with indices in [first, last).
struct worker_range {
  int first = 0;
  int last = 0;
};

/// Workers that are equally far from a thief. Ranges keep a big machine's plan small.
using ring = std::vector<worker_range>;

/// The indices in a ring, ascending.
[[nodiscard]] NUMAFORK_API std::vector<int> members(const ring& victims);

/// Where a pool's workers run, and whom each steals from.
struct plan {
  struct worker {
    cpu_set cpus;
    int numa_node = 0;
    int package = 0;
    int cache_group = 0;            ///< Equal for workers that share a cache and a NUMA node.
    std::vector<ring> steal_order;  ///< Nearest first; each other worker is in one ring.
    int fast_node = 0;              ///< Its high-bandwidth memory, or else numa_node.
  };

  /// Something that is worse than it could be: its cause, and what mends it.
  struct note {
    std::string text;
    bool costs_cores = false;
  };

  std::vector<worker> workers;  ///< In topology order.
  std::vector<note> notes;
  bool binds = true;     ///< False if the CPUs are another machine's.
  bool crowded = false;  ///< Workers may outnumber their CPUs, so those that wait should yield.
};

/// Places the workers. Pure: it reads and changes nothing else. Throws std::invalid_argument if an
/// option is out of range or the mask holds none of the machine's CPUs.
[[nodiscard]] NUMAFORK_API plan make_plan(const machine& host, const allowance& allowed,
                                          const plan_options& options = {});

/// The plan as a table, followed by its notes.
[[nodiscard]] NUMAFORK_API std::string to_string(const plan& placement);

}  // namespace numafork
