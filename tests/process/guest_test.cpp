// A real kernel with two sockets, under QEMU. Cgroups are changed there, never on the host.
#include "command.hpp"

namespace {

using nlohmann::json;

test::command_result run_in_guest(const char* script) {
  const test::variable body{"SCRIPT", script};
  return test::run(R"sh(boot_guest "$NUMAFORK_TEST_KERNEL" "$SCRIPT" "$(command -v probe)" \
                                   "$(command -v refuse)")sh");
}

std::vector<json> placements_in_guest(const char* script) {
  return test::placements(run_in_guest(script));
}

struct Guest : testing::Test {
  void SetUp() override {
    if (std::getenv("NUMAFORK_TEST_KERNEL") == nullptr) {
      GTEST_SKIP() << "NUMAFORK_TEST_KERNEL names no x86-64 kernel image";
    }
  }
};

TEST_F(Guest, WorkersSitOnBothSocketsAndObeyAParentsV2QuotaAndCpuset) {
  const auto runs = placements_in_guest(R"(
      probe masks
      cd /sys/fs/cgroup && mount -t cgroup2 none . && cd /sys/fs/cgroup
      echo '+cpu +cpuset' > cgroup.subtree_control
      mkdir -p job/step
      echo $$ > job/step/cgroup.procs
      echo '350000 100000' > job/cpu.max
      probe masks
      echo 3-5 > job/cpuset.cpus
      probe masks)");
  ASSERT_EQ(runs.size(), 3);
  EXPECT_EQ(runs[0]["real"], json({"0", "1", "2", "3", "4", "5", "6", "7"}));
  EXPECT_EQ(runs[0]["packages"], json({0, 0, 0, 0, 1, 1, 1, 1}));
  EXPECT_EQ(runs[0]["nodes"], runs[0]["packages"]);
  EXPECT_EQ(runs[1]["real"], json({"0-1", "2-3", "4-5", "6-7"}));
  EXPECT_EQ(runs[2]["real"], json({"3", "4", "5"}));
}

TEST_F(Guest, PagesLieOnTheNodesOfTheirWorkersAlsoWhenMbindIsRefused) {
  const auto result = run_in_guest(R"(
      echo always > /sys/kernel/mm/transparent_hugepage/enabled
      echo 0 > /proc/sys/kernel/numa_balancing
      probe pages
      refuse mbind probe pages)");
  const auto runs = result.objects();
  ASSERT_EQ(runs.size(), 2) << result.out;
  EXPECT_TRUE(runs[0].contains("place"));
  EXPECT_FALSE(runs[1].contains("place"));
  for (const json& shares : runs) {
    for (const auto& [memory, share] : shares.items()) EXPECT_GT(share, 0.98) << memory << shares;
  }
}

TEST_F(Guest, AParentsV1QuotaSetsTheWorkerCount) {
  const auto runs = placements_in_guest(R"(
      mount -t cgroup -o cpu none /sys/fs/cgroup && cd /sys/fs/cgroup
      mkdir -p job/step
      echo $$ > job/step/cgroup.procs
      echo 150000 > job/cpu.cfs_quota_us
      probe masks)");
  ASSERT_EQ(runs.size(), 1);
  EXPECT_EQ(runs[0]["real"], json::array({"0-3", "4-7"}));
}

}  // namespace
