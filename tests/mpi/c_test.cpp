#include <mpi.h>
#include <numafork.h>

#include "support.hpp"

namespace {

struct CCluster : testing::Test {
  void SetUp() override { ASSERT_EQ(numafork_cluster_create(MPI_COMM_WORLD, nullptr, &world), 0); }
  void TearDown() override { numafork_cluster_destroy(world); }

  static void square(int64_t i, void* result, void* /*data*/) {
    *static_cast<int64_t*>(result) = i * i;
  }
  static void add(void* total, const void* later, void* /*data*/) {
    *static_cast<int64_t*>(total) += *static_cast<const int64_t*>(later);
  }

  numafork_cluster* world = nullptr;
};

TEST_F(CCluster, MapsAndReduces) {
  std::array<int64_t, 5> squares{};
  const std::array<double, 5> costs{9, 1, 1, 1, 1};
  const numafork_split_options options{true, costs.data(), nullptr};
  EXPECT_EQ(numafork_cluster_map(world, -1, 4, square, nullptr, 8, squares.data(), &options), 0);
  EXPECT_THAT(squares, testing::ElementsAre(1, 0, 1, 4, 9));
  int64_t sum = 0;
  EXPECT_EQ(numafork_cluster_reduce(world, 0, 1000, square, add, nullptr, 8, &sum, nullptr), 0);
  EXPECT_EQ(sum, 332'833'500);
}

TEST_F(CCluster, EachTasksValueStartsAsZeros) {
  const auto count_odd = [](int64_t i, void* result, void* /*data*/) {
    if (i % 2 == 1) *static_cast<int64_t*>(result) = 1;
  };
  int64_t odd = 0;
  EXPECT_EQ(numafork_cluster_reduce(world, 0, 9000, count_odd, add, nullptr, 8, &odd, nullptr), 0);
  EXPECT_EQ(odd, 4500);
}

TEST_F(CCluster, ANullNodeFailsItsVisit) {
  const auto visit = [](const void* /*node*/, void* /*result*/, numafork_spawner* spawner,
                        void* /*data*/) { numafork_spawn(spawner, nullptr); };
  int64_t any = 0;
  EXPECT_EQ(numafork_cluster_explore(world, &any, 8, visit, add, nullptr, 8, &any),
            NUMAFORK_TASK_FAILED);
  EXPECT_THAT(numafork_message(), testing::HasSubstr("`node` must not be null"));
}

TEST_F(CCluster, RunsEachTaskOnOneRankAndAddsExactly) {
  std::atomic<int> runs{0};
  const auto count = [](int64_t /*i*/, void* data) { ++*static_cast<std::atomic<int>*>(data); };
  EXPECT_EQ(numafork_cluster_for_each(world, 0, 300, count, &runs, nullptr), NUMAFORK_OK);
  const double own = runs;
  numafork_exact_sum all{};
  numafork_exact_sum_add(&all, &own, 1);
  EXPECT_EQ(numafork_cluster_all_reduce(world, &all), NUMAFORK_OK);
  EXPECT_EQ(numafork_exact_sum_value(&all), 300);
}

TEST_F(CCluster, ExploresATreeOfSmallOrLargeNodes) {
  // A node's last number is its height.
  const auto visit = [](const void* node, void* result, numafork_spawner* spawner, void* data) {
    ++*static_cast<int64_t*>(result);
    const auto* const numbers = static_cast<const int*>(node);
    std::vector<int> child(numbers, numbers + *static_cast<size_t*>(data));
    --child.back();
    for (int i = 0; i < 2 && child.back() >= 0; ++i) numafork_spawn(spawner, child.data());
  };
  for (size_t length : {1U, 12U, 13U}) {
    const std::vector<int> root(length, 11);
    int64_t nodes = 0;
    EXPECT_EQ(numafork_cluster_explore(world, root.data(), length * sizeof(int), visit, add,
                                       &length, 8, &nodes),
              0);
    EXPECT_EQ(nodes, 4095);
  }
}

TEST_F(CCluster, RefusesResultsThatDifferInSizeOrFitNoMemory) {
  EXPECT_EQ(numafork_cluster_map(world, 0, INT64_MAX, square, nullptr, 8, nullptr, nullptr),
            NUMAFORK_TASK_FAILED);
  EXPECT_THAT(numafork_message(), testing::HasSubstr("bad_alloc"));
  if (numafork_cluster_size(world) == 1) return;
  const size_t size = numafork_cluster_rank(world) == 0 ? 8 : 16;
  EXPECT_EQ(numafork_cluster_map(world, 0, 9, square, nullptr, size, nullptr, nullptr),
            NUMAFORK_INVALID_ARGUMENT);
  EXPECT_THAT(numafork_message(), testing::HasSubstr("size of a value"));
}

TEST_F(CCluster, AFailureReachesEveryRank) {
  const auto task = [](int64_t i, void* /*data*/) {
    if (i == 70) numafork_fail("no root");
  };
  EXPECT_EQ(numafork_cluster_for_each(world, 0, 100, task, nullptr, nullptr), NUMAFORK_TASK_FAILED);
  EXPECT_THAT(numafork_message(), testing::HasSubstr("failed: no root"));
}

}  // namespace
