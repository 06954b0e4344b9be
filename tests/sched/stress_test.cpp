#include <array>

#include "random_program.hpp"
#include "support.hpp"

namespace {

void check_programs(nf::pool_options options) {
  test::random_program program;
  options.on_error = [](const std::exception_ptr& /*unread*/) {};
  options.stack_size = 4 << 20;
  std::array<nf::pool, 2> pools{
      nf::pool{options},
      nf::pool{{.workers = 2, .stack_size = options.stack_size, .on_error = options.on_error}}};
  program.pools = pools;
  {
    std::vector<std::jthread> callers;
    for (std::uint64_t caller = 0; caller < 3; ++caller) {
      callers.emplace_back([&, caller] {
        for (std::uint64_t seed = caller; seed < 90; seed += 3) {
          const auto parallel = [&] { return program.outcome(seed, 6); };
          ASSERT_EQ(caller == 0 ? parallel() : pools[0].invoke(parallel),
                    test::random_program{}.outcome(seed, 6))
              << "seed " << seed;
        }
      });
    }
  }
  program.settle();
  EXPECT_EQ(program.faults_met + program.broken_promises, 0);
}

TEST(RandomPrograms, MatchSerialOnOneWorker) { check_programs({.workers = 1}); }

TEST(RandomPrograms, MatchSerialOnEveryCore) { check_programs({}); }

TEST(RandomPrograms, MatchSerialWhenWorkersNeverSpin) {
  check_programs({.workers = 5, .spin = std::chrono::seconds{0}});
}

TEST(RandomPrograms, MatchSerialOnManyCacheGroups) {
  check_programs({.topology = "pack:2 l3:3 core:4 pu:1"});
}

}  // namespace
