#include <list>

#include "support.hpp"

namespace {

class Quota : public testing::Test {
 protected:
  void describe(const std::string& mounts, const std::string& cgroups) const {
    root.write("proc/self/mountinfo", "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n" + mounts);
    root.write("proc/self/cgroup", cgroups);
  }
  void limit_v1(const std::string& folder, const std::string& quota) const {
    root.write(folder + "/cpu.cfs_quota_us", quota + '\n');
    root.write(folder + "/cpu.cfs_period_us", "100000\n");
  }
  [[nodiscard]] std::optional<double> quota() const { return nf::cgroup_quota(root.path()); }

  test::scratch_folder root;
  std::string v2_mount = "30 20 0:26 / /cg rw shared:4 master:1 - cgroup2 cgroup2 rw\n";
};

TEST_F(Quota, IsTheTightestAmongAncestorsInV2) {
  describe(v2_mount, "0::/a/b/c\n");
  root.write("cg/a/cpu.max", "400000 100000\n");
  root.write("cg/a/b/cpu.max", "125000 50000\n");
  root.write("cg/a/b/c/cpu.max", "max 100000\n");
  EXPECT_EQ(quota(), 2.5);
}

TEST_F(Quota, IsFoundInV1BesideAV2Mount) {
  describe(v2_mount +
               "31 20 0:27 / /set rw - cgroup cgroup rw,cpuset\n"
               "32 20 0:28 / /cpu rw - cgroup cgroup rw,cpuacct,cpu\n",
           "3:cpuset:/other\n2:cpu,cpuacct:/job/step\n0::/\n");
  limit_v1("set/other", "10000");
  limit_v1("cpu/job", "300000");
  limit_v1("cpu/job/step", "-1");
  EXPECT_EQ(quota(), 3);
}

TEST_F(Quota, IsFoundWhenAContainerMountsOnlyItsOwnSubtree) {
  describe("32 20 0:28 /box/1 /my\\040cpu rw - cgroup cgroup rw,cpu\n", "2:cpu:/box/1\n");
  limit_v1("my cpu", "150000");
  EXPECT_EQ(quota(), 1.5);
}

TEST_F(Quota, IgnoresWeightsAndOtherSubtrees) {
  describe(v2_mount + "33 20 0:26 /a /other rw - cgroup2 cgroup2 rw\n", "0::/ab\n");
  root.write("cg/ab/cpu.weight", "1\n");
  root.write("other/cpu.max", "100000 100000\n");
  EXPECT_EQ(quota(), std::nullopt);
}

TEST_F(Quota, IsAbsentWithoutProc) { EXPECT_EQ(quota(), std::nullopt); }

class Launch : public testing::Test {
 protected:
  void set(const char* name, const char* value) { variables_.emplace_front(name, value); }

  void set_slurm_step() {
    set("SLURM_LOCALID", "2");
    set("SLURM_NODEID", "2");
    set("SLURM_STEP_TASKS_PER_NODE", "8(x2),4,1");
  }

  static void expect(nf::launcher kind, nf::rank_position on_node) {
    EXPECT_EQ(nf::this_launch().kind, kind);
    EXPECT_EQ(nf::this_launch().on_node, on_node);
  }

 private:
  std::list<test::variable> variables_;
};

TEST_F(Launch, IsReadFromMpich) {
  set("MPI_LOCALRANKID", "1");
  set("MPI_LOCALNRANKS", "3");
  expect(nf::launcher::mpich, {1, 3});
}

TEST_F(Launch, IsReadFromPals) {
  set("PALS_LOCAL_RANKID", "3");
  set("PALS_LOCAL_SIZE", "4");
  expect(nf::launcher::pals, {3, 4});
}

TEST_F(Launch, IsReadFromThisNodesEntryInASlurmStep) {
  set_slurm_step();
  expect(nf::launcher::slurm, {2, 4});
}

TEST_F(Launch, MpirunWinsOverTheSlurmAllocationAroundIt) {
  set_slurm_step();
  set("OMPI_COMM_WORLD_LOCAL_RANK", "5");
  set("OMPI_COMM_WORLD_LOCAL_SIZE", "6");
  expect(nf::launcher::open_mpi, {5, 6});
}

TEST_F(Launch, ABatchScriptIsNotARank) {
  set("SLURM_LOCALID", "0");
  set("SLURM_TASKS_PER_NODE", "8");
  expect(nf::launcher::none, {0, 1});
}

TEST_F(Launch, NonsenseIsNotARank) {
  set("OMPI_COMM_WORLD_LOCAL_RANK", "7");
  set("OMPI_COMM_WORLD_LOCAL_SIZE", "2");
  expect(nf::launcher::none, {0, 1});
}

TEST_F(Launch, SlurmsListOfMasksTellsWhoShares) {
  set_slurm_step();
  set("SLURM_CPU_BIND_TYPE", "mask_cpu:");
  set("SLURM_CPU_BIND_LIST", "0x0F,0xF0,0x0F,0xF0");
  EXPECT_EQ(nf::this_allowance(nf::this_machine()).on_mask, (nf::rank_position{1, 2}));
}

TEST(Allowance, IsTheProcesssMaskEvenOnAPinnedThread) {
  const nf::cpu_set whole = nf::mask_of(0);
  std::jthread{[&] {
    ASSERT_FALSE(nf::bind_this_thread({whole.front()}));
    EXPECT_EQ(nf::this_allowance(nf::this_machine()).mask, whole);
  }};
}

}  // namespace
