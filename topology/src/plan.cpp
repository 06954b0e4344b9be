#include <numafork/topology/plan.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <numafork/topology/settings.hpp>

#include "divide.hpp"
#include "quiet_floating_point.hpp"
#include "rings.hpp"

namespace numafork {
namespace {

using detail::count_cores;
using detail::cpu_span;
using detail::numbers_of;
using detail::select;
using std::to_string;

/// The launcher's flags that give each rank `cores` cores of its own.
std::string flags_for(launcher kind, int cores) {
  const std::string count = to_string(cores);
  switch (kind) {
    case launcher::slurm:
      return "srun -c " + count + " --hint=nomultithread";
    case launcher::mpich:
      return "mpiexec -bind-to core:" + count;
    case launcher::pals:
      return "mpiexec --cpu-bind depth --depth " + count;
    default:
      return "mpirun --map-by slot:PE=" + count + " --bind-to core";
  }
}

/// Narrows the allowance step by step, and notes each step that loses something.
class planner {
 public:
  planner(const machine& host, const allowance& allowed, const plan_options& options)
      : host_{host},
        allowed_{allowed},
        options_{options},
        mask_{select(host, allowed.mask)},
        agreed_{select(host, allowed.share)},
        share_{mask_},
        node_cores_{count_cores(select(host, host.all_cpus()))} {
    if (mask_.empty()) {
      throw std::invalid_argument{"numafork: the CPU mask \"" + to_list(allowed.mask) +
                                  "\" holds none of the machine's CPUs"};
    }
  }

  plan run() && {
    note_surroundings();
    divide_among_ranks();
    keep_cores_free();
    place(count_workers());
    return std::move(plan_);
  }

 private:
  void note(std::string text, bool costs_cores = false) {
    plan_.notes.push_back({std::move(text), costs_cores});
  }

  [[nodiscard]] int fair_cores() const { return std::max(1, node_cores_ / allowed_.on_node.count); }

  void note_surroundings() {
    if (!host_.is_this_system) {
      plan_.binds = false;
      plan_.crowded = true;
      note(
          "the topology describes another machine, so no worker is bound; if it is this one, set "
          "HWLOC_THISSYSTEM=1");
    }
    if (allowed_.narrowed_by_openmp) {
      note(
          "an OpenMP runtime narrowed the main thread's mask, so workers use the mask that the "
          "process started with; OMP_PROC_BIND=false frees the main thread");
    }
    if (allowed_.launched_by != launcher::none && count_cores(mask_) == 1 &&
        allowed_.on_node.count < node_cores_) {
      const bool binds_by_default = allowed_.launched_by == launcher::open_mpi;
      note("the launcher bound this rank to one core, and the node has " + to_string(node_cores_) +
               " cores for " + to_string(allowed_.on_node.count) + " rank(s); use " +
               (binds_by_default ? "mpirun --bind-to none, or " : "") +
               flags_for(allowed_.launched_by, fair_cores()),
           true);
    }
  }

  /// This rank's position among those with its mask, if it can be known.
  [[nodiscard]] std::optional<rank_position> sharers() const {
    if (allowed_.on_mask) return allowed_.on_mask;
    if (mask_.size() == host_.cpus.size()) return allowed_.on_node;
    // Launchers spread ranks out, so if the node has room for such a mask each, this one is ours.
    const int cores = count_cores(mask_);
    if (cores == 1 || cores * allowed_.on_node.count <= node_cores_) return rank_position{};
    return std::nullopt;
  }

  void divide_among_ranks() {
    if (!agreed_.empty()) {
      share_ = agreed_;
    } else if (const auto position = sharers()) {
      share_ = detail::divide(mask_, position->count)[static_cast<std::size_t>(position->index)];
    } else {
      share_is_unknown_ = true;
      note(
          "other ranks share this mask and the launcher does not say which, so workers are bound "
          "to the whole mask; use " +
          flags_for(allowed_.launched_by, fair_cores()));
    }
    if (allowed_.on_node.count > node_cores_) {
      plan_.crowded = true;
      note(to_string(allowed_.on_node.count) + " ranks share " + to_string(node_cores_) +
           " core(s); start fewer ranks on each node");
    }
  }

