#include "plan_properties.hpp"

namespace {

using test::between;

TEST(PlanProperties, HoldOnSeededRandomMachinesAndMasks) {
  for (unsigned seed = 1; seed <= 100 && !HasFailure(); ++seed) {
    std::mt19937 random{seed};
    const auto level = [&](const char* name, int most) {
      return std::string{name} + ':' + std::to_string(between(random, 1, most)) + ' ';
    };
    // A cache may hold several nodes, as with sub-NUMA clustering, or a node several caches.
    const bool cache_on_top = between(random, 0, 1) == 1;
    std::string description = level("pack", 4);
    description += level(cache_on_top ? "l3" : "numa", 3);
    description += level(cache_on_top ? "numa" : "l3", 2);
    description += level("l2", 2);
    description += level("core", 3);
    description += level("pu", 4);
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + description);

    test::reference_machine truth{description};
    if (seed % 2 == 0) truth.set_distances([&](auto, auto) { return 20 + (10 * (random() % 3)); });
    if (seed % 3 == 0) truth.keep_only(test::some_of(truth.load().all_cpus(), random));
    check_machine(truth, random);
  }
}

TEST(PlanProperties, HoldOnMoreThan1024Cpus) {
  std::mt19937 random{1};
  check_machine(test::reference_machine{"pack:8 numa:2 l3:4 core:10 pu:2"}, random);
}

TEST(PlanProperties, HoldWhenCpuNumbersAreInterleaved) {
  std::mt19937 random{1};
  check_machine(test::reference_machine{"pack:2 numa:1 core:4 pu:2(indexes=core:pack)"}, random);
}

TEST(PlanProperties, HoldOnEveryFileInTheNamedFolder) {
  const char* const folder = std::getenv("NUMAFORK_TEST_TOPOLOGIES");
  if (folder == nullptr) GTEST_SKIP() << "NUMAFORK_TEST_TOPOLOGIES names no folder of XML files";
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator{folder}) {
    if (file.path().extension() != ".xml") continue;
    SCOPED_TRACE(file.path());
    std::mt19937 random{1};
    check_machine(test::reference_machine{file.path()}, random);
    ++files;
  }
  EXPECT_GT(files, 0);
}

TEST(Rings, RemoteNodesAreOrderedByDistance) {
  test::reference_machine truth{"pack:4 numa:1 core:1 pu:1"};
  truth.set_distances([](unsigned from, unsigned to) { return 50U - (10U * (from + to) % 40U); });
  const nf::machine host = truth.load();
  const auto rings = make_plan(host, {.mask = host.all_cpus()}).workers[0].steal_order;
  ASSERT_EQ(rings.size(), 3);
  EXPECT_EQ(members(rings[0]), std::vector{3});
  EXPECT_EQ(members(rings[2]), std::vector{1});
}

TEST(Machine, OrdinaryMemoryIsPreferredToHighBandwidthMemory) {
  const test::reference_machine truth{"pack:1 [numa] [numa] core:2 pu:1"};
  truth.first(HWLOC_OBJ_NUMANODE)->subtype = strdup("HBM");
  EXPECT_EQ(truth.load().cpus[0].numa_node, 1);
  EXPECT_EQ(truth.load().cpus[0].fast_node, 0);
}

}  // namespace
