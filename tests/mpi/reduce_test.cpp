#include <bit>
#include <cmath>
#include <complex>
#include <random>

#include "support.hpp"

namespace {

using test::world;

/// A term whose low bits depend on whether it is fused into the sum.
double term(long i) {
  return std::sqrt(static_cast<double>(i * i % 1009)) * (1.0 / static_cast<double>(3 + (i & 127)));
}

TEST(SameBits, AsParallelReduceForAnyLengthSplitAndSteals) {
  std::mt19937 random{1};
  for (const long length : {0, 1, 2, 63, 64, 65, 129, 1000, 4097, 70'001, 17'000'001}) {
    const long slow = length / 3;  // Its rank is robbed of the rest.
    const auto map = [slow](long i) {
      if (i == slow) std::this_thread::sleep_for(std::chrono::milliseconds{5});
      return term(i);
    };
    std::vector<double> costs(length < 100'000 ? static_cast<std::size_t>(length) : 0);
    for (double& cost : costs) cost = static_cast<double>(random() % 100);
    const double alone = nf::parallel_reduce(-7, length - 7, 0.0, map, std::plus{});
    const double across = world().reduce(-7, length - 7, 0.0, map, std::plus{}, {.costs = costs});
    EXPECT_EQ(std::bit_cast<std::uint64_t>(across), std::bit_cast<std::uint64_t>(alone)) << length;
  }
}

TEST(SameBits, WhenCombineCouldBeFusedOrConvertsItsArguments) {
  const auto turn = [](int i) { return std::complex{1 - (term(i) / 1000), term(i + 1) / 100}; };
  const auto narrow = [](auto a, auto b) {
    return static_cast<float>(static_cast<double>(a) + static_cast<double>(b));
  };
  const auto third = [](int i) { return term(i) / 3; };
  const auto step = [](int i) { return (term(i + 1) * term(i + 3)) - (term(i) * term(i + 2)); };
  for (const int length : {100, 1000, 10'007}) {
    const std::plus add;
    EXPECT_EQ(world().reduce(0, length, 0.0, step, add),
              nf::parallel_reduce(0, length, 0.0, step, add));
    const std::complex one{1.0, 0.0};
    EXPECT_EQ(world().reduce(0, length, one, turn, std::multiplies{}),
              nf::parallel_reduce(0, length, one, turn, std::multiplies{}));
    EXPECT_EQ(world().reduce(0, length, 0.F, third, narrow),
              nf::parallel_reduce(0, length, 0.F, third, narrow));
  }
}

TEST(SameBits, TheTreeIsTheSameNodeForNode) {
  const auto name = [](int i) { return std::to_string(i); };
  const auto bracket = [](const std::string& a, const std::string& b) {
    return '(' + a + ' ' + b + ')';
  };
  for (const int length : {1, 3, 7, 100, 191, 777, 5000}) {
    EXPECT_EQ(world().reduce(0, length, std::string{}, name, bracket),
              nf::parallel_reduce(0, length, std::string{}, name, bracket));
  }
}

TEST(SameBits, AnExactSumForAnyDivisionOfTheTerms) {
  nf::exact_sum whole;
  nf::exact_sum own;
  for (int i = 0; i < 1000; ++i) {
    const double value = std::ldexp(term(i), (i * 37 % 600) - 300) * (i % 2 == 0 ? 1 : -1);
    whole += value;
    if (i * i % world().size() == world().rank()) own += value;
  }
  EXPECT_EQ(world().all_reduce(own).value(), whole.value());
}

}  // namespace
