#include <numafork/topology/allowance.hpp>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <mutex>

#include <numafork/topology/settings.hpp>

#include "kernel_mask.hpp"
#include "text.hpp"

namespace numafork {
namespace {

using detail::setting;

std::string variable(const char* name) {
  const auto value = setting::from_environment(name);
  return value ? value->text() : std::string{};
}

std::optional<int> integer_variable(const char* name) {
  const auto value = setting::from_environment(name);
  return value ? value->try_integer() : std::nullopt;
}

/// This node's entry in a list such as "4(x2),3". Only the STEP list shows that srun started us.
std::optional<int> slurm_ranks_on_node() {
  long node = integer_variable("SLURM_NODEID").value_or(0);
  for (const std::string& item : detail::split(variable("SLURM_STEP_TASKS_PER_NODE"), ',')) {
    const auto repeat = item.find("(x");
    node -= repeat == std::string::npos ? 1 : std::strtol(&item[repeat + 2], nullptr, 10);
    if (node < 0) return setting{{}, item.substr(0, repeat)}.try_integer();
  }
  return std::nullopt;
}

/// srun lists the mask of each rank on the node, so equal entries are exactly the sharers.
std::optional<rank_position> slurm_sharers(rank_position on_node) {
  const auto masks = detail::split(variable("SLURM_CPU_BIND_LIST"), ',');
  if (!variable("SLURM_CPU_BIND_TYPE").starts_with("mask_cpu") ||
      std::ssize(masks) < on_node.count) {
    return std::nullopt;
  }
  const auto own = masks.begin() + on_node.index;
  return rank_position{
      static_cast<int>(std::count(masks.begin(), own, *own)),
      static_cast<int>(std::count(masks.begin(), masks.begin() + on_node.count, *own))};
}

/// Launchers make each rank a process group, so the group leader's parent is the launcher, however
/// many wrapper scripts lie between.
cpu_set launcher_mask() {
  std::ifstream status{"/proc/" + std::to_string(getpgrp()) + "/status"};
  for (std::string word; status >> word;) {
    int parent = 0;
    if (word == "PPid:" && status >> parent && parent > 0) return mask_of(parent);
  }
  return {};
}

/// Never destroyed, since a pool may start in a static destructor.
struct agreement {
  std::mutex lock;
  std::optional<exact_share> value;
};

agreement& this_agreement() {
  static auto* const only = new agreement;
  return *only;
}

}  // namespace

void set_exact_share(exact_share agreed) {
  const std::lock_guard guard{this_agreement().lock};
  this_agreement().value = std::move(agreed);
}

std::optional<exact_share> this_exact_share() {
  const std::lock_guard guard{this_agreement().lock};
  return this_agreement().value;
}

launch this_launch() {
  struct candidate {
    launcher kind;
    const char* rank;
    const char* local_rank;
    std::optional<int> count;
  };
  // Slurm comes last: mpirun inside an allocation inherits its variables.
  const std::array<candidate, 4> candidates{{
      {launcher::open_mpi, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK",
       integer_variable("OMPI_COMM_WORLD_LOCAL_SIZE")},
      {launcher::mpich, "PMI_RANK", "MPI_LOCALRANKID", integer_variable("MPI_LOCALNRANKS")},
      {launcher::pals, "PALS_RANKID", "PALS_LOCAL_RANKID", integer_variable("PALS_LOCAL_SIZE")},
      {launcher::slurm, "SLURM_PROCID", "SLURM_LOCALID", slurm_ranks_on_node()},
  }};
  for (const auto& [kind, rank, local_rank, count] : candidates) {
    const std::optional<int> index = integer_variable(local_rank);
    if (index && count && *index >= 0 && *index < *count && *count <= max_workers) {
      return {kind, {*index, *count}, integer_variable(rank)};
    }
  }
  return {};
}

allowance this_allowance(const machine& host) {
  const launch started = this_launch();
  allowance allowed{.launched_by = started.kind, .on_node = started.on_node};
  // The main thread's mask, since the caller may be a pinned worker.
  if (host.is_this_system) allowed.mask = mask_of(getpid());
  if (allowed.mask.empty()) {
    allowed.mask = host.all_cpus();
    if (!host.is_this_system) return allowed;
  }
  allowed.quota = cgroup_quota();

  if (cpu_set original = detail::mask_before_openmp();
      original != allowed.mask && std::ranges::includes(original, allowed.mask)) {
    allowed.mask = std::move(original);
    allowed.narrowed_by_openmp = true;
  }

  if (allowed.launched_by == launcher::slurm) allowed.on_mask = slurm_sharers(allowed.on_node);
  if (!allowed.on_mask && allowed.on_node.count > 1 && allowed.mask == launcher_mask()) {
    allowed.on_mask = allowed.on_node;
  }
  return allowed;
}

}  // namespace numafork
