#include <limits>
#include <mutex>
#include <set>

#include "support.hpp"

namespace {

using testing::Each;
using testing::ElementsAre;

struct Loop : test::in_pools {};
TEST_IN_POOLS(Loop);

template <class First, class Last>
auto indices(First first, Last last) {
  std::mutex lock;
  std::multiset<nf::index_t<First, Last>> seen;
  nf::parallel_for(first, last, [&](auto i) {
    const std::lock_guard guard{lock};
    seen.insert(i);
  });
  return seen;
}

TEST_P(Loop, RunsEachIndexOnceAtEveryLengthAgainAndAgain) {
  run([] {
    for (const std::size_t n : {1U, 2U, 3U, 5U, 64U, 1000U, 65'536U, 300'001U}) {
      std::vector<int> counts(n);
      const int steps = n < 2000 ? 500 : 5;
      for (int step = 0; step < steps; ++step) {
        nf::parallel_for(0, n, [&](auto i) { ++counts[static_cast<std::size_t>(i)]; });
      }
      EXPECT_THAT(counts, Each(steps));
    }
  });
}

TEST_P(Loop, EmptyAndReversedRangesDoNothing) {
  run([] {
    EXPECT_THAT(indices(3, 3), ElementsAre());
    EXPECT_THAT(indices(3U, 2U), ElementsAre());
    EXPECT_THAT(indices(std::size_t{0}, -1), ElementsAre());
    EXPECT_THAT(indices(UINT64_MAX, 0), ElementsAre());
    nf::parallel_for(nf::box{{0, 4}, {2, 1}}, [](auto, auto) { ADD_FAILURE(); });
  });
}

TEST_P(Loop, NegativeBoundsAndTheTypesLimitsAreRight) {
  run([] {
    EXPECT_THAT(indices(-2, std::size_t{1}), ElementsAre(-2, -1, 0));
    EXPECT_THAT(indices(INT_MAX - 2, INT_MAX), ElementsAre(INT_MAX - 2, INT_MAX - 1));
    EXPECT_THAT(indices(INT64_MIN, INT64_MIN + 2), ElementsAre(INT64_MIN, INT64_MIN + 1));
    EXPECT_THAT(indices(UINT64_MAX - 2, UINT64_MAX), ElementsAre(UINT64_MAX - 2, UINT64_MAX - 1));
    EXPECT_EQ(indices(std::int8_t{-128}, std::int8_t{127}).size(), 255);
    EXPECT_THAT([] { indices(-1, UINT64_MAX); }, test::is_rejected_with("bounds"));
  });
}

TEST_P(Loop, ChunksTileARangePast32Bits) {
  run([] {
    constexpr std::int64_t reach = std::int64_t{5} << 30U;
    std::mutex lock;
    std::map<std::int64_t, std::int64_t> chunks;
    nf::parallel_for_chunks(-reach, reach, [&](auto part) {
      const std::lock_guard guard{lock};
      chunks[part.first] += part.last - part.first;
    });
    std::int64_t next = -reach;
    for (const auto& [first, size] : chunks) {
      ASSERT_EQ(first, next);
      next += size;
    }
    EXPECT_EQ(next, reach);
  });
}

TEST_P(Loop, AGrainFixesTheChunks) {
  run([] {
    std::array<std::vector<int>, 3> chunks;
    const auto note = [&](auto part) {
      for (const int i : part) chunks.at(static_cast<std::size_t>(part.first / 3)).push_back(i);
    };
    nf::parallel_for_chunks(1, 8, note, nf::grain{3});
    EXPECT_THAT(chunks, ElementsAre(ElementsAre(1, 2, 3), ElementsAre(4, 5, 6), ElementsAre(7)));
  });
}

TEST_P(Loop, BoxesRunEachPointOnce) {
  run([] {
    for (const long width : {1, 7, 3000}) {
      nf::array<int> counts(static_cast<std::size_t>(15 * width));
      nf::parallel_for(nf::box{{-2, 1}, {5, 10}, {1, width + 1}}, [&](auto i, auto j, auto k) {
        ++counts[((((i + 2) * 5) + j - 5) * width) + k - 1];
      });
      nf::parallel_for(nf::box{{0, 15U}, {0, width}},
                       [&](auto j, auto k) { ++counts[(j * width) + k]; });
      EXPECT_EQ(std::ranges::count(counts, 2), 15 * width);
    }
    EXPECT_THAT([] { return nf::box({0, INT64_MAX}, {0, 3}).size(); },
                test::is_rejected_with("box"));
  });
}

TEST_P(Loop, BoxesKeepTheirRowsLong) {
  run([] {
    std::atomic<int> rows{0};
    nf::parallel_for_chunks(
        nf::box{{0, 100}, {0, 100}, {0, 50}}, [&](auto, auto, auto) { ++rows; }, nf::grain{1000});
    EXPECT_EQ(rows, 100 * 100);
  });
}

TEST_P(Loop, NestsInLoopsAndJoinsAndUnderALock) {
  run([] {
    std::mutex lock;
    std::atomic<int> runs{0};
    const auto inner = [&] { nf::parallel_for(0, 50, [&](int) { ++runs; }); };
    nf::parallel_for(0, 40, [&](int) {
      nf::join(inner, inner);
      const std::lock_guard guard{lock};
      inner();
    });
    EXPECT_EQ(runs, 40 * 150);
  });
}

TEST_P(Loop, AnExceptionArrivesAfterStartedIterationsEndAndSkipsTheRest) {
  const auto fail = [] {
    std::atomic<int> running{0};
    const auto body = [&](std::int64_t i) {
      ++running;
      static_cast<void>(std::chrono::steady_clock::now());
      --running;
      if (i == 0) throw std::domain_error{"no"};
    };
    EXPECT_THROW(nf::parallel_for(0, 1L << 33U, body), std::domain_error);
    EXPECT_EQ(running, 0);
    EXPECT_EQ(nf::parallel_sum(0, 100, [](int i) { return i; }), 4950);
  };
  run(fail);
  run([&] { nf::join(fail, [] {}); });
}

TEST(LoopHistory, ALoopThatFailedIsNotTakenForCheap) {
  nf::pool pool{{.workers = 2}};
  const auto fail = [](nf::index_range<long> part) {
    EXPECT_EQ(part.size(), 1);  // As for a loop that has never run.
    throw std::domain_error{"no"};
  };
  for (int run = 0; run < 3; ++run) {
    EXPECT_THROW(pool.invoke([&] { nf::parallel_for_chunks(0L, 100'000L, fail); }),
                 std::domain_error);
  }
}

TEST(EachWorker, RunsOnceOnEachWorkersOwnThread) {
  nf::pool pool{{.name = "each", .topology = "pack:2 numa:1 core:3 pu:1"}};
  std::vector<std::string> names(6);
  const auto note = [&] {
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    names.at(static_cast<std::size_t>(nf::this_worker::index())) += name.data();
    EXPECT_EQ(test::fib(10), 55);
  };
  pool.on_each_worker(note, 1);
  EXPECT_THAT(names, ElementsAre("", "", "", "each-3", "each-4", "each-5"));
  names.assign(6, "");
  pool.on_each_worker(note);
  EXPECT_THAT(names, ElementsAre("each-0", "each-1", "each-2", "each-3", "each-4", "each-5"));
  EXPECT_THAT([&] { pool.on_each_worker(note, 7); }, test::is_rejected_with("node 7"));
}

TEST(EachWorker, PassesOnAnExceptionAndIsRefusedInsideATask) {
  EXPECT_THROW(nf::on_each_worker([] { throw 1; }), int);
  EXPECT_THROW(nf::parallel_for(0, 2, [](int) { nf::on_each_worker([] {}); }), std::logic_error);
}

TEST(EachWorker, GetsItsTurnBetweenOtherThreadsLoops) {
  nf::pool pool{{.workers = 3}};
  const std::jthread looper{[&](const std::stop_token& stop) {
    while (!stop.stop_requested())
      pool.invoke([] { nf::parallel_for(0, 30, [](int) { test::fib(8); }); });
  }};
  std::atomic<int> runs{0};
  for (int round = 0; round < 50; ++round) pool.on_each_worker([&] { ++runs; });
  EXPECT_EQ(runs, 150);
}

}  // namespace
