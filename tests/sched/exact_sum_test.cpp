#include <mpfr.h>

#include <bit>
#include <cfloat>
#include <cmath>
#include <random>

#include "support.hpp"

namespace {

std::uint64_t bits(double value) { return std::bit_cast<std::uint64_t>(value); }

nf::exact_sum sum_of(const std::vector<double>& terms) {
  nf::exact_sum sum;
  for (const double term : terms) sum += term;
  return sum;
}

double mpfr_sum_of(const std::vector<double>& terms) {
  mpfr_t total;
  mpfr_init2(total, 2200);  // Holds any sum of these exactly.
  mpfr_set_d(total, terms[0], MPFR_RNDN);
  for (std::size_t i = 1; i < terms.size(); ++i) mpfr_add_d(total, total, terms[i], MPFR_RNDN);
  const double rounded = mpfr_get_d(total, MPFR_RNDN);
  mpfr_clear(total);
  return rounded;
}

TEST(ExactSum, MatchesMpfrInAnyOrderAndGrouping) {
  for (unsigned seed = 0; seed < 5000; ++seed) {
    std::mt19937_64 random{seed};
    // Few bits in a narrow band make ties and cancellation common; the ends reach subnormals and
    // overflow.
    const std::uint64_t width = 1 + (random() % (seed % 3 == 0 ? 2047 : 70));
    const std::array<std::uint64_t, 3> bands{0, 2047 - width, random() % (2048 - width)};
    const std::uint64_t lowest = bands.at(random() % 3);
    const std::uint64_t fraction = seed % 2 == 0 ? 0xfffffffffffff : 0xc000000000001;
    std::vector<double> terms(1 + (random() % 20));
    for (double& term : terms) {
      term = std::bit_cast<double>((random() << 63U) | ((lowest + (random() % width)) << 52U) |
                                   (random() & fraction));
    }
    for (std::size_t i = random() % terms.size(); i > 0 && seed % 5 == 0; --i)
      terms.push_back(-terms[i]);
    const std::uint64_t expected = bits(mpfr_sum_of(terms));
    ASSERT_EQ(bits(sum_of(terms).value()), expected) << "seed " << seed;

    std::ranges::shuffle(terms, random);
    const auto middle = terms.begin() + (std::ssize(terms) / 2);
    ASSERT_EQ(bits((sum_of({terms.begin(), middle}) + sum_of({middle, terms.end()})).value()),
              expected);
  }
}

TEST(ExactSum, FollowsTheRulesForInfinitiesNanAndZeros) {
  EXPECT_EQ(sum_of({1, HUGE_VAL, -DBL_MAX}).value(), HUGE_VAL);
  EXPECT_EQ((sum_of({1}) + sum_of({-HUGE_VAL})).value(), -HUGE_VAL);
  EXPECT_TRUE(std::isnan(sum_of({HUGE_VAL, -HUGE_VAL}).value()));
  EXPECT_TRUE(std::isnan(sum_of({1, std::nan("")}).value()));
  EXPECT_EQ(sum_of({DBL_MAX, DBL_MAX, -DBL_MAX}).value(), DBL_MAX);
  EXPECT_EQ(bits(sum_of({}).value()), bits(0.0));
  EXPECT_EQ(bits(sum_of({-0.0, -0.0}).value()), bits(-0.0));
  EXPECT_EQ(bits(sum_of({-0.0, 1, -1}).value()), bits(0.0));
}

TEST(ExactSum, CarriesAsIfFromFarMoreTermsThanATestCanAdd) {
  nf::exact_sum sum = sum_of({0.1, -3e-9, DBL_MAX, -DBL_MAX});
  const double once = sum.value();
  for (int doublings = 1; doublings <= 68; ++doublings) {
    sum += sum;
    ASSERT_EQ(sum.value(), std::ldexp(once, doublings));
  }
}

TEST(ExactSum, ALoopGivesTheSameAsOneThread) {
  const std::vector<double> cycle{1e100, 0.25, -1e100, 1e-3};
  const auto term = [&](long i) { return cycle[static_cast<std::size_t>(i % 4)]; };
  nf::exact_sum serial;
  for (long i = 0; i < 100'000; ++i) serial += term(i);
  EXPECT_EQ(nf::parallel_exact_sum(0, 100'000L, term).value(), serial.value());
  EXPECT_NEAR(serial.value(), 25'000 * 0.251, 1e-9);
}

}  // namespace
