#include <array>
#include <cfenv>
#include <latch>
#include <memory>
#include <numeric>

#include "async_support.hpp"

namespace {

using namespace std::chrono_literals;
using test::busy_worker;
using test::fails_with;
using testing::ElementsAre;

TEST(Submit, RunsOnAWorkerAndGivesAnyResult) {
  nf::pool pool{{.workers = 2}};
  int target = 0;
  struct alignas(256) aligned {
    std::array<char, 1000> bytes{};
    bool operator()() const { return reinterpret_cast<std::uintptr_t>(this) % 256 == 0; }
  };
  EXPECT_NE(pool.submit(std::this_thread::get_id).get(), std::this_thread::get_id());
  EXPECT_EQ(
      *pool.submit([own = std::make_unique<int>(3)]() mutable { return std::move(own); }).get(), 3);
  EXPECT_EQ(&pool.submit([&]() -> int& { return target; }).get(), &target);
  EXPECT_TRUE(pool.submit(aligned{}).get());
  EXPECT_EQ(
      pool.submit([] { return test::fib(15) + nf::parallel_sum(0, 10, std::identity{}); }).get(),
      655);
  EXPECT_THROW(pool.submit([] { throw 1; }).get(), int);
}

TEST(Submit, EachThreadsSubmissionsStartInOrder) {
  constexpr int count = 20'000;
  std::array<std::vector<int>, 40> seen;  // More threads than lanes.
  {
    nf::pool pool{{.workers = 1}};
    std::vector<std::jthread> submitters;
    for (auto& own : seen) {
      submitters.emplace_back([&] {
        for (int i = 0; i < count / 40; ++i) pool.execute([&own, i] { own.push_back(i); });
      });
    }
  }
  std::vector<int> in_order(count / 40);
  std::iota(in_order.begin(), in_order.end(), 0);
  EXPECT_THAT(seen, testing::Each(in_order));
}

TEST(Submit, JobsBehindALongOneReachEveryWorker) {
  nf::pool pool{{.workers = 4}};
  for (int round = 0; round < 20; ++round) {
    std::latch together{4};
    // Trifles first, so that one worker has the lane to itself when the long jobs come.
    for (int i = 0; i < 1000; ++i) pool.execute([] {});
    for (int i = 0; i < 4; ++i) pool.execute([&] { together.arrive_and_wait(); });
    pool.wait_idle();
    EXPECT_TRUE(together.try_wait());
  }
}

TEST(Submit, AnEndlessStreamDoesNotStarveAnotherThreadsJob) {
  nf::pool pool{{.workers = 1}};
  test::flag enough;
  const std::function<void()> again = [&] {
    if (!enough.is_set()) pool.execute(again);
  };
  pool.execute(again);
  std::jthread{[&] { pool.execute([&] { enough.set(); }); }}.join();
  pool.wait_idle();
  EXPECT_TRUE(enough.is_set());
}

TEST(Submit, ANamedNodeRunsTheJobAndItsContinuation) {
  nf::pool pool{{.topology = "pack:2 numa:2 core:2 pu:1"}};
  const auto own_node = [&] {
    return pool.plan().workers.at(static_cast<std::size_t>(nf::this_worker::index())).numa_node;
  };
  for (int i = 0; i < 200; ++i) {
    const int node = i % 4;
    EXPECT_EQ(pool.submit(own_node, node).get(), node);
    EXPECT_EQ(pool.submit([] {}, node).then(own_node).get(), node);
    EXPECT_EQ(pool.submit([&] { return pool.submit(own_node, node).get(); }, 0).get(), node);
  }
  EXPECT_THAT([&] { pool.execute([] {}, 7); }, test::is_rejected_with("NUMA node 7"));
}

TEST(Submit, JobsRunInTheFloatingPointModeOfTheirSubmitter) {
  nf::pool pool{{.workers = 2}};
  const auto on_thief = [] { return std::get<1>(test::join_stolen(std::fegetround)); };
  std::fesetround(FE_UPWARD);
  auto upward = pool.submit(on_thief);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(upward.get(), FE_UPWARD);

  nf::pool one{{.workers = 1}};
  one.execute([] { std::fesetround(FE_DOWNWARD); });
  EXPECT_EQ(one.submit(std::fegetround).get(), FE_TONEAREST);
  one.invoke([&] {
    auto nearest = one.submit(std::fegetround);
    std::fesetround(FE_UPWARD);
    EXPECT_EQ(nearest.get(), FE_TONEAREST);
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
  });
}

TEST(Submit, TheFunctionIsDestroyedBeforeItsFutureIsReady) {
  nf::pool pool{{.workers = 1}};
  const auto resource = std::make_shared<int>();
  const auto done = pool.submit([resource] {});
  done.wait();
  EXPECT_EQ(resource.use_count(), 1);
}

TEST(InvokeAll, GivesTheResultsInOrderOrTheFirstExceptionAfterAllHaveEnded) {
  test::error_log errors;
  nf::pool pool{{.workers = 3, .on_error = errors.handler()}};
  const auto square = [](int i) { return [i] { return i * i; }; };
  EXPECT_THAT(pool.invoke_all(std::views::iota(0, 4) | std::views::transform(square)),
              ElementsAre(0, 1, 4, 9));

  std::atomic<int> ended{0};
  const std::vector<std::function<void()>> mixed{
      fails_with<void>("first"), [&] { std::this_thread::sleep_for(10ms), ++ended; },
      fails_with<void>("second")};
  EXPECT_THAT([&] { pool.invoke_all(mixed); }, test::throws_message("first"));
  EXPECT_EQ(ended, 1);
  EXPECT_THAT(errors.messages(), ElementsAre("second"));
}

TEST(InvokeAny, GivesTheFirstSuccessAndCancelsTheRest) {
  test::error_log errors;
  nf::pool pool{{.workers = 2, .on_error = errors.handler()}};
  bool was_stopped = false;
  test::flag started;
  const auto until_stopped = [&](const std::stop_token& token) {
    started.set();
    test::wait_until([&] { return token.stop_requested(); });
    was_stopped = true;
    return std::make_unique<int>(0);
  };
  const auto winner = [&] { return started.wait(), std::make_unique<int>(7); };
  const auto never = [] { return ADD_FAILURE(), std::unique_ptr<int>{}; };
  EXPECT_EQ(
      *pool.invoke_any(until_stopped, fails_with<std::unique_ptr<int>>("lost"), winner, never), 7);
  EXPECT_TRUE(was_stopped);
  EXPECT_THAT(errors.messages(), ElementsAre());
}

TEST(InvokeAny, ThrowsOnlyIfAllFail) {
  for (const int workers : {0, 1, 3}) {
    nf::pool pool{{.workers = workers}};
    std::vector<std::function<void()>> functions{fails_with<void>("a"), fails_with<void>("b")};
    EXPECT_THAT([&] { pool.invoke_any(functions); }, test::throws_message("a"));
    functions.emplace_back([] {});
    pool.invoke([&] { pool.invoke_any(functions); });
    functions.clear();
    EXPECT_THAT([&] { pool.invoke_any(functions); }, test::is_rejected_with("at least one"));
  }
}

TEST(Statistics, CountQueuedRunningAndBlockedTasksAndWhatEachWorkerRan) {
  nf::pool pool{{.workers = 1}};
  test::flag unblock;
  pool.execute([&] { nf::blocking([&] { unblock.wait(); }); });
  {
    const busy_worker busy{pool};
    for (int i = 0; i < 5; ++i) pool.execute([] {});
    const nf::pool_stats during = pool.stats();
    EXPECT_EQ(std::tuple(during.queued, during.running, during.blocked, during.spare_threads),
              std::tuple(5, 1, 1, 1));
  }
  unblock.set();
  pool.wait_idle();
  const nf::pool_stats after = pool.stats();
  EXPECT_EQ(std::tuple(after.queued, after.running, after.blocked), std::tuple(0, 0, 0));
  EXPECT_EQ(after.workers.at(0).tasks, 7);
}

}  // namespace
