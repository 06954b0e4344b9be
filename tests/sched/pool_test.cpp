#include <pthread.h>

#include <cfenv>
#include <csignal>
#include <memory>

#include "join_adder.hpp"
#include "support.hpp"

namespace {

using test::is_rejected_with;
using test::join_stolen;
using testing::SizeIs;
using testing::UnorderedElementsAre;

TEST(Pool, InvokeRunsOnTheCallersThreadAndReturnsAnyResult) {
  nf::pool pool{{.workers = 2}};
  EXPECT_EQ(pool.invoke(std::this_thread::get_id), std::this_thread::get_id());
  EXPECT_EQ(*pool.invoke([] { return std::make_unique<int>(3); }), 3);
  EXPECT_THROW(pool.invoke([] { throw 1; }), int);
  EXPECT_EQ(nf::this_worker::index(), -1);
}

TEST(Pool, TheCommonPoolStartsOnFirstUse) {
  nf::pool{{.workers = 1, .name = "other"}}.invoke([] { test::fib(5); });
  // CTest gives each test its own process.
  if (testing::UnitTest::GetInstance()->test_to_run_count() == 1) {
    EXPECT_THAT(test::thread_fields("numafork", "Name"), SizeIs(0));
  }
  test::fib(5);
  EXPECT_THAT(test::thread_fields("numafork", "Name"), SizeIs(nf::common_pool().size()));
}

TEST(Pool, ThreadsAreNamedAfterThePoolAndEndWithIt) {
  {
    const nf::pool pool{{.workers = 2, .name = "solver-with-a-long-name"}};
    EXPECT_THAT(test::thread_fields("solver", "Name"),
                UnorderedElementsAre("solver-with-a-0", "solver-with-a-1"));
  }
  test::wait_until([] { return test::thread_fields("solver", "Name").empty(); });
}

TEST(Pool, TheCallerTakesTheSeatOfItsCore) {
  nf::pool pool;
  std::jthread{[&] {
    for (int index = 0; index < pool.size(); ++index) {
      ASSERT_FALSE(nf::bind_this_thread(pool.plan().workers[static_cast<std::size_t>(index)].cpus));
      EXPECT_EQ(pool.invoke(nf::this_worker::index), index);
    }
  }};
}

TEST(Pool, ManyCallersNeverShareASeat) {
  nf::pool pool{{.workers = 3}};
  std::array<std::atomic<int>, 3> on_seat{};
  const auto leaf = [&](int) {
    auto& users = on_seat.at(static_cast<std::size_t>(nf::this_worker::index()));
    const int others = users++;
    std::this_thread::yield();
    --users;
    return others;
  };
  std::vector<std::jthread> callers;
  for (int i = 0; i < 8; ++i) {
    callers.emplace_back([&] {
      for (int round = 0; round < 100; ++round) {
        EXPECT_EQ(pool.invoke([&] { return join_adder::sum(16, leaf); }), 0);
      }
    });
  }
}

TEST(Pool, ATaskMayCallItsOwnPoolAndKeepsItsIndex) {
  nf::pool pool{{.workers = 2}};
  const auto same_index = [&] {
    return pool.invoke(nf::this_worker::index) == nf::this_worker::index();
  };
  EXPECT_EQ(pool.invoke([&] { return join_stolen(same_index, same_index); }),
            std::tuple(true, true));
}

TEST(Pool, AnotherPoolsWorkerMayCallBackIntoTheFirst) {
  nf::pool first{{.workers = 1}};
  nf::pool second{{.workers = 2}};
  const auto call_back = [&] { return first.invoke([] { return test::fib(10); }); };
  const auto results = first.invoke(
      [&] { return second.invoke([&] { return join_stolen(call_back, call_back); }); });
  EXPECT_EQ(results, std::tuple(55, 55));
}

TEST(Pool, PoolsThatCallEachOtherFromManyThreadsDoNotDeadlock) {
  std::array<nf::pool, 2> pools{nf::pool{{.workers = 2}}, nf::pool{{.workers = 1}}};
  const auto bounce = [&](const auto& self, std::size_t depth) -> int {
    if (depth < 2) return 1;
    return pools.at(depth % 2).invoke(
        [&] { return join_adder::sum(3, [&](int) { return self(self, depth - 1); }); });
  };
  std::vector<std::jthread> callers;
  for (std::size_t depth = 4; depth < 8; ++depth) {
    callers.emplace_back([&, depth] {
      constexpr std::array leaves{27, 81, 243, 729};
      for (int round = 0; round < 20; ++round)
        EXPECT_EQ(bounce(bounce, depth), leaves.at(depth - 4));
    });
  }
}

TEST(Pool, TheDestructorRunsWhatIsQueued) {
  nf::task_group group;
  std::atomic<int> runs{0};
  nf::pool{{.workers = 2}}.invoke([&] {
    for (int i = 0; i < 1000; ++i) group.fork([&] { ++runs; });
  });
  EXPECT_EQ(runs, 1000);
}

TEST(Pool, AllWorkersStayUntilTheLastTaskHasEnded) {
  nf::pool other{{.workers = 1}};
  nf::task_group group;
  nf::task_group inner;
  test::flag ran;
  nf::pool{{.workers = 2}}.invoke([&] {
    group.fork([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds{20});  // Lets the destructor begin.
      join_stolen([] {});
      inner.fork([&] { ran.set(); });
      other.invoke([&] { inner.join(); });
    });
  });
  EXPECT_TRUE(ran.is_set());
}

