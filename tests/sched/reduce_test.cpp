#include <bit>
#include <cmath>
#include <memory>
#include <random>

#include "support.hpp"

namespace {

struct Reduce : test::in_pools {};
TEST_IN_POOLS(Reduce);

TEST_P(Reduce, KeepsTheOrderOfACombineThatDoesNotCommute) {
  run([] {
    const auto digits = [](int i) { return std::to_string(i) + ' '; };
    std::string expected;
    for (int n = 0; n < 5000; expected += digits(n++)) {
      if (n > 140 && n % 251 != 0) continue;
      ASSERT_EQ(nf::parallel_reduce(0, n, std::string{}, digits, std::plus{}), expected);
    }
  });
}

TEST_P(Reduce, FindsTheFirstMinimumWithItsIndex) {
  run([] {
    const auto least = nf::parallel_reduce(
        -500, 100'000, std::pair{INT_MAX, 0},
        [](int i) { return std::pair{std::abs((i % 777) - 300), i}; },
        [](auto a, auto b) { return b.first < a.first ? b : a; });
    EXPECT_EQ(least, std::pair(0, 300));
  });
}

TEST_P(Reduce, BuildsAMoveOnlyHistogramFromChunks) {
  using histogram = std::unique_ptr<std::array<int, 10>>;
  run([] {
    const histogram total = nf::parallel_reduce_chunks(
        0, 100'000, histogram{},
        [](auto part) {
          auto counts = std::make_unique<std::array<int, 10>>();
          for (const int i : part) ++counts->at(static_cast<std::size_t>(i % 10));
          return counts;
        },
        [](histogram a, histogram b) {
          std::ranges::transform(*a, *b, a->begin(), std::plus{});
          return a;
        });
    EXPECT_THAT(*total, testing::Each(10'000));
  });
}

TEST_P(Reduce, AnEmptyRangeGivesTheIdentityAndAnIntegerOneLosesNoFractions) {
  run([] {
    const auto half = [](int) { return 0.5; };
    EXPECT_EQ(nf::parallel_reduce(5, 2, 1, half, std::multiplies{}), 1);
    EXPECT_EQ(nf::parallel_reduce(0, 3, 0, half, std::plus{}), 1.5);
    EXPECT_EQ(nf::parallel_sum(2, 2, half), 0);
  });
}

TEST_P(Reduce, SumsAreRightAtEveryLengthAndAtTheTypesLimits) {
  run([] {
    for (long n = 0; n < 3'000'000; n += 1 + (n / 9)) {
      ASSERT_EQ(nf::parallel_sum(0, n, [](long i) { return static_cast<double>(i); }),
                n * (n - 1) / 2);
    }
    EXPECT_EQ(nf::parallel_sum(INT_MAX - 5000, INT_MAX, [](int) { return 1.0F; }), 5000);
    EXPECT_EQ(nf::parallel_sum_chunks(INT64_MIN, INT64_MAX, [](auto part) { return part.size(); }),
              UINT64_MAX);
  });
}

TEST_P(Reduce, BoxesAreReducedInRowOrder) {
  run([] {
    const auto name = [](auto i, auto j) { return std::to_string((10 * i) + j) + ' '; };
    EXPECT_EQ(nf::parallel_reduce(nf::box{{1, 3}, {4, 7}}, std::string{}, name, std::plus{},
                                  nf::grain{4}),
              "14 15 16 24 25 26 ");
    const nf::box cube{{0, 30}, {0, 40}, {0, 50}};
    EXPECT_EQ(nf::parallel_sum(cube, [](auto i, auto j,
                                        auto k) { return 1.0 * static_cast<double>(i * j * k); }),
              435.0 * 780 * 1225);
    EXPECT_EQ(nf::parallel_sum_chunks(cube, [](auto, auto, auto row) { return row.size(); }),
              60'000);
  });
}

TEST_P(Reduce, AnExceptionLeaksNoPartialResult) {
  const auto token = std::make_shared<int>();
  run([&] {
    const auto map = [&](int i) { return i == 9000 ? throw 1 : token; };
    const auto first = [](const auto& a, const auto& /*b*/) { return a; };
    EXPECT_THROW(static_cast<void>(nf::parallel_reduce(0, 10'000, token, map, first)), int);
  });
  EXPECT_EQ(token.use_count(), 1);
}

TEST(SameBits, ForAnyWorkersAndStealsNestedOrNot) {
  std::mt19937 random{1};
  std::vector<double> terms(200'003);
  for (double& term : terms)
    term = std::ldexp(static_cast<double>(random()) - 0x1p31, static_cast<int>(random() % 40));

  const auto all_bits = [&] {
    std::vector<std::uint64_t> bits;
    const auto add = [&](double value) { bits.push_back(std::bit_cast<std::uint64_t>(value)); };
    const auto square = [x = terms.data()](auto i) { return x[i] * x[i + 1] * 0.1; };
    for (const int n : {7, 63, 100, 1000, 4097, 200'000}) {
      add(nf::parallel_sum(0, n, square));
      add(nf::parallel_reduce(0, n, 0.0, square, [](double a, double b) { return (a * 0.9) + b; }));
      add(nf::parallel_sum(nf::box{{0, 7}, {0, n / 7}},
                           [&](auto j, auto i) { return square(j * i); }));
      std::vector<double> totals(static_cast<std::size_t>(n));
      nf::parallel_inclusive_scan(std::span{terms}.first(totals.size()), totals.begin());
      add(totals.back());
    }
    return bits;
  };
  const auto expected = nf::pool{{.workers = 1}}.invoke(all_bits);
  for (const int workers : {2, 3, 7, 16}) {
    nf::pool pool{{.workers = workers}};
    for (int round = 0; round < 3; ++round) {
      EXPECT_EQ(pool.invoke(all_bits), expected);
      EXPECT_EQ(pool.invoke([&] { return nf::join(all_bits, all_bits); }),
                std::tuple(expected, expected));
    }
  }
}

TEST(Order, FloatingPointValuesAreEachCombinedOnceAndInOrder) {
  // A run of indices is kept as its first times 1e6, plus its end. A gap or a swap spoils it.
  const auto run = [](int i) { return (i * 1e6) + i + 1; };
  const auto extend = [](double a, double b) {
    const auto [left, right] = std::pair{std::lround(a), std::lround(b)};
    if (left % 1'000'000 != right / 1'000'000) return -1.0;
    return static_cast<double>(left - (left % 1'000'000) + (right % 1'000'000));
  };
  for (const int length : {1, 2, 65, 258, 515, 1029, 70'003}) {
    EXPECT_EQ(nf::parallel_reduce(0, length, 0.0, run, extend), length);
  }
}

}  // namespace
