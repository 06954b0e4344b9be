#include <set>

#include "command.hpp"

namespace {

using testing::SizeIs;

/// Open MPI binds by the machine's cores, whatever this process's mask and quota are.
class Mpirun : public testing::Test {
 protected:
  void SetUp() override {
    const nf::machine& host = nf::this_machine();
    cores = static_cast<int>(nf::plan_for().workers.size());
    if (cores < 2 || nf::mask_of(0) != host.all_cpus() || nf::cgroup_quota()) {
      GTEST_SKIP() << "needs a whole machine of two or more cores";
    }
  }

  static test::command_result mpirun(int ranks, const std::string& rest) {
    return test::run(
        "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun "
        "--mca oob_tcp_if_include lo -np " +
        std::to_string(ranks) + ' ' + rest);
  }

  static std::multiset<std::string> all_masks(const test::command_result& result) {
    std::multiset<std::string> masks;
    for (const auto& rank : test::placements(result)) {
      for (const auto& mask : rank["real"]) masks.insert(mask.get<std::string>());
    }
    return masks;
  }

  static std::multiset<std::string> each_core_once() { return all_masks(test::run("probe masks")); }

  int cores = 0;
};

TEST_F(Mpirun, RanksBoundToCoresShareNone) {
  const auto result = mpirun(cores, "--bind-to core probe masks");
  EXPECT_EQ(all_masks(result), each_core_once());
  EXPECT_EQ(result.err, "");
}

TEST_F(Mpirun, UnboundRanksDivideTheCores) {
  for (const int ranks : {1, 2}) {
    const auto result = mpirun(ranks, "--bind-to none probe masks");
    EXPECT_EQ(all_masks(result), each_core_once());
    EXPECT_EQ(result.err, "");
  }
}

TEST_F(Mpirun, OversubscribedRanksGetOneWorkerEachAndSpreadOut) {
  const auto masks = all_masks(mpirun(2 * cores, "--oversubscribe probe masks"));
  EXPECT_THAT(masks, SizeIs(2 * cores));
  for (const std::string& mask : masks) EXPECT_LE(masks.count(mask), 2);
}

TEST_F(Mpirun, ALoneRankOnOneCoreIsToldOnceHowToGetTheRest) {
  const auto result = mpirun(1, "--bind-to core probe masks");
  EXPECT_THAT(all_masks(result), SizeIs(1));
  EXPECT_THAT(result.err, testing::MatchesRegex("numafork: [^\n]*--bind-to none[^\n]*\n"));
}

TEST_F(Mpirun, OnlyTheFirstRankOfANodeWarns) {
  const auto result = test::run(
      "HWLOC_THISSYSTEM=1 HWLOC_SYNTHETIC='core:64 pu:1' OMPI_COMM_WORLD_LOCAL_SIZE=2 sh -c "
      "'for rank in 0 1; do OMPI_COMM_WORLD_LOCAL_RANK=$rank taskset -c " +
      std::to_string(nf::mask_of(0).front()) + " probe fib; done'");
  EXPECT_EQ(result.out, "6765\n6765\n");
  EXPECT_EQ(std::ranges::count(result.err, '\n'), 1) << result.err;
}

TEST_F(Mpirun, InfoPrintsEachRanksPlan) {
  const auto plans = mpirun(2, "--bind-to none numafork-info --json").objects();
  ASSERT_THAT(plans, SizeIs(2));
  EXPECT_NE(plans[0]["local_rank"], plans[1]["local_rank"]);
  EXPECT_EQ(plans[0]["workers"].size() + plans[1]["workers"].size(), cores);
}

}  // namespace