  void keep_cores_free() {
    const int cores = count_cores(share_);
    const int kept = std::min(options_.free_cores, cores - 1);
    if (kept < options_.free_cores) {
      note("only " + to_string(kept) + " core(s) are kept free, since the allowance has " +
           to_string(cores) + "; lower free_cores");
    }
    if (kept > 0) {
      const auto each_core = detail::divide(share_, cores);
      share_ = {share_.begin(), each_core.end()[-kept].begin()};
    }
  }

  int count_workers() {
    const int cores = count_cores(share_);
    const int threads = static_cast<int>(share_.size());
    int usable_cores = cores;
    if (share_is_unknown_) usable_cores = std::clamp(fair_cores() - options_.free_cores, 1, cores);
    int capacity = threads * usable_cores / cores;
    int count = options_.smt ? capacity : usable_cores;

    if (allowed_.quota) {
      // A node's ranks are children of one launcher, so they draw on one quota.
      const double granted = std::ceil(*allowed_.quota / allowed_.on_node.count);
      if (granted < capacity) capacity = std::max(1, static_cast<int>(granted));
      if (capacity < count) {
        note("a cgroup CPU quota leaves this process " + to_string(capacity) + " of its " +
             to_string(count) + " CPUs; raise the container's or job's CPU limit to use more");
        count = capacity;
      }
    }

    count = options_.workers.value_or(count);
    if (count > capacity) {
      plan_.crowded = true;
      note(to_string(count) + " workers share " + to_string(capacity) +
           " CPU(s); leave the worker count unset for one on each core");
    }
    return count;
  }

  void place(int count) {
    const auto shares = detail::divide(share_, count);
    std::vector<const machine::cpu*> homes(shares.size());
    std::ranges::transform(shares, homes.begin(), [](cpu_span cpus) { return cpus.front(); });
    auto orders = detail::steal_orders(host_, homes);

    if (!options_.pin)
      note("pinning is off, so workers may move; set NUMAFORK_PIN=on to bind them");
    for (std::size_t i = 0; i < shares.size(); ++i) {
      cpu_span cpus = share_is_unknown_ ? share_ : shares[i];
      if (!options_.pin) cpus = options_.free_cores > 0 ? share_ : cpu_span{mask_};
      plan_.workers.push_back({numbers_of(cpus), homes[i]->numa_node, homes[i]->package,
                               homes[i]->cache_group, std::move(orders[i]), homes[i]->fast_node});
    }
  }

  const machine& host_;
  const allowance& allowed_;
  const plan_options& options_;
  std::vector<const machine::cpu*> mask_;
  std::vector<const machine::cpu*> agreed_;
  cpu_span share_;  // What is left of the mask for this process's workers.
  int node_cores_;
  bool share_is_unknown_ = false;
  plan plan_;
};

void check_range(const char* name, int value, int least, int most) {
  static_cast<void>(detail::setting{name, to_string(value)}.integer(least, most));
}

}  // namespace

plan make_plan(const machine& host, const allowance& allowed, const plan_options& options) {
  check_range("workers", options.workers.value_or(1), 1, max_workers);
  check_range("free_cores", options.free_cores, 0, max_workers);
  for (const rank_position ranks : {allowed.on_node, allowed.on_mask.value_or(rank_position{})}) {
    check_range("the number of ranks", ranks.count, 1, max_workers);
    check_range("the rank", ranks.index, 0, ranks.count - 1);
  }
  const detail::quiet_floating_point quiet;
  return planner{host, allowed, options}.run();
}

std::vector<int> members(const ring& victims) {
  std::vector<int> indices;
  for (const auto [first, last] : victims) {
    for (int index = first; index < last; ++index) indices.push_back(index);
  }
  return indices;
}

}  // namespace numafork
