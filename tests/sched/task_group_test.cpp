#include <array>
#include <memory>

#include "support.hpp"

namespace {

struct TaskGroup : test::in_pools {
  void fork_many(nf::task_group& group, int count) {
    for (int i = 0; i < count; ++i) group.fork([this] { ++runs; });
  }

  std::atomic<int> runs{0};
};

TEST_IN_POOLS(TaskGroup);

TEST_P(TaskGroup, RunsEachOfManyTasksOnce) {
  std::vector<int> counts(200'000);
  run([&] {
    nf::task_group group;
    for (int& count : counts) group.fork([&count] { ++count; });
    EXPECT_TRUE(group.join());
  });
  EXPECT_THAT(counts, testing::Each(1));
}

TEST_P(TaskGroup, WaitsForTasksForkedByItsTasksAndTheirJoins) {
  run([&] {
    nf::task_group group;
    const auto grow = [&](const auto& self, int depth) -> void {
      ++runs;
      if (depth == 0) return;
      const auto add = [&group, &self, depth] {
        group.fork([&self, depth] { self(self, depth - 1); });
      };
      add();
      nf::join(add, add);
    };
    grow(grow, 8);
    group.join();
    EXPECT_EQ(runs, 9841);
  });
}

TEST_P(TaskGroup, ALongChainOfTasksNeedsNoStack) {
  run([&] {
    nf::task_group group;
    const auto next = [&](const auto& self) -> void {
      if (++runs < 300'000) group.fork([&self] { self(self); });
    };
    next(next);
    group.join();
    EXPECT_EQ(runs, 300'000);
  });
}

TEST_P(TaskGroup, InterleavedGroupsAreJoinedInAnyOrderAndUsedAgain) {
  run([&] {
    std::array<nf::task_group, 2> groups;
    std::array<std::atomic<int>, 2> counts{};
    for (int round = 1; round <= 3; ++round) {
      for (std::size_t i = 0; i < 4000; ++i) groups.at(i % 2).fork([&, i] { ++counts.at(i % 2); });
      for (std::size_t which = 0; which < 2; ++which) {
        groups.at(which).join();
        EXPECT_EQ(counts.at(which), 2000 * round);
      }
    }
  });
}

TEST_P(TaskGroup, AnyThreadMayFork) {
  run([&] {
    nf::task_group group;
    std::vector<std::jthread> threads;
    for (int i = 0; i < 3; ++i) threads.emplace_back([&] { fork_many(group, 1000); });
    threads.clear();
    group.join();
    EXPECT_EQ(runs, 3000);
  });
}

TEST_P(TaskGroup, AnotherTaskMayJoin) {
  run([&] {
    for (int round = 1; round <= 200; ++round) {
      nf::task_group group;
      fork_many(group, 20);
      nf::join([] { test::fib(12); },
               [&] {
                 group.join();
                 EXPECT_EQ(runs, 20 * round);
               });
    }
  });
}

TEST_P(TaskGroup, TakesLargeAlignedAndMoveOnlyCallablesAndDestroysThem) {
  struct alignas(256) aligned {
    std::shared_ptr<int> held;
  };
  const auto shared = std::make_shared<int>();
  run([&] {
    nf::task_group group;
    group.fork([this, small = shared, unique = std::make_unique<int>(1)] { runs += *unique; });
    group.fork([this, large = aligned{shared}] {
      runs += static_cast<int>(reinterpret_cast<std::uintptr_t>(&large) % 256 == 0);
    });
    group.join();
    EXPECT_EQ(runs, 2);
    EXPECT_EQ(shared.use_count(), 1);
  });
}

TEST_P(TaskGroup, CancelSkipsWhatHasNotStartedUntilTheNextJoin) {
  run([&] {
    nf::task_group group;
    group.fork([&] {
      group.cancel();
      fork_many(group, 100);
      EXPECT_EQ(test::fib(15), 610);  // A task that has started still gets whole results.
    });
    EXPECT_FALSE(group.join());
    EXPECT_EQ(runs, 0);

    EXPECT_FALSE(group.is_cancelled());
    fork_many(group, 5);
    EXPECT_TRUE(group.join());
    EXPECT_EQ(runs, 5);
  });
}

TEST_P(TaskGroup, AnExceptionCancelsTheRestAndReachesJoinOnce) {
  run([&] {
    nf::task_group group;
    for (int i = 0; i < 100; ++i) {
      group.fork([&] {
        ++runs;
        throw std::domain_error{"no"};
      });
    }
    EXPECT_THROW(group.join(), std::domain_error);
    EXPECT_LE(runs, std::max(GetParam(), nf::common_pool().size()));
    EXPECT_TRUE(group.join());
  });
}

TEST_P(TaskGroup, TheDestructorJoinsAndReportsFailure) {
  run([&] {
    {
      nf::task_group group;
      fork_many(group, 50);
    }
    EXPECT_EQ(runs, 50);
    EXPECT_THROW(nf::task_group{}.fork([] { throw 1; }), int);
  });
}

TEST_P(TaskGroup, AForkThatThrowsAddsNothing) {
  struct uncopyable {
    uncopyable() = default;
    uncopyable(const uncopyable& /*other*/) { throw 1; }
    void operator()() const { ADD_FAILURE(); }
  } const task;
  run([&] {
    nf::task_group group;
    EXPECT_THROW(group.fork(task), int);
    EXPECT_TRUE(group.join());
  });
}

TEST_P(TaskGroup, ATaskThatRunsDuringUnwindingStillGetsItsOwnExceptions) {
  const auto fail = [&] {
    nf::task_group outer;
    outer.fork([&] {
      EXPECT_THROW(nf::task_group{}.fork([] { throw 1; }), int);
      EXPECT_THROW(static_cast<void>(nf::fork([] { throw 1; })), int);
      ++runs;
    });
    throw std::domain_error{"first"};
  };
  EXPECT_THROW(run(fail), std::domain_error);
  EXPECT_EQ(runs, 1);
}

TEST(TaskGroupOnThieves, JoinThrowsOnlyAfterStartedTasksHaveEnded) {
  nf::pool{{.workers = 2}}.invoke([] {
    nf::task_group group;
    test::flag started;
    bool ended = false;
    group.fork([&] {
      started.set();
      test::wait_until([&] { return group.is_cancelled(); });
      ended = true;
    });
    started.wait();
    group.fork([] { throw 1; });
    EXPECT_THROW(group.join(), int);
    EXPECT_TRUE(ended);
  });
}

TEST(TaskGroupOnThieves, JoiningOnesOwnGroupIsAnErrorNotAHang) {
  nf::task_group group;
  group.fork([&] { group.join(); });
  test::wait_until([&] { return group.is_cancelled(); });
  EXPECT_THROW(group.join(), std::logic_error);
}

TEST(TaskGroupOnThieves, TasksRunInThePoolThatForkedThem) {
  nf::pool one{{.workers = 1}};
  nf::pool other{{.workers = 3}};
  nf::task_group group;
  std::atomic<int> elsewhere{0};
  one.invoke([&] {
    for (int i = 0; i < 500; ++i) group.fork([&] { elsewhere += nf::this_worker::index(); });
  });
  other.invoke([&] { test::join_stolen([&] { group.join(); }); });
  EXPECT_EQ(elsewhere, 0);
}

}  // namespace
