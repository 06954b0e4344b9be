// What holds for every plan, judged from hwloc's own view of the machine.
#pragma once

#include <hwloc.h>

#include <algorithm>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <tuple>

#include "support.hpp"

namespace test {

/// A machine as hwloc has it, which a test may edit before numafork loads it.
class reference_machine {
 public:
  explicit reference_machine(const std::string& description) {
    hwloc_topology_init(&topology_);
    const auto choose =
        description.ends_with(".xml") ? hwloc_topology_set_xml : hwloc_topology_set_synthetic;
    if (choose(topology_, description.c_str()) != 0 || hwloc_topology_load(topology_) != 0) {
      throw std::runtime_error{"hwloc cannot load " + description};
    }
  }
  ~reference_machine() { hwloc_topology_destroy(topology_); }
  reference_machine(const reference_machine&) = delete;
  reference_machine& operator=(const reference_machine&) = delete;

  /// Takes all other CPUs offline.
  void keep_only(const nf::cpu_set& cpus) {
    hwloc_bitmap_t kept = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(kept, nf::to_list(cpus).c_str());
    EXPECT_EQ(hwloc_topology_restrict(topology_, kept, 0), 0);
    hwloc_bitmap_free(kept);
  }

  void set_distances(const auto& between) {
    std::vector<hwloc_obj_t> nodes;
    for (hwloc_obj_t node = first(HWLOC_OBJ_NUMANODE); node != nullptr; node = node->next_cousin) {
      nodes.push_back(node);
    }
    if (nodes.size() < 2) return;
    std::vector<hwloc_uint64_t> values;
    for (hwloc_obj_t from : nodes) {
      for (hwloc_obj_t to : nodes) {
        values.push_back(from == to ? 10 : between(from->os_index, to->os_index));
      }
    }
    auto* const matrix = hwloc_distances_add_create(
        topology_, nullptr, HWLOC_DISTANCES_KIND_FROM_USER | HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0);
    hwloc_distances_add_values(topology_, matrix, static_cast<unsigned>(nodes.size()), nodes.data(),
                               values.data(), 0);
    EXPECT_EQ(hwloc_distances_add_commit(topology_, matrix, 0), 0);
  }

  /// As numafork loads it, treated as the system that we run on.
  [[nodiscard]] nf::machine load() const {
    const scratch_folder folder;
    const std::string file = folder.path() + "/machine.xml";
    hwloc_topology_export_xml(topology_, file.c_str(), 0);
    nf::machine host = nf::load_machine(file);
    host.is_this_system = true;
    return host;
  }

  [[nodiscard]] hwloc_obj_t first(hwloc_obj_type_t type) const {
    return hwloc_get_obj_by_type(topology_, type, 0);
  }
  [[nodiscard]] hwloc_obj_t cpu(int number) const {
    return hwloc_get_pu_obj_by_os_index(topology_, static_cast<unsigned>(number));
  }
  [[nodiscard]] hwloc_obj_t above(hwloc_obj_t object, hwloc_obj_type_t type) const {
    return hwloc_get_ancestor_obj_by_type(topology_, type, object);
  }
  [[nodiscard]] std::set<hwloc_obj_t> cores_of(const nf::cpu_set& cpus) const {
    std::set<hwloc_obj_t> cores;
    for (const int number : cpus) cores.insert(above(cpu(number), HWLOC_OBJ_CORE));
    return cores;
  }
  [[nodiscard]] static int cpus_around(hwloc_obj_t a, hwloc_obj_t b) {
    while (hwloc_bitmap_isincluded(b->cpuset, a->cpuset) == 0) a = a->parent;
    return hwloc_bitmap_weight(a->cpuset);
  }
  [[nodiscard]] bool is_local(int node, hwloc_obj_t thread) const {
    hwloc_obj_t memory = hwloc_get_numanode_obj_by_os_index(topology_, static_cast<unsigned>(node));
    if (memory == nullptr || memory->subtype != nullptr) return false;
    for (hwloc_obj_t any = first(HWLOC_OBJ_NUMANODE); any != nullptr; any = any->next_cousin) {
      if (hwloc_bitmap_intersects(any->cpuset, thread->cpuset) != 0) {
        return hwloc_bitmap_intersects(memory->cpuset, thread->cpuset) != 0;
      }
    }
    return true;  // The CPU has no node of its own.
  }

