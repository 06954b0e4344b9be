#include "scenario.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <thread>

namespace nf = numafork;
using namespace std::chrono_literals;

extern "C" int add_in_fortran(int way, void* family);

namespace soak {

scenario::scenario(std::uint64_t seed, int rank)
    : roll_{seed},
      odds_{roll_.one_of({0U, 0U, 30U, 300U, 3000U}), roll_.one_of({0U, 0U, 1U, 2U, 20U}),
            roll_.one_of({0U, 20U, 400U})} {
  roll_ = dice{roll_() + static_cast<std::uint64_t>(rank)};
  constexpr unsigned hang_limit = 120;  // Seconds. A scenario takes a few at most.
  alarm(hang_limit);
  if (roll_() % 4 == 0) refuse_system_calls();
  if (roll_() % 5 == 0) setenv("NUMAFORK_TRACE", "/dev/null", 1);
  if (roll_() % 5 == 0) setenv("NUMAFORK_PROFILE", "1", 1);
  nf::configure_common_pool(options());
#ifdef NUMAFORK_HAS_FORTRAN
  program.in_fortran = add_in_fortran;
#endif
}

int scenario::run(const std::function<void()>& meanwhile) {
  std::array pools{nf::pool{options()}, nf::pool{options()}};
  program.pools = pools;

  std::atomic<bool> may_start{false};
  std::vector<std::jthread> callers;
  for (int left = roll_.one_of({1, 2, 4}); left > 0; --left) {
    callers.emplace_back([&, seed = roll_()] { may_start.wait(false), call(seed); });
  }
  inject(roll_(), odds_);
  may_start = true;
  may_start.notify_all();
  meanwhile();
  callers.clear();
  program.settle();
  inject(0, {});

  const bool is_spoilt = odds_.no_memory == 0 && odds_.no_thread == 0 && program.faults_met != 0;
  if (is_spoilt) std::cerr << "It ran out of memory or threads.\n";
  if (program.broken_promises != 0) std::cerr << "A result was wrong.\n";
  stderr = std::fopen("/dev/null", "w");  // For the profile. Sanitizers do not use this stream.
  return is_spoilt || program.broken_promises != 0 ? 1 : 0;
}

nf::pool_options scenario::options() {
  return {.workers = roll_.one_of(
              {0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 4, 7, 7, 16, 40, roll_.one_of({100, 256})}),
          .spin = roll_.one_of({0us, 20us, 200us}),
          .stack_size = 2 << 20,
          .topology = roll_.one_of({"", "", "pack:2 numa:2 l3:2 core:4 pu:2"}),
          .max_spares = roll_.one_of({0, 2, 256}),
          .keep_alive = roll_.one_of({100us, 1'000'000us}),
          .on_error = [](const std::exception_ptr& /*unread*/) {}};
}

void scenario::call(std::uint64_t seed) const {
  for (int round = 0; round < 6; ++round, seed = test::next_random(seed)) {
    const int depth = 2 + static_cast<int>(seed % 5);
    program.require(program.outcome(seed, depth) == test::random_program{}.outcome(seed, depth));
  }
}

}  // namespace soak
