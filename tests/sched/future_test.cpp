#include <malloc.h>

#include <memory>

#include "async_support.hpp"

namespace {

using namespace std::chrono_literals;
using test::busy_worker;
using test::fails_with;
using test::throws_message;
using testing::ElementsAre;

TEST(Future, APlainResultCanBeReadAgainAndAnyOtherOnce) {
  nf::pool pool{{.workers = 2}};
  nf::future<int> plain = pool.submit([] { return 3; });
  auto doubled = plain.then([](int x) { return 2 * x; });
  EXPECT_EQ(plain.get(), 3);
  EXPECT_EQ(plain.then([](int x) { return x + 1; }).get() + doubled.get() + plain.get(), 13);

  auto text = pool.submit([] { return std::string(100, 'x'); });
  EXPECT_EQ(text.get().size(), 100);
  EXPECT_FALSE(text.valid());
  EXPECT_THROW(text.get(), std::logic_error);
  EXPECT_THROW(static_cast<void>(nf::future<int>{}.ready()), std::logic_error);
}

TEST(Future, TimedWaitsEndAtTheirDeadlineOrWhenItIsReady) {
  nf::pool pool{{.workers = 1}};
  std::optional<busy_worker> busy{pool};
  const auto late = pool.submit([] { std::this_thread::sleep_for(2ms); });
  const auto start = std::chrono::steady_clock::now();
  EXPECT_FALSE(late.wait_for(5ms));
  EXPECT_GE(std::chrono::steady_clock::now() - start, 5ms);
  EXPECT_FALSE(late.ready() || late.wait_for(0s) || late.wait_for(std::chrono::hours::min()));
  EXPECT_FALSE(late.wait_until(std::chrono::system_clock::now() + 1ms));
  EXPECT_FALSE(late.wait_until(std::chrono::steady_clock::time_point::min()));
  busy.reset();
  EXPECT_TRUE(late.wait_for(std::chrono::hours::max()));
  const auto later = pool.submit([] { std::this_thread::sleep_for(2ms); });
  EXPECT_TRUE(later.wait_until(std::chrono::system_clock::time_point::max()));
}

TEST(Future, CancelSkipsATaskThatHasNotStartedAndAllThatFollowsIt) {
  test::error_log errors;
  nf::pool pool{{.workers = 1, .on_error = errors.handler()}};
  std::optional<busy_worker> busy{pool};
  const auto resource = std::make_shared<int>();
  auto queued = pool.submit([resource] { ADD_FAILURE(); });
  auto follower = queued.then([] { ADD_FAILURE(); });
  auto kept = pool.submit([] { return 1; });
  auto skipped = kept.then([](int) { ADD_FAILURE(); });
  EXPECT_TRUE(queued.cancel() && skipped.cancel());
  EXPECT_TRUE(queued.ready() && skipped.ready());
  EXPECT_FALSE(queued.cancel());
  EXPECT_EQ(resource.use_count(), 1);
  pool.submit([] {}).cancel();
  busy.reset();
  EXPECT_THROW(follower.get(), nf::cancelled_error);
  EXPECT_EQ(kept.get(), 1);
  EXPECT_FALSE(kept.cancel());
  EXPECT_THAT(errors.messages(), ElementsAre());
}

TEST(Future, CancelStopsTheTokenOfARunningTaskAndOfNoOther) {
  nf::pool pool{{.workers = 2}};
  test::flag started;
  auto polling = pool.submit([&](const std::stop_token& token) {
    started.set();
    test::wait_until([&] { return token.stop_requested(); });
    return 5;
  });
  started.wait();
  EXPECT_FALSE(polling.cancel());
  EXPECT_EQ(polling.get(), 5);
  EXPECT_FALSE(pool.submit([](const std::stop_token& own) { return own.stop_requested(); }).get());
}

TEST(Future, ThenPassesResultsOnAndRecoverCatchesWhatItSkips) {
  nf::pool pool{{.workers = 2}};
  const auto length = [](std::unique_ptr<std::string> text) { return text->size(); };
  const auto mend = [](const std::exception_ptr& error) -> std::size_t {
    EXPECT_THAT([&] { std::rethrow_exception(error); }, throws_message("lost"));
    return 99;
  };
  auto text = pool.submit([] { return std::make_unique<std::string>("four"); });
  EXPECT_EQ(text.then(length).recover(mend).get(), 4);
  EXPECT_FALSE(text.valid());
  auto failed = pool.submit(fails_with<std::unique_ptr<std::string>>("lost"));
  EXPECT_EQ(failed.then(length).recover(mend).get(), 99);
  auto rethrown = pool.submit(fails_with<void>("lost")).recover([](const auto&) { throw 1; });
  EXPECT_THROW(rethrown.get(), int);
}

struct LongChain : testing::Test {
  static nf::future<int> extend(nf::future<int> last, int links) {
    for (int i = 0; i < links; ++i) last = last.then([](int x) { return x + 1; });
    return last;
  }
  nf::pool pool{{.workers = 1, .stack_size = 1 << 20}};
  std::optional<busy_worker> busy{pool};
  nf::future<int> root = pool.submit([] { return 0; });
};

TEST_F(LongChain, AMillionThensRunOnASmallStack) {
  auto last = extend(std::move(root), 1'000'000);
  busy.reset();
  EXPECT_EQ(last.get(), 1'000'000);
}

TEST_F(LongChain, IsCancelledAndFreedWithoutRecursion) {
  auto last = extend(std::move(root), 300'000);
  EXPECT_EQ(pool.shutdown_now(), 300'001);
  EXPECT_THROW(last.get(), nf::cancelled_error);
}

TEST_F(LongChain, OfJunctionsEndsWithoutRecursion) {
  nf::future<void> last = root.then([](int) {});
  for (int i = 0; i < 100'000; ++i) {
    std::vector<nf::future<void>> one;
    one.push_back(std::move(last));
    last = nf::when_all(std::move(one));
  }
  EXPECT_FALSE(last.ready());
  busy.reset();
  last.get();
}

TEST_F(LongChain, RunsWithoutRecursionInAPoolWithNoWorkers) {
  nf::pool none{{.workers = 0}};
  auto both = nf::when_all(none.submit([] {}), std::move(root));
  auto last = extend(both.then([](const auto&) { return 0; }), 100'000);
  busy.reset();
  EXPECT_EQ(last.get(), 100'000);
}

long fib_by_futures(nf::pool& pool, int n) {
  if (n < 2) return n;
  auto left = pool.submit([&pool, n] { return fib_by_futures(pool, n - 1); });
  const long right = fib_by_futures(pool, n - 2);
  return left.get() + right;
}

TEST(Waiting, ATaskRunsTheAwaitedOneItselfIfThatHasNotStarted) {
  nf::pool pool{{.workers = 1}};
  EXPECT_EQ(pool.submit([&] { return fib_by_futures(pool, 18); }).get(), 2584);
  EXPECT_EQ(pool.stats().spare_threads, 0);
}

TEST(Waiting, DoesNotDeadlockOnAnyPoolWhateverTheCap) {
  for (const auto& [workers, spares] : {std::pair{0, 0}, {1, 0}, {1, 256}, {3, 0}, {3, 256}}) {
    nf::pool pool{{.workers = workers, .max_spares = spares}};
    const auto indirect = [&] { return pool.submit([] { return 1; }).then(std::negate{}).get(); };
    const auto timed = [&] { return -static_cast<int>(pool.submit([] {}).wait_for(1h)); };
    const auto in_blocking = [&] { return nf::blocking(indirect); };
    const auto in_loop = [&] {
      return nf::parallel_sum(0, 4, [&](int) { return indirect(); }) / 4;
    };
    const std::vector<std::function<int()>> ways{indirect, timed, in_blocking, in_loop};
    for (const auto& way : ways) {
      EXPECT_THAT(pool.invoke_all(std::vector(10, way)), testing::Each(-1));
      EXPECT_EQ(pool.invoke(way), -1);
    }
    EXPECT_EQ(pool.invoke([&] { return fib_by_futures(pool, 12); }), 144);
  }
}

TEST(Waiting, ASeatThatSleepsInAJoinIsFreedIfNothingElseCanRun) {
  nf::pool pool{{.workers = 2, .max_spares = 0}};
  const auto indirect = [&] { return pool.submit([] { return 1; }).then(std::negate{}).get(); };
  EXPECT_EQ(std::get<1>(pool.submit([&] { return test::join_stolen(indirect); }).get()), -1);
}

TEST(Waiting, ATaskMayWaitForItsOwnPoolFromInsideAnother) {
  nf::pool first{{.workers = 1}};
  nf::pool second{{.workers = 1}};
  const auto via_second = [&] {
    return second.invoke([&] { return first.submit([] { return 4; }).get(); });
  };
  EXPECT_EQ(first.submit(via_second).get(), 4);
  EXPECT_EQ(first.invoke(via_second), 4);
}

TEST(Waiting, AnyInputOfAJunctionMayBeInThePoolThatTheTaskCameFrom) {
  nf::pool first{{.workers = 1}};
  nf::pool second{{.workers = 1}};
  const auto both = [&] {
    return nf::when_all(second.submit([] { return 1; }), first.submit([] { return 2; })).get();
  };
  EXPECT_EQ(first.invoke([&] { return second.invoke(both); }), std::tuple(1, 2));
}

TEST(Waiting, ATaskCanTimeOutAndCancelOneThatWouldRunForEver) {
  nf::pool pool{{.workers = 2}};
  std::optional<busy_worker> busy{pool};
  const auto impatient = [&] {
    const auto endless = pool.submit([](const std::stop_token& token = {}) {
      test::wait_until([&] { return token.stop_requested(); });
    });
    return !endless.wait_for(10ms) && endless.cancel();
  };
  EXPECT_TRUE(pool.submit(impatient).get());
}

TEST(Waiting, JobsThatEachAwaitTheOneBeforeNeedNoDeepStack) {
  nf::pool pool{{.workers = 1, .stack_size = 1 << 20}};
  const auto chain = [&] {
    auto last = pool.submit([] { return 0; });
    for (int i = 0; i < 50'000; ++i)
      last = pool.submit([before = std::move(last)]() mutable { return before.get() + 1; });
    return last.get();
  };
  EXPECT_EQ(pool.submit(chain).get(), 50'000);
}

TEST(Future, ThenNeverReturnsAReferenceIntoItsArgument) {
  using named = std::pair<std::string, int>;
  nf::pool pool{{.workers = 1}};
  nf::future<std::string> name =
      pool.submit([] { return named{std::string(50, 'x'), 1}; }).then(&named::first);
  EXPECT_EQ(name.get(), std::string(50, 'x'));
}

TEST(WhenAny, ASlowInputDoesNotKeepEarlierCallsAlive) {
  nf::pool pool{{.workers = 2}};
  test::flag go;
  std::vector<nf::future<void>> inputs(1000);
  for (auto& each : inputs) each = pool.submit([&] { go.wait(); });
  inputs.back().cancel();
  const std::size_t before = mallinfo2().uordblks;
  for (int round = 0; round < 500; ++round) inputs = nf::when_any(std::move(inputs)).get().futures;
  EXPECT_LT(mallinfo2().uordblks, before + (1U << 20U));
  go.set();
  pool.wait_idle();
}

TEST(WhenAll, GivesAllResultsOrTheEarliestExceptionOnceAllAreReady) {
  test::error_log errors;
  nf::pool pool{{.workers = 2, .on_error = errors.handler()}};
  int target = 0;
  auto [number, nothing, owned, reference] =
      nf::when_all(pool.submit([] { return 1; }), pool.submit([] {}),
                   pool.submit([] { return std::make_unique<int>(2); }),
                   pool.submit([&]() -> int& { return target; }))
          .get();
  EXPECT_EQ(std::tuple(number, *owned, &reference), std::tuple(1, 2, &target));
  EXPECT_EQ(nf::when_all(std::vector<nf::future<int>>{})
                .then([](const auto& none) { return none.size(); })
                .get(),
            0);

  test::flag go;
  std::vector<nf::future<int>> parts;
  parts.push_back(pool.submit([&] { return go.wait(), 0; }));
  parts.push_back(pool.submit(fails_with("first")));
  parts.push_back(pool.submit(fails_with("second")));
  auto all = nf::when_all(std::move(parts));
  EXPECT_FALSE(all.wait_for(2ms));
  go.set();
  EXPECT_THAT([&] { all.get(); }, throws_message("first"));
  pool.wait_idle();
  EXPECT_THAT(errors.messages(), ElementsAre("second"));
}

TEST(WhenAny, NamesTheFirstToBeReadyAndHandsBackThemAll) {
  nf::pool pool{{.workers = 2}};
  test::flag go;
  auto [index, futures] =
      nf::when_any(pool.submit([&] { return go.wait(), std::string{"slow"}; }), pool.submit([] {
        return std::string{"fast"};
      })).get();
  EXPECT_EQ(futures.at(index).get(), "fast");
  go.set();
  EXPECT_EQ(futures.at(0).get(), "slow");
  EXPECT_THAT([] { static_cast<void>(nf::when_any(std::vector<nf::future<int>>{})); },
              test::is_rejected_with("at least one"));
}

TEST(WhenAll, CancellingItLeavesItsInputsToRun) {
  nf::pool pool{{.workers = 1}};
  std::optional<busy_worker> busy{pool};
  test::flag ran;
  auto all = nf::when_all(pool.submit([&] { ran.set(); }));
  EXPECT_TRUE(all.cancel());
  EXPECT_THROW(all.get(), nf::cancelled_error);
  busy.reset();
  ran.wait();
}

TEST(WhenAll, DoesNotKeepAnIdlePoolFromBeingDestroyed) {
  nf::pool slow{{.workers = 1}};
  nf::pool last{{.workers = 1}};
  test::flag go;
  auto all = [&] {
    nf::pool brief{{.workers = 1}};
    auto both = nf::when_all(brief.submit([] {}), slow.submit([&] { go.wait(); }));
    return nf::when_all(last.submit([] { return 1; }), std::move(both));
  }();
  go.set();
  EXPECT_EQ(std::get<0>(all.get()), 1);
}

TEST(Future, OutlivesItsPoolAndKeepsItsResultWhenAContinuationIsRefused) {
  auto text = nf::pool{{.workers = 1}}.submit([] { return std::string{"kept"}; });
  const nf::pool reuses_the_lanes{{.workers = 1}};
  EXPECT_THROW(text.then([](const std::string&) {}), nf::rejected_error);
  EXPECT_FALSE(text.cancel());
  EXPECT_EQ(text.get(), "kept");
}

}  // namespace