 private:
  hwloc_topology_t topology_ = nullptr;
};

/// Each worker's first CPU in topology order.
inline std::vector<hwloc_obj_t> homes_of(const reference_machine& truth, const nf::plan& plan) {
  std::vector<hwloc_obj_t> homes;
  for (const auto& worker : plan.workers) {
    const auto position = [&](int cpu) { return truth.cpu(cpu)->logical_index; };
    homes.push_back(truth.cpu(std::ranges::min(worker.cpus, {}, position)));
  }
  return homes;
}

inline void check_rings(const reference_machine& truth, const nf::machine& host,
                        const nf::plan& plan) {
  const auto homes = homes_of(truth, plan);
  const std::size_t stride = 1 + (homes.size() / 40);
  for (std::size_t thief = 0; thief < homes.size(); thief += stride) {
    const auto remoteness = [&](std::size_t victim) {
      const auto known =
          host.distances.find({plan.workers[thief].numa_node, plan.workers[victim].numa_node});
      const int distance = known == host.distances.end() ? 0 : static_cast<int>(known->second);
      const int around = reference_machine::cpus_around(homes[thief], homes[victim]);
      const bool far = truth.above(homes[thief], HWLOC_OBJ_PACKAGE) !=
                       truth.above(homes[victim], HWLOC_OBJ_PACKAGE);
      return far ? std::tuple{1, distance, around} : std::tuple{0, around, distance};
    };
    std::map<std::tuple<int, int, int>, std::vector<int>> expected;
    for (std::size_t victim = 0; victim < homes.size(); ++victim) {
      if (victim != thief) expected[remoteness(victim)].push_back(static_cast<int>(victim));
    }
    const auto& rings = plan.workers[thief].steal_order;
    ASSERT_EQ(rings.size(), expected.size()) << "worker " << thief;
    auto ring = rings.begin();
    for (const auto& entry : expected)
      ASSERT_EQ(members(*ring++), entry.second) << "worker " << thief;
  }
}

/// The shares cover the mask and no more, and overlap only when they must.
inline void check_shares(const reference_machine& truth, const nf::cpu_set& mask,
                         const std::vector<nf::cpu_set>& shares) {
  std::multiset<int> cpus;
  std::size_t cores = 0;
  for (const nf::cpu_set& share : shares) {
    ASSERT_FALSE(share.empty());
    cpus.insert(share.begin(), share.end());
    cores += truth.cores_of(share).size();
  }
  const std::set distinct(cpus.begin(), cpus.end());
  EXPECT_EQ(nf::cpu_set(distinct.begin(), distinct.end()), mask);
  const std::size_t available = truth.cores_of(mask).size();
  EXPECT_EQ(cores, std::max(available, shares.size()));
  EXPECT_EQ(cpus.size(), std::max(mask.size(), shares.size()));
}

inline void check_plan(const reference_machine& truth, const nf::machine& host,
                       const nf::cpu_set& mask, const nf::plan_options& options) {
  const nf::plan plan = make_plan(host, {.mask = mask}, options);
  const std::size_t units = options.smt ? mask.size() : truth.cores_of(mask).size();
  ASSERT_EQ(std::ssize(plan.workers), options.workers.value_or(units));

  const auto homes = homes_of(truth, plan);
  EXPECT_TRUE(std::ranges::is_sorted(homes, {}, &hwloc_obj::logical_index));
  std::vector<nf::cpu_set> shares;
  for (std::size_t i = 0; i < homes.size(); ++i) {
    shares.push_back(plan.workers[i].cpus);
    EXPECT_TRUE(truth.is_local(plan.workers[i].numa_node, homes[i]));
    EXPECT_EQ(plan.workers[i].package, truth.above(homes[i], HWLOC_OBJ_PACKAGE)->logical_index);
  }
  check_shares(truth, mask, shares);
  check_rings(truth, host, plan);
}

inline void check_ranks(const reference_machine& truth, const nf::machine& host,
                        const nf::cpu_set& mask, int ranks) {
  std::vector<nf::cpu_set> shares;
  for (int rank = 0; rank < ranks; ++rank) {
    const nf::rank_position position{rank, ranks};
    std::set<int> cpus;
    for (const auto& worker :
         make_plan(host, {.mask = mask, .on_node = position, .on_mask = position}).workers) {
      cpus.insert(worker.cpus.begin(), worker.cpus.end());
    }
    shares.emplace_back(cpus.begin(), cpus.end());
  }
  check_shares(truth, mask, shares);
}

inline int between(std::mt19937& random, int least, int most) {
  return least + static_cast<int>(random() % static_cast<unsigned>(most - least + 1));
}

inline nf::cpu_set some_of(nf::cpu_set cpus, std::mt19937& random) {
  std::ranges::shuffle(cpus, random);
  cpus.resize(1 + (random() % cpus.size()));
  std::ranges::sort(cpus);
  return cpus;
}

/// Checks the whole machine and some random masks, with default and random options.
inline void check_machine(const reference_machine& truth, std::mt19937& random) {
  const nf::machine host = truth.load();
  nf::cpu_set mask = host.all_cpus();
  for (int round = 0; round < 3; ++round, mask = some_of(host.all_cpus(), random)) {
    SCOPED_TRACE("mask " + nf::to_list(mask));
    const int cpus = static_cast<int>(mask.size());
    check_plan(truth, host, mask, {});
    check_plan(truth, host, mask, {.smt = true});
    check_plan(truth, host, mask, {.workers = between(random, 1, cpus)});
    check_plan(truth, host, mask, {.workers = between(random, 1, 9)});
    check_ranks(truth, host, mask, between(random, 2, 20));
  }
}

}  // namespace test
