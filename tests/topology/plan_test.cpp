#include <numeric>

#include "support.hpp"

namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

nf::cpu_set cpus(int first, int last) {
  nf::cpu_set numbers(static_cast<std::size_t>(last - first + 1));
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// Two packages, each with two nodes of two caches of two cores of two threads.
nf::plan plan_on_server(nf::allowance allowed = {}, const nf::plan_options& options = {}) {
  nf::machine host = nf::load_machine("pack:2 numa:2 l3:2 core:2 pu:2");
  host.is_this_system = true;
  if (allowed.mask.empty()) allowed.mask = host.all_cpus();
  return make_plan(host, allowed, options);
}

nf::allowance rank(int index, int count, nf::cpu_set mask = {}) {
  return {
      .mask = std::move(mask), .launched_by = nf::launcher::open_mpi, .on_node = {index, count}};
}

std::vector<std::string> shares(const nf::plan& plan) {
  std::vector<std::string> lists;
  for (const auto& worker : plan.workers) lists.push_back(nf::to_list(worker.cpus));
  return lists;
}

auto has_note(const std::string& words, bool costs_cores = false) {
  return Contains(AllOf(Field(&nf::plan::note::text, HasSubstr(words)),
                        Field(&nf::plan::note::costs_cores, costs_cores)));
}

TEST(Plan, HasOneWorkerOnEachCoreOfTheMask) {
  const nf::plan plan = plan_on_server({.mask = {0, 1, 2, 9, 30, 31}});
  EXPECT_THAT(shares(plan), ElementsAre("0-1", "2", "9", "30-31"));
  EXPECT_THAT(plan.notes, IsEmpty());
  EXPECT_FALSE(plan.crowded);
}

TEST(Plan, OneCpuIsANormalPool) {
  const nf::plan plan = plan_on_server({.mask = {5}});
  EXPECT_THAT(shares(plan), ElementsAre("5"));
  EXPECT_THAT(plan.notes, IsEmpty());
}

TEST(Plan, FewWorkersGetSlicesAlongNumaLines) {
  EXPECT_THAT(shares(plan_on_server({}, {.workers = 1})), ElementsAre("0-31"));
  EXPECT_THAT(shares(plan_on_server({}, {.workers = 3})), ElementsAre("0-7", "8-15", "16-31"));
}

TEST(Plan, RingsGoFromSiblingToCacheToNodeToPackageToRemote) {
  EXPECT_THAT(to_string(plan_on_server({}, {.smt = true})),
              HasSubstr("  1 > 2-3 > 4-7 > 8-15 > 16-31\n"));
}

TEST(Plan, AQuotaIsRoundedUpAndSpreadOverTheMask) {
  const nf::plan plan = plan_on_server({.quota = 1.2});
  EXPECT_THAT(shares(plan), ElementsAre("0-15", "16-31"));
  EXPECT_THAT(plan.notes, has_note("quota"));
  EXPECT_THAT(plan_on_server({.quota = 0.01}).workers, SizeIs(1));
  EXPECT_THAT(plan_on_server({.quota = 1e9}).workers, SizeIs(16));
}

TEST(Plan, RanksDivideAQuota) {
  nf::allowance allowed = rank(1, 2);
  allowed.quota = 6;
  EXPECT_THAT(plan_on_server(allowed).workers, SizeIs(3));
}

TEST(Plan, MoreWorkersThanCpusAreNoted) {
  const nf::plan plan = plan_on_server({.mask = {0, 2}}, {.workers = 4});
  EXPECT_THAT(shares(plan), ElementsAre("0", "0", "2", "2"));
  EXPECT_THAT(plan.notes, has_note("4 workers share 2"));
  EXPECT_TRUE(plan.crowded);
}

TEST(Plan, UnpinnedWorkersGetTheWholeMask) {
  EXPECT_THAT(shares(plan_on_server({.mask = cpus(4, 9)}, {.pin = false})),
              ElementsAre("4-9", "4-9", "4-9"));
}

TEST(Plan, FreeCoresGetNoWorker) {
  EXPECT_THAT(shares(plan_on_server({.mask = cpus(0, 7)}, {.free_cores = 2})),
              ElementsAre("0-1", "2-3"));
  EXPECT_THAT(shares(plan_on_server({.mask = cpus(0, 7)}, {.pin = false, .free_cores = 2})),
              Each("0-3"));
}

TEST(Plan, OneCoreIsNeverKeptFree) {
  const nf::plan plan = plan_on_server({.mask = cpus(0, 3)}, {.free_cores = 5});
  EXPECT_THAT(shares(plan), ElementsAre("0-1"));
  EXPECT_THAT(plan.notes, has_note("free_cores"));
}

TEST(Plan, UnboundRanksDivideTheMachineByNode) {
  EXPECT_THAT(shares(plan_on_server(rank(2, 4))), ElementsAre("16-17", "18-19", "20-21", "22-23"));
}

TEST(Plan, ARankWithItsOwnMaskUsesAllOfIt) {
  EXPECT_THAT(plan_on_server(rank(1, 2, cpus(16, 31))).workers, SizeIs(8));
}

TEST(Plan, RanksWithUnknownSharersAreBoundToTheWholeMask) {
  const nf::plan plan = plan_on_server(rank(1, 4, cpus(16, 31)));
  EXPECT_THAT(shares(plan), AllOf(SizeIs(4), Each("16-31")));
  EXPECT_THAT(plan.notes, has_note("--map-by slot:PE=4"));
}

TEST(Plan, OneCoreOnAMostlyUnusedNodeNamesTheLaunchersFlag) {
  nf::allowance allowed = rank(0, 2, {0, 1});
  EXPECT_THAT(plan_on_server(allowed).notes, has_note("--bind-to none", true));
  allowed.launched_by = nf::launcher::slurm;
  EXPECT_THAT(plan_on_server(allowed).notes, has_note("srun -c 8", true));
  EXPECT_THAT(plan_on_server(rank(0, 16, {0, 1})).notes, IsEmpty());
}

TEST(Plan, AnotherMachineBindsNothingAndSaysSo) {
  const nf::machine other = nf::load_machine("core:4 pu:1");
  const nf::plan plan = make_plan(other, nf::this_allowance(other));
  EXPECT_THAT(plan.workers, SizeIs(4));
  EXPECT_FALSE(plan.binds);
  EXPECT_THAT(plan.notes, has_note("another machine"));
}

TEST(Plan, BadInputIsRejectedByName) {
  EXPECT_THAT([] { plan_on_server({}, {.workers = -3}); }, test::is_rejected_with("workers", "-3"));
  EXPECT_THAT([] { plan_on_server({}, {.free_cores = -1}); }, test::is_rejected_with("free_cores"));
  EXPECT_THAT([] { plan_on_server({.mask = {99}}); }, test::is_rejected_with("mask", "99"));
  EXPECT_THAT([] { plan_on_server(rank(2, 2)); }, test::is_rejected_with("rank"));
}

TEST(Plan, TheLargestMachineIsPlanned) {
  EXPECT_THAT(nf::plan_for({.smt = true, .topology = "pack:16 numa:2 l3:8 core:8 pu:4"}).workers,
              SizeIs(nf::max_workers));
}

TEST(DivideNode, EqualMasksAreCutAlongTheMachinesLinesAndOwnMasksAreKept) {
  const nf::machine host = nf::load_machine("pack:2 core:4 pu:1");
  const nf::cpu_set first{0, 1, 2, 3};
  EXPECT_EQ(nf::divide_node(host, {first, {4, 5, 6}, first}),
            (std::vector<nf::cpu_set>{{0, 1}, {4, 5, 6}, {2, 3}}));
}

TEST(DivideNode, OverlappingMasksGetDisjointPartsOfWholeCoresAsEqualAsCanBe) {
  const nf::machine host = nf::load_machine("core:6 pu:2");
  const nf::cpu_set all = host.all_cpus();
  EXPECT_EQ(nf::divide_node(host, {all, {0, 1, 2, 3, 4, 5, 6, 7}}),
            (std::vector<nf::cpu_set>{{0, 1, 8, 9, 10, 11}, {2, 3, 4, 5, 6, 7}}));
  EXPECT_EQ(nf::divide_node(host, {{0, 1, 2, 3}, {0, 1}, {0, 1}}),
            (std::vector<nf::cpu_set>{{2, 3}, {0, 1}, {0, 1}}));
}

}  // namespace
