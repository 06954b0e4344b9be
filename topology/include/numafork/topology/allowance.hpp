#pragma once

#include <optional>
#include <string>
#include <vector>

#include <numafork/topology/api.hpp>
#include <numafork/topology/cpu_set.hpp>
#include <numafork/topology/machine.hpp>

namespace numafork {

enum class launcher { none, open_mpi, mpich, pals, slurm };

/// A process's position among some of its job's ranks.
struct rank_position {
  int index = 0;
  int count = 1;
  friend bool operator==(const rank_position&, const rank_position&) = default;
};

/// The part of a machine that a process may use, and who else has a claim on it.
struct allowance {
  cpu_set mask{};
  std::optional<double> quota{};  ///< CPUs' worth of time that its cgroup grants.
  launcher launched_by = launcher::none;
  rank_position on_node{};                 ///< Among the ranks on this node.
  std::optional<rank_position> on_mask{};  ///< Among the ranks with this mask, if that is known.
  bool narrowed_by_openmp = false;         ///< OpenMP has since bound the main thread more tightly.
  cpu_set share{};  ///< Its part of the mask, if the node's ranks have agreed on that.
};

/// Each rank's part of a node, given all their masks. Parts are disjoint and as equal as the masks
/// allow, unless there are too few CPUs. Pure.
[[nodiscard]] NUMAFORK_API std::vector<cpu_set> divide_node(const machine& host,
                                                            const std::vector<cpu_set>& masks);

/// What a node's ranks have agreed for this process.
struct exact_share {
  rank_position on_node;
  cpu_set mask;
  cpu_set share;
};

/// Pools that start later on this machine follow it, for as long as the mask stays the same.
NUMAFORK_API void set_exact_share(exact_share agreed);
[[nodiscard]] NUMAFORK_API std::optional<exact_share> this_exact_share();

struct launch {
  launcher kind = launcher::none;
  rank_position on_node{};
  std::optional<int> rank{};  ///< In the whole job.
};

/// What the launcher's environment variables say of this process. Needs no MPI_Init.
[[nodiscard]] NUMAFORK_API launch this_launch();

/// This process's allowance, read afresh. On a machine that is not this system, it is all of that
/// machine, shared with the node's other ranks.
[[nodiscard]] NUMAFORK_API allowance this_allowance(const machine& host);

/// The tightest CPU quota of this process's cgroup and its ancestors, v1 or v2, in CPUs. `root` is
/// where the file system that holds /proc starts.
[[nodiscard]] NUMAFORK_API std::optional<double> cgroup_quota(const std::string& root = {});

}  // namespace numafork
