#include <array>
#include <latch>
#include <memory>

#include "async_support.hpp"

namespace {

using namespace std::chrono_literals;
using testing::SizeIs;

TEST(Blocking, ReturnsOrThrowsAndGivesTheSameSeatBack) {
  EXPECT_EQ(*nf::blocking([] { return std::make_unique<int>(1); }), 1);
  nf::pool pool{{.workers = 3}};
  const auto task = [] {
    const int before = nf::this_worker::index();
    EXPECT_EQ(nf::blocking([] { return nf::blocking(nf::this_worker::index); }), -1);
    EXPECT_THROW(nf::blocking([] { throw 1; }), int);
    return nf::this_worker::index() == before;
  };
  EXPECT_THAT(pool.invoke_all(std::vector(50, task)), testing::Each(true));
}

TEST(Blocking, AHundredTasksBlockAtOnceOnOneOrTwoWorkers) {
  for (const int workers : {1, 2}) {
    nf::pool pool{{.workers = workers}};
    const auto all_meet = [](const auto& start) {
      std::latch together{100};
      start([&] { nf::blocking([&] { together.arrive_and_wait(); }); });
      return together.try_wait();
    };
    EXPECT_TRUE(all_meet([&](auto meet) { pool.invoke_all(std::vector(100, meet)); }));
    EXPECT_TRUE(all_meet([&](auto meet) {
      pool.invoke([&] {
        nf::task_group group;
        for (int i = 0; i < 100; ++i) group.fork(meet);
      });
    }));
    EXPECT_TRUE(all_meet([&](auto meet) {
      nf::task_graph graph;
      for (int i = 0; i < 100; ++i) graph.add(meet);
      pool.invoke([&] { graph.run(); });
    }));
    if (workers == 1) continue;  // There a loop is a plain one.
    EXPECT_TRUE(all_meet(
        [&](auto meet) { pool.invoke([&] { nf::parallel_for(0, 100, [&](int) { meet(); }); }); }));
  }
}

TEST(Blocking, SparesAreCappedAndAtTheCapACallSimplyBlocks) {
  nf::pool pool{{.workers = 2, .name = "capped", .max_spares = 3}};
  test::flag go;
  std::atomic<int> ended{0};
  for (int i = 0; i < 20; ++i) pool.execute([&] { nf::blocking([&] { go.wait(); }), ++ended; });
  test::wait_until([&] { return pool.stats().blocked == 5; });
  EXPECT_FALSE(pool.wait_idle(20ms));
  EXPECT_EQ(pool.stats().queued, 15);
  EXPECT_THAT(test::thread_fields("capped", "Name"), SizeIs(5));
  go.set();
  pool.wait_idle();
  EXPECT_EQ(ended, 20);
}

TEST(Blocking, OneWaitForAFutureDoesNotLiftTheCapForOtherCalls) {
  nf::pool other{{.workers = 1}};
  nf::pool pool{{.workers = 2, .max_spares = 1}};
  test::flag go;
  const auto slow = other.submit([&] { go.wait(); });
  pool.execute([&] { slow.wait(); });
  test::wait_until([&] { return pool.stats().blocked == 1; });
  for (int i = 0; i < 20; ++i) pool.execute([&] { nf::blocking([&] { go.wait(); }); });
  EXPECT_FALSE(pool.wait_idle(20ms));
  EXPECT_EQ(pool.stats().spare_threads, 1);
  go.set();
  pool.wait_idle();
}

TEST(Blocking, TheCapHoldsWhileAnotherNodesWorkerIsRunning) {
  nf::pool pool{{.topology = "numa:2 core:1 pu:1", .max_spares = 4}};
  test::flag started;
  test::flag go;
  const auto slow = pool.submit([&] { started.set(), go.wait(); });
  started.wait();
  for (int i = 0; i < 50; ++i) pool.execute([&] { slow.wait(); });
  EXPECT_FALSE(pool.wait_idle(20ms));
  EXPECT_LE(pool.stats().spare_threads, 4);
  go.set();
  pool.wait_idle();
}

TEST(Blocking, AnUnrelatedOneDoesNotGiveAwayTheSeatOfALockHolder) {
  nf::pool other{{.workers = 1}};
  for (const int workers : {1, 2}) {
    nf::pool pool{{.workers = workers, .spin = 0s, .topology = "numa:2 core:1 pu:1"}};
    test::flag go;
    pool.execute([&] { nf::blocking([&] { go.wait(); }); });
    test::wait_until([&] { return pool.stats().blocked == 1; });
    std::atomic<int> seat_with_lock{-1};
    const auto inner = [&] {
      pool.execute([&] { EXPECT_NE(nf::this_worker::index(), seat_with_lock); });
      std::this_thread::sleep_for(20ms);
    };
    pool.invoke([&] {
      seat_with_lock = nf::this_worker::index();
      workers == 1 ? other.invoke(inner) : test::join_stolen(inner);
      seat_with_lock = -1;
    });
    go.set();
    pool.wait_idle();
  }
}

TEST(Blocking, SparesAreUsedAgainAndRetireWhenIdle) {
  std::atomic<int> starts{0};
  nf::pool patient{{.workers = 1, .keep_alive = 1h, .on_worker_start = [&](int) { ++starts; }}};
  for (int i = 0; i < 50; ++i) {
    patient.submit([] { nf::blocking([] {}); }).get();
    test::wait_until([&] { return test::sleeping_threads("numafork") >= 2; });
  }
  EXPECT_LT(starts, 25);

  nf::pool pool{{.workers = 2, .name = "brief", .keep_alive = 1ms}};
  std::latch together{10};
  pool.invoke_all(std::vector(10, [&] { nf::blocking([&] { together.arrive_and_wait(); }); }));
  test::wait_until([] { return test::thread_fields("brief", "Name").size() == 2; });
  EXPECT_EQ(pool.stats().spare_threads, 0);
  pool.invoke([] { test::join_stolen([] {}); });
}

TEST(Blocking, ASpareIsBoundAndNamedAsTheWorkerThatItReplaces) {
  nf::pool pool{{.name = "bound"}};
  const auto check = [&] {
    const int index = nf::this_worker::index();
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    EXPECT_EQ(name.data(), "bound-" + std::to_string(index));
    EXPECT_EQ(nf::mask_of(0), pool.plan().workers.at(static_cast<std::size_t>(index)).cpus);
    nf::blocking([] { std::this_thread::sleep_for(100us); });
  };
  for (int i = 0; i < 300; ++i) pool.execute(check);
  pool.wait_idle();
}

TEST(Blocking, NoTwoRunningTasksShareAnIndex) {
  nf::pool pool{{.workers = 3, .max_spares = 8}};
  pool.invoke([&] {
    nf::per_worker<int> visits;  // A race on these is one for the sanitizer too.
    const auto visit = [&] {
      const int before = visits.local();
      std::this_thread::yield();
      visits.local() = before + 1;
    };
    const auto task = [&] { visit(), nf::blocking(std::this_thread::yield), visit(); };
    pool.invoke_all(std::vector(200, [&] { nf::join(task, task); }));
    EXPECT_EQ(visits[0] + visits[1] + visits[2], 800);
  });
}

TEST(Blocking, WhatItForksGoesToThePoolThatItLeft) {
  for (const int spares : {0, 4}) {
    nf::pool pool{{.workers = 1, .max_spares = spares}};
    const auto inside = [] {
      EXPECT_EQ(nf::per_worker<int>{}.size(), 1);
      EXPECT_EQ(nf::parallel_sum(0, 1000, [](int) { return nf::this_worker::index() + 1; }), 1000);
      EXPECT_EQ(nf::fork(nf::this_worker::index).join(), 0);
      return test::fib(10);
    };
    EXPECT_EQ(pool.submit([&] { return nf::blocking(inside); }).get(), 55);
  }
}

TEST(Blocking, NewWorkKeepsOffASeatThatATaskWillWantBack) {
  nf::pool pool{{.workers = 2}};
  for (int round = 0; round < 20; ++round) {
    test::flag go;
    test::flag came_back;
    pool.execute([&] { nf::blocking([&] { go.wait(); }), came_back.set(); });
    test::wait_until(
        [&] { return pool.stats().blocked == 1 && test::sleeping_threads("numafork") >= 3; });
    const auto hog = [&] { go.set(), came_back.wait(); };
    round % 2 == 0 ? pool.invoke(hog) : pool.execute(hog);
    pool.wait_idle();
    EXPECT_TRUE(came_back.is_set());
  }
}

}  // namespace
