// A real kernel with two sockets, under QEMU. Cgroups are changed there, never on the host.
#include "command.hpp"

namespace {

using nlohmann::json;

std::vector<json> placements_in_guest(const char* script) {
  const test::variable body{"SCRIPT", script};
  return test::placements(
      test::run(R"sh(boot_guest "$NUMAFORK_TEST_KERNEL" "$SCRIPT" "$(command -v probe)")sh"));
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