TEST(Pool, ASeatIsLentToACallThatComesBackEvenWhileTheOthersAreBusy) {
  nf::pool first{{.workers = 2}};
  nf::pool second{{.workers = 2}};
  test::flag came_back;
  const auto call_back = [&] { first.invoke([&] { came_back.set(); }); };
  first.invoke([&] {
    join_stolen([&] { came_back.wait(); }, [&] { second.invoke([&] { join_stolen(call_back); }); });
  });
  EXPECT_TRUE(came_back.is_set());
}

TEST(Pool, ASeatIsNotLentToAStrangerWhileAnotherMayComeFree) {
  nf::pool shared{{.workers = 2}};
  nf::pool inner{{.workers = 1}};
  nf::pool outer{{.workers = 1}};
  test::flag lent;
  std::atomic<bool> busy{true};
  const std::jthread stranger{[&] {
    lent.wait();
    outer.invoke([&] { shared.invoke([&] { EXPECT_FALSE(busy); }); });
  }};
  const auto keep_busy = [&] {
    lent.wait();
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    busy = false;
  };
  const auto stay_away = [&] { lent.set(), test::wait_until([&] { return !busy; }); };
  shared.invoke([&] { join_stolen(keep_busy, [&] { inner.invoke(stay_away); }); });
}

TEST(Pool, WorkersGetTheStackThatIsAskedFor) {
  const auto stack_size = [] {
    pthread_attr_t attributes;
    std::size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    return size;
  };
  const test::variable stack{"NUMAFORK_STACK", "300MiB"};
  EXPECT_GE(std::get<1>(nf::pool{{.workers = 2}}.invoke([&] { return join_stolen(stack_size); })),
            300 << 20);
}

TEST(Settings, CodeWinsOverTheEnvironmentAndOpenMpsCountIsIgnored) {
  const int cores = nf::pool{}.size();
  const test::variable openmp{"OMP_NUM_THREADS", "7"};
  EXPECT_EQ(nf::pool{}.size(), cores);
  const test::variable workers{"NUMAFORK_WORKERS", " 4 "};
  EXPECT_EQ(nf::pool{}.size(), 4);
  EXPECT_EQ(nf::pool{{.workers = 3}}.size(), 3);
}

TEST(Settings, PinAndSmtAreReadFromTheEnvironment) {
  const test::variable smt{"NUMAFORK_SMT", "ON"};
  const test::variable pin{"NUMAFORK_PIN", "off"};
  const nf::plan plan = nf::plan_for({.topology = "core:2 pu:2"});
  ASSERT_THAT(plan.workers, SizeIs(4));
  EXPECT_THAT(plan.workers[0].cpus, SizeIs(4));
}

TEST(Settings, EachBadVariableIsRejectedByName) {
  for (const char* name : {"NUMAFORK_WORKERS", "NUMAFORK_PIN", "NUMAFORK_SMT", "NUMAFORK_SPIN",
                           "NUMAFORK_STACK", "NUMAFORK_REPORT"}) {
    const test::variable bad{name, "abc"};
    EXPECT_THAT([] { nf::pool{}; }, is_rejected_with(name, "abc", "must be"));
  }
}

TEST(Settings, EachBadOptionIsRejectedByName) {
  EXPECT_THAT([] { nf::pool({.workers = 1'000'000}); },
              is_rejected_with("workers", "1000000", "8192"));
  EXPECT_THAT([] { nf::pool({.spin = std::chrono::seconds{-1}}); }, is_rejected_with("spin"));
  EXPECT_THAT([] { nf::pool({.stack_size = 10}); }, is_rejected_with("stack_size", "128K"));
  EXPECT_THAT([] { nf::pool({.topology = "nonsense"}); }, is_rejected_with("topology", "nonsense"));
}

/// The rounding that arithmetic really uses, as well as the one that the library reports.
std::pair<int, bool> rounding() {
  const volatile double tiny = 1e-30;
  return {std::fegetround(), 1 + tiny > 1};
}

TEST(FloatingPoint, TasksRunInTheModeOfTheThreadThatStartedTheWork) {
  nf::pool pool{{.workers = 2}};
  const auto on_thief = [&] {
    return std::get<1>(pool.invoke([] { return join_stolen(rounding); }));
  };
  std::fesetround(FE_UPWARD);
  const auto upward = on_thief();
  auto from_outside = nf::fork(rounding);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(upward, std::pair(FE_UPWARD, true));
  EXPECT_EQ(from_outside.join(), std::pair(FE_UPWARD, true));
  EXPECT_EQ(on_thief(), std::pair(FE_TONEAREST, false));
  EXPECT_EQ(pool.invoke([&] { return std::fesetround(FE_UPWARD), on_thief(); }), upward);
}

TEST(FloatingPoint, TrapsTravelWithTheWork) {
  nf::pool pool{{.workers = 2}};
  feenableexcept(FE_DIVBYZERO);
  const auto [own, stolen] = pool.invoke([] { return join_stolen(fegetexcept, fegetexcept); });
  fedisableexcept(FE_DIVBYZERO);
  EXPECT_EQ(stolen, own);
}

TEST(Caller, KeepsItsCpuMaskSignalMaskAndFloatingPointMode) {
  const auto state = [] {
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
    return std::tuple{nf::mask_of(0), sigismember(&blocked, SIGINT), rounding()};
  };
  const auto before = state();
  nf::pool{}.invoke([] { return std::fesetround(FE_UPWARD), test::fib(15); });
  EXPECT_EQ(state(), before);
}

}  // namespace
