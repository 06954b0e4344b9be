#include <deque>
#include <numeric>
#include <random>

#include "support.hpp"

namespace {

struct Algorithm : test::in_pools {
  /// Calls `check` with seeded random inputs of many lengths.
  static void for_inputs(const auto& check) {
    run([&] {
      std::mt19937 random{1};
      for (const std::size_t n : {0U, 1U, 2U, 63U, 65U, 1000U, 4096U, 4097U, 8193U, 70'001U}) {
        SCOPED_TRACE(n);
        std::vector<long> input(n);
        std::ranges::generate(input, [&] { return static_cast<long>(random() % 1000); });
        check(input);
      }
    });
  }
};
TEST_IN_POOLS(Algorithm);

long triple(long x) { return 3 * x; }

/// Associative, but it does not commute.
long last_odd(long a, long b) { return b % 2 == 1 ? b : a; }

TEST_P(Algorithm, ForEachAndTransformMatchTheStandardOnes) {
  for_inputs([](std::vector<long>& input) {
    std::deque<long> expected(input.size());
    std::deque<long> output(input.size());
    std::ranges::transform(input, expected.begin(), triple);
    EXPECT_EQ(nf::parallel_transform(input, output.begin(), triple), output.end());
    EXPECT_EQ(output, expected);
    nf::parallel_for_each(input, [](long& x) { x *= 3; });
    EXPECT_TRUE(std::ranges::equal(input, expected));
  });
}

TEST_P(Algorithm, TransformReduceUsesItsInitialValueOnce) {
  for_inputs([](const std::vector<long>& input) {
    EXPECT_EQ(nf::parallel_transform_reduce(input, 5, std::plus{}, triple),
              std::transform_reduce(input.begin(), input.end(), 5L, std::plus{}, triple));
  });
}

TEST_P(Algorithm, CopyIfKeepsTheOrderAndTestsEachElementOnce) {
  for_inputs([](const std::vector<long>& input) {
    std::vector<long> expected;
    std::ranges::copy_if(input, std::back_inserter(expected), [](long x) { return x < 300; });
    std::vector<long> output(input.size());
    std::atomic<std::size_t> tests{0};
    output.erase(
        nf::parallel_copy_if(input, output.begin(), [&](long x) { return ++tests, x < 300; }),
        output.end());
    EXPECT_EQ(output, expected);
    EXPECT_EQ(tests, input.size());
  });
}

TEST_P(Algorithm, FindIfAndAnyOfMatchTheStandardOnes) {
  for_inputs([](const std::vector<long>& input) {
    for (const long wanted : {0, 500, 999, 1000}) {
      const auto matches = [=](long x) { return x == wanted; };
      EXPECT_EQ(nf::parallel_find_if(input, matches), std::ranges::find_if(input, matches));
      EXPECT_EQ(nf::parallel_any_of(input, matches), std::ranges::any_of(input, matches));
    }
  });
}

TEST_P(Algorithm, SearchesStopEarly) {
  run([] {
    const auto endless = std::views::iota(0L, 1L << 40U);
    EXPECT_EQ(*nf::parallel_find_if(endless, [](long i) { return i >= 5000; }), 5000);
    EXPECT_TRUE(nf::parallel_any_of(endless, [](long i) { return i == 5000; }));
  });
}

TEST_P(Algorithm, AScanOfWholeDoublesMatchesTheStandardOne) {
  for_inputs([](const std::vector<long>& input) {
    std::vector<double> totals(input.begin(), input.end());
    std::vector<double> expected(totals.size());
    std::inclusive_scan(totals.begin(), totals.end(), expected.begin());
    nf::parallel_inclusive_scan(totals, totals.begin());
    EXPECT_EQ(totals, expected);
  });
}

TEST_P(Algorithm, ScansMatchTheStandardOnesAlsoInPlace) {
  for_inputs([](std::vector<long>& input) {
    std::vector<long> expected(input.size());
    std::vector<long> output(input.size());
    std::inclusive_scan(input.begin(), input.end(), expected.begin(), last_odd);
    EXPECT_EQ(nf::parallel_inclusive_scan(input, output.begin(), last_odd), output.end());
    EXPECT_EQ(output, expected);
    std::exclusive_scan(input.begin(), input.end(), expected.begin(), 7L);
    nf::parallel_exclusive_scan(input, input.begin(), 7);
    EXPECT_EQ(input, expected);
  });
}

}  // namespace
