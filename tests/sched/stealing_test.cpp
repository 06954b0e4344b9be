#include <mutex>
#include <set>

#include "sleeping_tree.hpp"
#include "support.hpp"

namespace {

using namespace std::chrono_literals;
using test::join_stolen;

/// Calls `innermost` under `depth` joins, each with a task waiting.
void under_forks(int depth, const auto& forked, const auto& innermost) {
  if (depth == 0) return innermost();
  nf::join([&] { under_forks(depth - 1, forked, innermost); }, [&] { forked(depth); });
}

bool has_membarrier(const nf::pool& pool) {
  return to_string(pool.plan()).find("membarrier") == std::string::npos;
}

TEST(Stealing, ThievesTakeTheOldestTask) {
  std::vector<int> order;
  std::atomic<int> stolen{0};
  nf::pool{{.workers = 2}}.invoke([&] {
    under_forks(
        5, [&](int depth) { order.push_back(depth), ++stolen; },
        [&] { test::wait_until([&] { return stolen == 5; }); });
  });
  EXPECT_THAT(order, testing::ElementsAre(5, 4, 3, 2, 1));
}

TEST(Stealing, OwnersTakeTheNewestTask) {
  std::vector<int> order;
  nf::pool{{.workers = 1}}.invoke([&] {
    nf::task_group group;
    for (int i = 0; i < 3; ++i) group.fork([&, i] { order.push_back(i); });
  });
  EXPECT_THAT(order, testing::ElementsAre(2, 1, 0));
}

TEST(Stealing, PrivateTasksReachAnIdleWorkerThoughTheirOwnerIsBlocked) {
  constexpr int depth = 1100;  // Deeper than the widest window.
  nf::pool pool{{.workers = 2}};
  test::flag all_forked;
  std::atomic<int> stolen{0};
  pool.invoke([&] {
    under_forks(
        depth, [&](int) { all_forked.wait(), ++stolen; },
        [&] {
          all_forked.set();
          test::wait_until([&] { return stolen == depth; });
        });
  });
  EXPECT_EQ(pool.stats().total().steals(), depth);
  EXPECT_EQ(pool.stats().total().membarriers > 0, has_membarrier(pool));
}

TEST(Stealing, EveryWorkerIsReachedHoweverFar) {
  nf::pool pool{{.topology = "pack:4 numa:2 l3:2 core:3 pu:1"}};
  std::vector<int> visits(48);
  std::atomic<int> arrived{0};
  pool.invoke([&] {
    nf::task_group group;
    for (int i = 0; i < pool.size(); ++i) {
      group.fork([&] {
        ++visits.at(static_cast<std::size_t>(nf::this_worker::index()));
        ++arrived;
        test::wait_until([&] { return arrived == pool.size(); });
      });
    }
  });
  EXPECT_THAT(visits, testing::Each(1));
}

TEST(Stealing, AThiefEmptiesItsRingsInOrder) {
  // Seven workers fork a task each and block. Then the first is let go, to steal them all.
  nf::pool pool{{.smt = true, .topology = "pack:2 l3:2 core:1 pu:2"}};
  std::atomic<int> arrived{0};
  std::atomic<int> forked{0};
  std::atomic<int> stolen{0};
  std::vector<int> victims;
  nf::task_group group;
  const auto take_part = [&] {
    ++arrived;
    test::wait_until([&] { return arrived == 8; });
    const int self = nf::this_worker::index();
    if (self == 0) return test::wait_until([&] { return forked == 7; });
    nf::join(
        [&] {
          ++forked;
          test::wait_until([&] { return stolen == 7; });
        },
        [&] { victims.push_back(self), ++stolen; });
  };
  pool.invoke([&] {
    for (int i = 0; i < 8; ++i) group.fork(take_part);
  });
  test::wait_until([&] { return stolen == 7; });
  group.join();

  EXPECT_EQ(victims[0], 1);
  EXPECT_EQ((std::set{victims[1], victims[2]}), (std::set{2, 3}));
  EXPECT_THAT(pool.stats().workers[0].steals_by_ring,
              testing::ElementsAre(testing::Ge(1), testing::Ge(2), testing::Ge(4)));
}

TEST(Stealing, FewStealsCrossSockets) {
  nf::pool pool{{.topology = "pack:2 numa:1 l3:4 core:8 pu:1"}};
  std::vector<int> socket_of;
  for (const auto& worker : pool.plan().workers) socket_of.push_back(worker.package);
  // Thieves that picked at random would cross half the time.
  EXPECT_LT(bench::run_sleeping_tree(pool, socket_of, 3200, 5ms, 1).crossing_share, 0.25);
}

TEST(WaitingJoin, RunsItsThiefsDescendantsAndThoseOfTheirThieves) {
  nf::pool{{.workers = 3}}.invoke([] {
    test::flag second_thief_started;
    std::thread::id helper;
    const auto on_second_thief = [&] {
      second_thief_started.set();
      std::this_thread::sleep_for(5ms);  // Lets the root fall asleep.
      join_stolen([&] { helper = std::this_thread::get_id(); });
    };
    test::flag all_done;
    join_stolen(
        [&] { join_stolen([&] { on_second_thief(), all_done.set(); }, [&] { all_done.wait(); }); },
        [&] { second_thief_started.wait(); });
    EXPECT_EQ(helper, std::this_thread::get_id());
  });
}

TEST(WaitingJoin, RunsTheTasksOfAGroupThatItsThiefMade) {
  nf::pool{{.workers = 2}}.invoke([] {
    std::thread::id helper;
    join_stolen([&] {
      test::flag ran;
      nf::task_group group;
      group.fork([&] { helper = std::this_thread::get_id(), ran.set(); });
      ran.wait();
    });
    EXPECT_EQ(helper, std::this_thread::get_id());
  });
}

TEST(WaitingJoin, LeavesUnrelatedTasksAlone) {
  nf::pool{{.workers = 2}}.invoke([] {
    bool in_join = true;
    nf::task_group unrelated;
    test::flag forked;
    join_stolen([&] { forked.wait(), std::this_thread::sleep_for(20ms); },
                [&] {
                  unrelated.fork([&, owner = std::this_thread::get_id()] {
                    EXPECT_FALSE(std::this_thread::get_id() == owner && in_join);
                  });
                  forked.set();
                });
    in_join = false;
  });
}

TEST(WaitingJoin, LeavesAloneWhatAStrangerAddsToItsThiefsGroup) {
  std::optional<nf::task_group> long_lived;
  bool in_join = true;
  test::flag forked;
  nf::pool{{.workers = 2}}.invoke([&] {
    const auto unrelated = [&, owner = std::this_thread::get_id()] {
      EXPECT_FALSE(std::this_thread::get_id() == owner && in_join);
    };
    test::flag made;
    const auto make_group = [&] {
      long_lived.emplace().fork([] {});
      made.set();
      forked.wait();
      std::this_thread::sleep_for(20ms);
    };
    join_stolen(make_group, [&] { made.wait(), long_lived->fork(unrelated), forked.set(); });
    in_join = false;
  });
}

TEST(WaitingJoin, ALockHeldAroundNestedWorkCannotDeadlock) {
  std::mutex lock;
  long total = 0;
  nf::pool{{.workers = 6}}.invoke([&] {
    nf::task_group outer;
    for (int i = 0; i < 200; ++i) {
      outer.fork([&] {
        const std::lock_guard guard{lock};
        nf::task_group inner;
        inner.fork([] { std::this_thread::sleep_for(100us); });
        total += test::fib(14);
      });
    }
  });
  EXPECT_EQ(total, 200 * 377);
}

TEST(Sleep, IdleWorkersSleepAndStayAsleep) {
  nf::pool pool{{.workers = 4, .name = "dozy"}};
  pool.invoke([] { test::fib(20); });
  test::wait_until([] {
    const auto switches = test::thread_fields("dozy", "voluntary_ctxt_switches");
    std::this_thread::sleep_for(50ms);
    return test::sleeping_threads("dozy") == 4 &&
           switches == test::thread_fields("dozy", "voluntary_ctxt_switches");
  });
  const auto idle_before = pool.stats().total().idle;
  std::this_thread::sleep_for(10ms);
  EXPECT_GE(pool.stats().total().idle - idle_before, 4 * 10ms);
}

TEST(Sleep, NoWakeUpIsLostWhenWorkersSleepAtOnce) {
  nf::pool pool{{.workers = 3, .spin = 0us}};
  for (int round = 0; round < 1500; ++round) pool.invoke([] { join_stolen([] {}); });
  const nf::worker_stats total = pool.stats().total();
  EXPECT_EQ(total.steals(), 1500);
  EXPECT_GE(total.probes, total.steals());
}

}  // namespace
