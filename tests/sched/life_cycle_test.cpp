#include <set>

#include "async_support.hpp"

namespace {

using namespace std::chrono_literals;
using test::busy_worker;
using test::fails_with;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

TEST(Shutdown, RefusesNewWorkAndFinishesWhatItTook) {
  nf::pool pool{{.workers = 1, .name = "ending"}};
  std::optional<busy_worker> busy{pool};
  auto accepted = pool.submit([&] {
    EXPECT_THROW(pool.execute([] {}), nf::rejected_error);
    return nf::blocking([&] { return pool.invoke([] { return test::fib(10); }); });
  });
  auto follower = accepted.then(std::negate{});
  EXPECT_FALSE(pool.is_shutdown() || pool.await_termination(1ms));

  pool.shutdown();
  pool.shutdown();
  EXPECT_TRUE(pool.is_shutdown());
  EXPECT_THROW(static_cast<void>(pool.submit([] {})), nf::rejected_error);
  EXPECT_THROW(pool.invoke([] {}), nf::rejected_error);
  EXPECT_THROW(pool.on_each_worker([] {}), nf::rejected_error);
  EXPECT_THROW(accepted.then(std::negate{}), nf::rejected_error);
  EXPECT_FALSE(pool.is_terminated() || pool.await_termination(1ms));

  busy.reset();
  // The threads end with nobody waiting for them.
  test::wait_until([] { return test::thread_fields("ending", "Name").empty(); });
  EXPECT_TRUE(pool.is_terminated() && pool.await_termination(0s));
  EXPECT_EQ(follower.get(), -55);
  EXPECT_EQ(pool.name(), "ending");
}

TEST(Shutdown, WaitsForBlockedTasksAndForAnInvokeUnderWay) {
  for (const bool by_invoke : {false, true}) {
    nf::pool pool{{.workers = 2}};
    test::flag started;
    test::flag go;
    const auto linger = [&] { started.set(), go.wait(); };
    const std::jthread caller{
        [&] { by_invoke ? pool.invoke(linger) : pool.execute([&] { nf::blocking(linger); }); }};
    started.wait();
    pool.shutdown();
    EXPECT_FALSE(pool.wait_idle(5ms) || pool.await_termination(5ms));
    go.set();
    pool.await_termination();
    EXPECT_TRUE(pool.is_terminated());
  }
}

TEST(Shutdown, WaitsForAContinuationOfAnotherPoolsWork) {
  for (const bool cancels : {false, true}) {
    nf::pool pool{{.workers = 1}};
    nf::pool other{{.workers = 1}};
    std::optional<busy_worker> busy{other};
    auto follower = nf::when_all(pool.submit([] {}), other.submit([] {})).then([](const auto&) {});
    pool.shutdown();
    EXPECT_FALSE(pool.await_termination(5ms));
    cancels ? static_cast<void>(follower.cancel()) : busy.reset();
    pool.await_termination();
    EXPECT_TRUE(follower.ready());
  }
}

TEST(ShutdownNow, CancelsAndCountsWhatHasNotStartedAndStopsTheRest) {
  nf::pool pool{{.workers = 2}};
  std::atomic<int> running{0};
  const auto until_stopped = [&](const std::stop_token& token) {
    ++running;
    test::wait_until([&] { return token.stop_requested(); });
    return 1;
  };
  auto first = pool.submit(until_stopped);
  pool.execute(until_stopped);
  test::wait_until([&] { return running == 2; });
  auto queued = pool.submit([] { ADD_FAILURE(); });
  pool.execute([] { ADD_FAILURE(); }, pool.plan().workers[0].numa_node);
  auto follower = first.then([](int) { ADD_FAILURE(); });

  EXPECT_EQ(pool.shutdown_now(), 3);
  EXPECT_TRUE(queued.ready() && follower.ready());
  EXPECT_THROW(queued.get(), nf::cancelled_error);
  EXPECT_EQ(first.get(), 1);
  pool.await_termination();
  EXPECT_EQ(pool.shutdown_now(), 0);
}

TEST(Shutdown, WorkThatRacesWithItIsRunOrRefused) {
  for (int round = 0; round < 100; ++round) {
    nf::pool pool{{.workers = round % 3}};
    std::atomic<int> accepted{0};
    std::atomic<int> ran{0};
    const auto count = [&] { ++ran; };
    const auto until_refused = [&](const auto& start) {
      return std::jthread{[&accepted, start] {
        try {
          for (;; ++accepted) start(), std::this_thread::yield();
        } catch (const nf::rejected_error&) {  // NOLINT(bugprone-empty-catch)
        }
      }};
    };
    int cancelled = 0;
    int ran_by_the_end = 0;
    {
      const std::array threads{until_refused([&] { pool.execute(count); }),
                               until_refused([&] { pool.invoke(count); })};
      test::wait_until([&] { return accepted >= round; });
      round % 2 == 0 ? pool.shutdown() : void(cancelled = static_cast<int>(pool.shutdown_now()));
      pool.await_termination();
      ran_by_the_end = ran;
    }
    EXPECT_EQ(ran_by_the_end + cancelled, accepted);
  }
}

TEST(Pool, TheDestructorRunsWhatItsTasksStillSubmit) {
  std::atomic<int> runs{0};
  std::function<void(int)> spawn;
  nf::pool* alive = nullptr;
  spawn = [&](int depth) {
    nf::blocking([&] { ++runs; });
    for (int i = 0; i < 2 && depth > 0; ++i) alive->execute([&, depth] { spawn(depth - 1); });
  };
  {
    nf::pool pool{{.workers = 2}};
    (alive = &pool)->execute([&] { spawn(8); });
  }
  EXPECT_EQ(runs, 511);
}

TEST(Pool, ATaskCannotWaitForItsOwnPoolButMayForAnother) {
  nf::pool pool{{.workers = 1}};
  nf::pool other{{.workers = 1}};
  pool.invoke([&] {
    EXPECT_THROW(pool.wait_idle(), std::logic_error);
    EXPECT_THROW(nf::blocking([&] { pool.await_termination(1s); }), std::logic_error);
    other.execute([&] { pool.submit([] {}).get(); });
    other.wait_idle();
  });
}

TEST(Hooks, EachThreadRunsThemAroundAllItsTasks) {
  static thread_local bool is_set_up = false;
  std::mutex lock;
  std::multiset<int> started;
  std::multiset<int> stopped;
  const auto note_in = [&](std::multiset<int>& indices) {
    return [&](int index) {
      const std::lock_guard guard{lock};
      is_set_up = !is_set_up;
      indices.insert(index);
    };
  };
  nf::pool pool{
      {.workers = 2, .on_worker_start = note_in(started), .on_worker_stop = note_in(stopped)}};
  EXPECT_THAT(started, ElementsAre(0, 1));
  for (int i = 0; i < 20; ++i) {
    pool.execute([] {
      nf::blocking([] {
        std::this_thread::sleep_for(1ms);
        EXPECT_TRUE(is_set_up);
      });
    });
  }
  pool.shutdown();
  pool.await_termination();
  EXPECT_GT(started.size(), 2);
  EXPECT_EQ(stopped.size(), started.size());
}

TEST(Hooks, AStartHookThatThrowsFailsTheConstructorAndLeavesNoThread) {
  std::atomic<int> stops{0};
  const nf::pool_options options{.workers = 3,
                                 .name = "stillborn",
                                 .on_worker_start =
                                     [](int index) {
                                       if (index == 1) throw 7;
                                     },
                                 .on_worker_stop = [&](int) { ++stops; }};
  EXPECT_THROW(nf::pool{options}, int);
  EXPECT_EQ(stops, 2);
  test::wait_until([] { return test::thread_fields("stillborn", "Name").empty(); });
}

TEST(Hooks, OnErrorGetsEachExceptionThatNobodyReadsOnce) {
  test::error_log errors;
  {
    nf::pool pool{{.workers = 2, .on_error = errors.handler()}};
    pool.execute(fails_with("escaped"));
    static_cast<void>(pool.submit(fails_with("dropped")));
    pool.submit(fails_with("awaited")).wait();
    pool.submit(fails_with("passed on")).then(std::negate{}).then(std::negate{});
    pool.submit(fails_with("mended")).recover([](const auto&) { return 0; });
    EXPECT_ANY_THROW(pool.submit(fails_with("read")).get());
    pool.execute([] { throw nf::cancelled_error{}; });
  }
  EXPECT_THAT(errors.messages(), UnorderedElementsAre("escaped", "dropped", "awaited", "passed on",
                                                      HasSubstr("cancelled")));
}

TEST(Hooks, AnExceptionIsPrintedIfNoHandlerTakesIt) {
  testing::internal::CaptureStderr();
  nf::pool{{.workers = 1, .name = "io%s"}}.execute(fails_with("disk full"));
  nf::pool{{.workers = 1, .on_error = [](const auto&) { throw 1; }}}.execute(
      fails_with("original"));
  {
    const auto late = nf::pool{{.workers = 1}}.submit(fails_with("late"));
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::AllOf(HasSubstr("pool \"io%s\": disk full\n"), HasSubstr("on_error"),
                             HasSubstr("original"), HasSubstr("late")));
}

TEST(CommonPool, CanBeConfiguredOnlyBeforeItsFirstUseAndNeverShutDown) {
  // CTest gives each test its own process.
  if (testing::UnitTest::GetInstance()->test_to_run_count() == 1) {
    EXPECT_THAT([] { nf::configure_common_pool({.max_spares = -1}); },
                test::is_rejected_with("max_spares"));
    nf::configure_common_pool({.workers = 1, .name = "shared"});
    EXPECT_EQ(std::pair(nf::common_pool().name(), nf::common_pool().size()),
              std::pair(std::string{"shared"}, 1));
  }
  nf::pool& common = nf::common_pool();
  EXPECT_THROW(nf::configure_common_pool({}), std::logic_error);
  EXPECT_THROW(common.shutdown(), std::logic_error);
  EXPECT_THROW(common.shutdown_now(), std::logic_error);
  EXPECT_EQ(common.submit([] { return 1; }).then(std::negate{}).get(), -1);
}

TEST(ZeroWorkers, CallersRunEverythingThemselves) {
  const test::variable none{"NUMAFORK_WORKERS", " 0 "};
  nf::pool pool{{.name = "debug"}};
  EXPECT_THAT(test::thread_fields("debug", "Name"), ElementsAre());
  int runs = 0;
  const auto here = [&, caller = std::this_thread::get_id()] {
    EXPECT_EQ(std::pair(std::this_thread::get_id(), nf::this_worker::index()),
              std::pair(caller, 0));
    ++runs;
  };
  nf::task_group unjoined;
  pool.execute(here);
  EXPECT_TRUE(pool.submit(here).then(here).ready());
  pool.on_each_worker(here);
  pool.invoke([&] {
    nf::join(here, here);
    nf::parallel_for(0, 2, [&](int) { here(); });
    nf::blocking([&] { nf::fork(here).join(); });
    unjoined.fork(here);
  });
  EXPECT_EQ(runs, 10);
  pool.shutdown();
  EXPECT_TRUE(pool.is_terminated());
  EXPECT_THROW(pool.execute(here), nf::rejected_error);
}

}  // namespace
