#include "command.hpp"

namespace {

using test::run;
using testing::AllOf;
using testing::HasSubstr;

TEST(Process, WorkersAreWhereThePlanSaysAndNothingIsPrinted) {
  const auto result = run("probe masks");
  EXPECT_EQ(test::placements(result).size(), 1);
  EXPECT_EQ(result.err, "");
}

TEST(Process, ANarrowMaskIsNeverWidened) {
  const std::string cpu = std::to_string(nf::mask_of(0).back());
  const std::string command = " NUMAFORK_WORKERS=2 taskset -c " + cpu + " probe-openmp masks";
  const std::string all = "GOMP_CPU_AFFINITY=" + cpu + ',' + nf::to_list(nf::mask_of(0));
  for (const std::string& binding : {std::string{"OMP_PROC_BIND=true"}, all}) {
    EXPECT_EQ(test::placements(run(binding + command)).at(0)["planned"],
              nlohmann::json::array({cpu, cpu}));
  }
}

TEST(Process, OpenMpsBindingOfTheMainThreadCostsNoCores) {
  const auto alone = test::placements(run("probe masks")).at(0);
  if (alone["planned"].size() < 2) GTEST_SKIP() << "needs two cores";
  const std::string first = std::to_string(nf::mask_of(0).front());
  for (const std::string& binding :
       {std::string{"OMP_PROC_BIND=true"}, "OMP_NUM_THREADS=1 OMP_PLACES={" + first + '}'}) {
    const auto beside = test::placements(run(binding + " probe-openmp masks")).at(0);
    EXPECT_NE(beside["main"], alone["main"]);
    EXPECT_EQ(beside["planned"], alone["planned"]);
    EXPECT_THAT(beside["plan"].get<std::string>(), HasSubstr("OMP_PROC_BIND=false"));
  }
}

TEST(Process, RefusedCallsAreNotedAndTheWorkStillRuns) {
  for (const std::string call : {"sched_setaffinity", "membarrier"}) {
    const auto result = run("refuse " + call + " probe masks").objects().at(0);
    EXPECT_EQ(result["fib"], 6765);
    EXPECT_THAT(result["plan"].get<std::string>(), AllOf(HasSubstr("refuse"), HasSubstr(call)));
  }
}

TEST(Process, AnotherMachinesShapeStartsItsWorkersUnbound) {
  const auto result = run("HWLOC_SYNTHETIC='pack:2 core:3 pu:2' probe masks").objects().at(0);
  EXPECT_EQ(result["real"], std::vector(6, nf::to_list(nf::mask_of(0))));
  EXPECT_THAT(result["plan"].get<std::string>(), HasSubstr("another machine"));
}

TEST(Process, ATopologyThatDoesNotLoadIsAnErrorNotAFallback) {
  for (const std::string name : {"HWLOC_XMLFILE", "HWLOC_SYNTHETIC"}) {
    const auto result = run(name + "=missing probe fib");
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr(name + " is \"missing\", but must be"));
  }
}

TEST(Process, TheReportGivesThePlanAtStartAndStatisticsAtExit) {
  const auto result = run("NUMAFORK_REPORT=1 probe fib");
  EXPECT_EQ(result.out, "6765\n");
  EXPECT_THAT(result.err, testing::ContainsRegex("plan of pool.*steal order.*statistics of pool.*"
                                                 "by ring +probes +membarriers +idle"));
}

TEST(Process, AThreadThatCannotStartLeavesNoneRunning) {
  EXPECT_THAT(run("probe threads").out,
              AllOf(HasSubstr("cannot create thread"), HasSubstr("then 2 started")));
}

TEST(Process, WithNoRoomForASpareBlockingBlocksAndAHopelessWaitThrows) {
  EXPECT_THAT(run("probe spares").out,
              testing::MatchesRegex("blocked; .*no spare thread.*; then -1\n"));
}

TEST(Process, AHopelessWaitThrowsWhileAJoinSleepsOnIt) {
  EXPECT_THAT(run("probe joined").out, HasSubstr("no spare thread"));
}

TEST(Process, RunningOutOfMemoryThrowsAndLosesNoTask) {
  EXPECT_EQ(run("probe memory").out, "bad_alloc after many, 0 lost\n");
}

TEST(Info, PrintsJsonForAnotherMachine) {
  const auto plan =
      run("numafork-info --json --topology 'pack:2 numa:1 core:2 pu:2'").objects().at(0);
  EXPECT_EQ(plan["workers"][2], nlohmann::json::parse(R"({"index": 2, "cpus": [4, 5],
      "numa_node": 1, "package": 1, "steal_order": [[3], [0, 1]]})"));
  EXPECT_EQ(plan["notes"].size(), 1);
}

TEST(Info, PrintsThePlanThatAPoolFollows) {
  EXPECT_EQ(run("numafork-info").out,
            run("probe masks").objects().at(0)["plan"].get<std::string>());
}

TEST(Info, PassesEachOptionToThePlan) {
  const std::string machine = "core:4 pu:2";
  const std::string command = "numafork-info --topology '" + machine + "' ";
  EXPECT_EQ(run(command + "--smt --free-cores 1").out,
            to_string(nf::plan_for({.smt = true, .free_cores = 1, .topology = machine})));
  EXPECT_EQ(run(command + "--workers=3 --no-pin").out,
            to_string(nf::plan_for({.workers = 3, .pin = false, .topology = machine})));
}

TEST(Info, BadArgumentsAreNamed) {
  for (const std::string arguments : {"--workers abc", "--topology abc", "--abc", "abc"}) {
    const auto result = run("numafork-info " + arguments);
    EXPECT_EQ(result.status, 2);
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, HasSubstr("abc"));
  }
}

}  // namespace
