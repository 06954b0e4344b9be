#pragma once

#include <optional>
#include <string>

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
};

struct launch {
  launcher kind = launcher::none;
  rank_position on_node{};
};

/// What the launcher's environment variables say of this process. Needs no MPI_Init.
[[nodiscard]] launch this_launch();

/// This process's allowance, read afresh. On a machine that is not this system, it is all of that
/// machine, shared with the node's other ranks.
[[nodiscard]] allowance this_allowance(const machine& host);

/// The tightest CPU quota of this process's cgroup and its ancestors, v1 or v2, in CPUs. `root` is
/// where the file system that holds /proc starts.
[[nodiscard]] std::optional<double> cgroup_quota(const std::string& root = {});

}  // namespace numafork
