#include <algorithm>
#include <deque>
#include <functional>
#include <memory>
#include <numeric>
#include <random>

#include "support.hpp"

namespace {

using handle = nf::fork_handle<std::function<int()>>;

void join_in_shuffled_order(int count, unsigned seed) {
  std::deque<handle> handles;
  std::vector<int> order(static_cast<std::size_t>(count));
  std::iota(order.begin(), order.end(), 0);
  std::atomic<int> runs{0};
  for (const int i : order) handles.emplace_back([&runs, i] { return ++runs, i; });
  std::ranges::shuffle(order, std::mt19937{seed});
  for (const int i : order) ASSERT_EQ(handles[static_cast<std::size_t>(i)].join(), i);
  EXPECT_EQ(runs, count);
}

TEST(Fork, HandlesAreJoinedInAnyOrder) {
  for (const int workers : {1, 4}) {
    nf::pool pool{{.workers = workers}};
    for (unsigned seed = 0; seed < 300; ++seed) {
      pool.invoke([&] { join_in_shuffled_order(static_cast<int>(seed % 60), seed); });
    }
  }
  join_in_shuffled_order(50, 1);
}

TEST(Fork, ADequeHasNoFixedDepth) {
  nf::pool{{.workers = 2}}.invoke([] { join_in_shuffled_order(200'000, 1); });
}

TEST(Fork, TakesMoveOnlyCallablesAndResults) {
  auto task = nf::fork([held = std::make_unique<int>(3)]() mutable { return std::move(held); });
  EXPECT_EQ(*task.join(), 3);
}

TEST(Fork, FromOutsideReachesAWorkerWhileTheCallerDoesOtherThings) {
  test::flag ran;
  auto task = nf::fork([&] { return ran.set(), nf::this_worker::index(); });
  ran.wait();
  EXPECT_EQ(nf::this_worker::index(), -1);
  EXPECT_GE(task.join(), 0);
}

TEST(Fork, JoinThrowsTheTasksException) {
  auto task = nf::fork([] { throw std::domain_error{"no"}; });
  EXPECT_THROW(task.join(), std::domain_error);
}

TEST(Fork, ASecondJoinIsAnError) {
  auto task = nf::fork([] {});
  task.join();
  EXPECT_THROW(task.join(), std::logic_error);
}

TEST(Fork, ADroppedHandleStillRunsItsTaskAndReportsItsFailure) {
  nf::pool{{.workers = 1}}.invoke([] {
    bool ran = false;
    static_cast<void>(nf::fork([&] { ran = true; }));
    EXPECT_TRUE(ran);
    EXPECT_THROW(static_cast<void>(nf::fork([] { throw 1; })), int);
  });
}

TEST(Fork, UnwindingWaitsForTheTaskAndKeepsTheFirstException) {
  bool ran = false;
  const auto fail = [&] {
    auto task = nf::fork([&] {
      ran = true;
      throw 1;
    });
    throw std::domain_error{"first"};
  };
  EXPECT_THROW(fail(), std::domain_error);
  EXPECT_TRUE(ran);
}

TEST(Fork, AnotherTaskMayJoinAHandleWhileItsForkerIsBlocked) {
  nf::pool{{.workers = 2}}.invoke([] {
    std::optional<handle> task;
    test::flag forked;
    test::flag joined;
    test::join_stolen(
        [&] {
          forked.wait();
          EXPECT_EQ(task->join(), 4);
          joined.set();
        },
        [&] {
          test::fib(20);  // Narrows the window, so that the handle is private.
          nf::join(
              [&] {
                task.emplace([] { return 4; });
                forked.set();
                joined.wait();
              },
              [] {}, [] {}, [] {});
        });
  });
}

TEST(Fork, AHandleMayOutliveTheTaskAndThePoolThatForkedIt) {
  std::optional<handle> task;
  nf::pool{{.workers = 2}}.invoke(
      [&] { nf::join([&] { task.emplace([] { return nf::this_worker::index(); }); }, [] {}); });
  EXPECT_GE(task->join(), 0);
}

}  // namespace
