// How loops reach the workers.
#include <cfenv>

#include "support.hpp"

namespace {

using namespace std::chrono_literals;

constexpr const char* big_machine = "pack:2 numa:1 l3:8 core:8 pu:1";

/// Returns to each of `count` callers only when all have come.
class meeting {
 public:
  explicit meeting(int count) : missing_{count} {}
  void attend() {
    --missing_;
    test::wait_until([this] { return has_met(); });
  }
  [[nodiscard]] bool has_met() const { return missing_ <= 0; }

 private:
  std::atomic<int> missing_;
};

TEST(Board, EightHeavyItemsUseEightWorkersInLoopsAndReductionsNestedOrNot) {
  nf::pool pool{{.topology = "pack:2 core:10 pu:1"}};
  const auto both = [] {
    meeting in_loop{8};
    meeting in_sum{8};
    nf::parallel_for(0, 8, [&](int) { in_loop.attend(); });
    EXPECT_EQ(nf::parallel_sum(0, 8, [&](int) { return in_sum.attend(), 0.5; }), 4);
  };
  pool.invoke(both);
  pool.invoke([&] { test::join_stolen(both); });
}

void loop_of_two(meeting* both) {
  nf::parallel_for(0, 2, [both](int) {
    if (both != nullptr) both->attend();
  });
}

TEST(Board, ALoopThatWasAlwaysCheapIsStillSharedWhenItBlocks) {
  nf::pool pool{{.workers = 2}};
  for (const auto pause : {0ms, 5ms}) {
    pool.invoke([&] {
      for (int step = 0; step < 1000; ++step) loop_of_two(nullptr);
      std::this_thread::sleep_for(pause);
      meeting both{2};
      loop_of_two(&both);
      EXPECT_TRUE(both.has_met());
    });
  }
}

TEST(Board, AQuietLoopIsWatchedWhileSomeoneWaitsInLineForTheCallersSeat) {
  nf::pool pool{{.workers = 2}};
  std::atomic<int> errands{0};
  std::jthread other;
  pool.invoke([&] {
    for (int step = 0; step < 1000; ++step) loop_of_two(nullptr);
    other = std::jthread{[&] { pool.on_each_worker([&] { ++errands; }); }};
    test::wait_until([&] { return errands == 1; });
    std::this_thread::sleep_for(5ms);
    meeting both{2};
    loop_of_two(&both);
  });
  other.join();
  EXPECT_EQ(errands, 2);
}

TEST(Board, TheRestOfABlockedWorkersSliceIsStolen) {
  nf::pool pool{{.workers = 2}};
  std::atomic<int> done{0};
  pool.invoke([&] {
    nf::parallel_for(0, 1000, [&](int i) {
      if (i == 0) test::wait_until([&] { return done == 999; });
      ++done;
    });
  });
  EXPECT_EQ(done, 1000);
}

TEST(Board, EachSliceStartsWithItsOwnWorker) {
  nf::pool pool{{.workers = 2}};
  // Thieves take from the back, and a thief's own slice keeps it until both have begun.
  std::array<int, 2> starters{};
  meeting both{2};
  pool.invoke([&] {
    nf::parallel_for(0, 100, [&](int i) {
      if (i % 50 != 0) return;
      starters.at(static_cast<std::size_t>(i / 50)) = nf::this_worker::index();
      both.attend();
    });
  });
  EXPECT_THAT(starters, testing::ElementsAre(0, 1));
}

TEST(Board, BusyWorkersHoldUpNobodyElsesSlice) {
  nf::pool pool{{.topology = big_machine}};
  constexpr int busy = 40;
  meeting blocked{busy + 1};
  test::flag finished;
  const std::jthread other_caller{[&] {
    pool.invoke([&] {
      nf::task_group group;
      for (int i = 0; i < busy; ++i) group.fork([&] { blocked.attend(), finished.wait(); });
    });
  }};
  blocked.attend();
  std::this_thread::sleep_for(20ms);  // Lets the others fall asleep.
  meeting the_rest{128 - busy};
  std::atomic<int> runs{0};
  pool.invoke([&] { nf::parallel_for(0, 128, [&](int) { the_rest.attend(), ++runs; }); });
  finished.set();
  EXPECT_EQ(runs, 128);
}

TEST(Board, AWaitingCallerRunsWhatTheBodyForks) {
  nf::pool pool{{.workers = 2}};
  meeting both{2};
  std::thread::id helper;
  pool.invoke([&, caller = std::this_thread::get_id()] {
    nf::parallel_for(0, 2, [&](int) {
      both.attend();
      if (std::this_thread::get_id() == caller) return;
      test::join_stolen([&] { helper = std::this_thread::get_id(); });
    });
  });
  EXPECT_EQ(helper, std::this_thread::get_id());
}

TEST(Board, BodiesRunInTheCallersFloatingPointMode) {
  nf::pool pool{{.workers = 3}};
  meeting all{3};
  pool.invoke([&] {
    std::fesetround(FE_DOWNWARD);
    nf::parallel_for(0, 3, [&](int) {
      all.attend();
      EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
    });
  });
}

TEST(Board, ManyCallersLoopAtOnce) {
  nf::pool pool{{.workers = 4}};
  std::vector<std::jthread> callers;
  for (int caller = 0; caller < 5; ++caller) {
    callers.emplace_back([&] {
      for (long n = 1; n < 20'000; n += 97) {
        ASSERT_EQ(pool.invoke([&] { return nf::parallel_sum(0, n, [](long i) { return i; }); }),
                  n * (n - 1) / 2);
      }
    });
  }
}

TEST(Board, WorkersSleepThroughALongIterationAndAfterLoops) {
  nf::pool pool{{.workers = 4, .name = "dozy"}};
  const auto loop = [&](int waits_at) {
    pool.invoke([&] {
      nf::parallel_for(0, 4, [&](int i) {
        if (i == waits_at) test::wait_until([] { return test::sleeping_threads("dozy") >= 3; });
      });
    });
  };
  for (const int waits_at : {0, 3}) {
    for (int step = 0; step < 100; ++step) loop(-1);
    loop(waits_at);
  }
  test::wait_until([] { return test::sleeping_threads("dozy") == 4; });
  EXPECT_GT(pool.stats().total().idle, 0ns);
}

}  // namespace
