#include <numafork.h>

#include <cmath>
#include <map>

#include "support.hpp"

namespace {

using testing::HasSubstr;

// These give the C callback for a lambda, which is then passed as the data.

template <class Lambda>
numafork_task* as_task(Lambda& /*unused*/) {
  return [](void* lambda) { (*static_cast<Lambda*>(lambda))(); };
}

template <class Lambda>
numafork_body* as_body(Lambda& /*unused*/) {
  return [](int64_t first, int64_t last, void* lambda) {
    (*static_cast<Lambda*>(lambda))(first, last);
  };
}

/// For a lambda that gives one index's term.
template <class Lambda>
numafork_terms* as_terms(Lambda& /*unused*/) {
  return [](int64_t first, int64_t last, double* terms, void* lambda) {
    for (int64_t i = first; i < last; ++i) *terms++ = (*static_cast<Lambda*>(lambda))(i);
  };
}

void for_points(const numafork_box& box, const auto& use) {
  const auto bound = [&](const auto& ends, int side, int64_t absent) {
    return side < box.dimensions ? ends[side] : absent;
  };
  for (int64_t i = box.first[0]; i < box.last[0]; ++i) {
    for (int64_t j = bound(box.first, 1, 0); j < bound(box.last, 1, 1); ++j) {
      for (int64_t k = bound(box.first, 2, 0); k < bound(box.last, 2, 1); ++k) use(i, j, k);
    }
  }
}

double wave(int64_t i) { return std::sin(static_cast<double>(i)) * 1e3; }

double box_term(int64_t i, int64_t j, int64_t k) {
  return std::round(wave((i * 977) + (j * 31) + k));
}

constexpr std::array<numafork_box, 7> boxes{{{1, {-3}, {5000}},
                                             {2, {2, -1}, {60, 70}},
                                             {2, {0, 0}, {900, 1}},
                                             {3, {1, 1, 1}, {20, 7, 33}},
                                             {3, {-5, 0, 4}, {300, 2, 6}},
                                             {3, {0, 0, 0}, {1, 1, 1}},
                                             {3, {0, 5, 0}, {9, 2, 9}}}};

using C = test::in_pools;

TEST_P(C, ALoopCoversItsRangeOnce) {
  run([] {
    for (const int64_t count : {-4, 0, 1, 2, 1000, 100'000}) {
      std::vector<int> runs(static_cast<std::size_t>(std::max<int64_t>(count, 0)));
      auto body = [&](int64_t first, int64_t last) {
        while (first < last) ++runs.at(static_cast<std::size_t>(first++ + 7));
      };
      ASSERT_EQ(numafork_parallel_for(-7, count - 7, as_body(body), &body), NUMAFORK_OK);
      EXPECT_THAT(runs, testing::Each(1));
    }
  });
}

TEST_P(C, ALoopCoversItsBoxOnce) {
  run([] {
    for (const numafork_box& box : boxes) {
      std::map<std::array<int64_t, 3>, std::atomic<int>> runs;
      for_points(box, [&](auto... at) { runs[{at...}] = 0; });
      const auto body = [](const numafork_box* part, void* data) {
        for_points(*part, [&](auto... at) { ++static_cast<decltype(runs)*>(data)->at({at...}); });
      };
      ASSERT_EQ(numafork_parallel_for_box(&box, body, &runs), NUMAFORK_OK);
      for (const auto& [point, count] : runs) ASSERT_EQ(count, 1);
    }
  });
}

TEST_P(C, ReductionsOverBoxesMatchSerialOnes) {
  const auto body = [](const numafork_box* part, double* terms, void* width) {
    for_points(*part, [&](auto... at) {
      for (int sum = 1; sum <= *static_cast<int*>(width); ++sum) *terms++ = sum * box_term(at...);
    });
  };
  run([&] {
    for (const numafork_box& box : boxes) {
      double expected = 0;
      double least = HUGE_VAL;
      std::array<int64_t, 3> at{box.first[0] - 1, box.first[1] - 1, box.first[2] - 1};
      for_points(box, [&](auto... point) {
        expected += box_term(point...);
        if (box_term(point...) < least) least = box_term(point...), at = {point...};
      });
      int width = 1;
      std::array<double, 32> sums{};
      numafork_exact_sum exact{};
      std::array<int64_t, 3> where{};
      ASSERT_EQ(numafork_parallel_min_box(&box, body, &width, sums.data(), where.data()), 0);
      EXPECT_EQ(sums[0], least);
      EXPECT_TRUE(std::equal(at.begin(), at.begin() + box.dimensions, where.begin()));
      ASSERT_EQ(numafork_parallel_sum_box(&box, body, &width, sums.data()), 0);
      ASSERT_EQ(numafork_parallel_exact_sum_box(&box, body, &width, &exact), 0);
      EXPECT_EQ(sums[0], expected);
      EXPECT_EQ(numafork_exact_sum_value(&exact), expected);
      for (const int count : {1, 3, 4, 32}) {
        ASSERT_EQ(numafork_parallel_sums_box(&box, body, &(width = count), count, sums.data()), 0);
        for (int sum = 0; sum < count; ++sum)
          EXPECT_EQ(sums.at(static_cast<std::size_t>(sum)), (sum + 1) * expected);
      }
    }
  });
}

TEST_P(C, ASumsBitsDoNotDependOnThePoolEvenIfATermDependsOnItsPart) {
  const auto sum_of = [](int64_t count) {
    const auto body = [](int64_t first, int64_t last, double* terms, void* /*data*/) {
      for (int64_t i = first; i < last; ++i) *terms++ = wave(i + (first * last));
    };
    double sum = 0;
    numafork_exact_sum exact;
    EXPECT_EQ(numafork_parallel_sum(0, count, body, nullptr, &sum), NUMAFORK_OK);
    EXPECT_EQ(numafork_parallel_exact_sum(0, count, body, nullptr, &exact), NUMAFORK_OK);
    return std::pair{sum, numafork_exact_sum_value(&exact)};
  };
  for (const int64_t count : {3, 1000, 300'001}) {
    const auto alone = nf::pool{{.workers = 1}}.invoke([&] { return sum_of(count); });
    run([&] { EXPECT_EQ(sum_of(count), alone); });
  }
}

TEST_P(C, TheFirstExtremeIsFoundAndNanIsPassedOver) {
  run([] {
    auto term = [](int64_t i) { return i % 7 == 0 ? NAN : static_cast<double>(i % 1000); };
    double value = 0;
    int64_t where = 0;
    ASSERT_EQ(numafork_parallel_max(0, 9000, as_terms(term), &term, &value, &where), NUMAFORK_OK);
    EXPECT_EQ(std::pair(value, where), std::pair(999.0, 999L));
    ASSERT_EQ(numafork_parallel_min(0, 9000, as_terms(term), &term, &value, &where), NUMAFORK_OK);
    EXPECT_EQ(std::pair(value, where), std::pair(0.0, 1000L));
    ASSERT_EQ(numafork_parallel_max(7, 8, as_terms(term), &term, &value, nullptr), NUMAFORK_OK);
    EXPECT_TRUE(std::isnan(value));
  });
}

TEST_P(C, AFailureInANestedCallReachesTheCallerWithItsMessage) {
  run([] {
    auto inner = [](int64_t first, int64_t last) {
      if (first <= 500 && 500 < last) numafork_fail("negative density");
    };
    auto outer = [&] {
      if (numafork_parallel_for(0, 1000, as_body(inner), &inner) != 0)
        numafork_fail(numafork_message());
      EXPECT_EQ(numafork_parallel_for(0, 100, as_body(inner), &inner), NUMAFORK_OK);
    };
    auto thrower = [] { throw 1; };
    auto idle = [] {};
    EXPECT_EQ(numafork_join(as_task(idle), &idle, as_task(outer), &outer), NUMAFORK_TASK_FAILED);
    EXPECT_STREQ(numafork_message(), "negative density");
    EXPECT_EQ(numafork_join(as_task(thrower), &thrower, as_task(idle), &idle),
              NUMAFORK_TASK_FAILED);
    numafork_fail("outside any task");
    EXPECT_EQ(numafork_join(as_task(idle), &idle, as_task(idle), &idle), NUMAFORK_OK);
  });
}

TEST_P(C, AGroupRunsCancelsAndJoinsAsItIsDestroyed) {
  run([] {
    numafork_group* group = nullptr;
    ASSERT_EQ(numafork_group_create(&group), NUMAFORK_OK);
    std::atomic<int> runs{0};
    auto count = [&] { ++runs; };
    auto fail = [] { numafork_fail("late"); };
    for (int i = 0; i < 100; ++i) numafork_group_fork(group, as_task(count), &count);
    EXPECT_EQ(numafork_group_join(group), NUMAFORK_OK);
    numafork_group_cancel(group);
    EXPECT_TRUE(numafork_group_is_cancelled(group));
    numafork_group_fork(group, as_task(count), &count);
    EXPECT_EQ(numafork_group_join(group), NUMAFORK_CANCELLED);
    EXPECT_EQ(runs, 100);
    numafork_group_fork(group, as_task(fail), &fail);
    EXPECT_EQ(numafork_group_destroy(group), NUMAFORK_TASK_FAILED);
  });
}

TEST_IN_POOLS(C);

TEST(CPool, TakesItsOptionsAndRunsTasks) {
  numafork_pool_options options{};
  options.workers = 3;
  options.name = "from-c";
  numafork_pool* pool = nullptr;
  ASSERT_EQ(numafork_pool_create(&options, &pool), NUMAFORK_OK);
  int size = 0;
  EXPECT_EQ(numafork_pool_size(pool, &size), NUMAFORK_OK);
  EXPECT_EQ(size, 3);
  EXPECT_EQ(test::thread_fields("from-c", "Name").size(), 3);
  int index = -1;
  auto task = [&] { index = numafork_worker_index(); };
  EXPECT_EQ(numafork_pool_invoke(pool, as_task(task), &task), NUMAFORK_OK);
  EXPECT_GE(index, 0);
  numafork_pool_destroy(pool);
}

TEST(CErrors, AreStatusCodesWithTheirCause) {
  const auto expect = [](numafork_status status, numafork_status wanted, const char* cause) {
    EXPECT_EQ(status, wanted) << cause;
    EXPECT_THAT(numafork_message(), HasSubstr(cause));
  };
  numafork_pool_options options{};
  options.workers = -2;
  numafork_pool* pool = nullptr;
  void* memory = nullptr;
  double sum = 0;
  int size = 0;
  auto term = [](int64_t i) { return wave(i); };
  const numafork_box flat{0, {}, {}};
  expect(numafork_pool_create(&options, &pool), NUMAFORK_INVALID_ARGUMENT, "workers is \"-2\"");
  expect(numafork_parallel_for(0, 1, nullptr, nullptr), NUMAFORK_INVALID_ARGUMENT, "`body`");
  expect(numafork_parallel_for_box(&flat, nullptr, nullptr), NUMAFORK_INVALID_ARGUMENT,
         "dimensions");
  expect(numafork_parallel_sums(0, 1, as_terms(term), &term, 33, &sum), NUMAFORK_INVALID_ARGUMENT,
         "33 sums");
  expect(numafork_allocate(SIZE_MAX / 2, 8, nullptr, &memory), NUMAFORK_NO_MEMORY, "memory");
  ASSERT_EQ(numafork_pool_size(nullptr, &size), NUMAFORK_OK);
  expect(numafork_configure_common_pool(nullptr), NUMAFORK_MISUSE, "has started");
}

TEST(CExactSum, AddsAndMergesWithNoRounding) {
  const std::array terms{1e300, 0.1, -1e300};
  numafork_exact_sum sum{};
  numafork_exact_sum_add(&sum, terms.data(), terms.size());
  numafork_exact_sum_merge(&sum, &sum);
  EXPECT_EQ(numafork_exact_sum_value(&sum), 0.2);
}

TEST(CMemory, IsAlignedWritableAndKeptWhenPlaced) {
  const numafork_placement turns{NUMAFORK_INTERLEAVED, 0, {}, {}};
  for (const numafork_placement* where :
       {static_cast<const numafork_placement*>(nullptr), &turns}) {
    for (const std::size_t count : {0UL, 1UL, 8183UL, 8184UL, 8192UL, 1UL << 19U}) {
      void* memory = nullptr;
      ASSERT_EQ(numafork_allocate(count, sizeof(double), where, &memory), NUMAFORK_OK);
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(memory) % 64, 0);
      const std::span values{static_cast<double*>(memory), count};
      std::ranges::fill(values, 2);
      EXPECT_EQ(numafork_place(memory, count, sizeof(double), nullptr, nullptr), NUMAFORK_OK);
      EXPECT_EQ(std::ranges::count(values, 2), count);
      numafork_free(memory);
    }
  }
  const numafork_placement grid{NUMAFORK_LIKE_LOOPS, 0, {2, {1, 1}, {9, 9}}, {2, {0, 0}, {10, 10}}};
  void* memory = nullptr;
  EXPECT_EQ(numafork_allocate(99, 8, &grid, &memory), NUMAFORK_INVALID_ARGUMENT);
  EXPECT_THAT(numafork_message(), HasSubstr("100 points"));
}

}  // namespace
