// Usage: soak SECONDS FIRST-SEED [LAST-SEED]
// Runs one scenario for each seed, in a process of its own. Past the last seed it starts again, or
// with 0 seconds it stops. A seed fixes the programs, pools and odds of faults, but not the timing.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <random>
#include <thread>

#include "faults.hpp"
#include "random_program.hpp"

namespace nf = numafork;
using namespace std::chrono_literals;

namespace {

constexpr unsigned hang_limit = 120;  // Seconds. A scenario takes a few at most.

class scenario {
 public:
  explicit scenario(std::uint64_t seed) : random_{seed} {}

  [[nodiscard]] bool passes() {
    if (one_of({true, false, false, false})) soak::refuse_system_calls();
    if (one_of({true, false, false, false, false})) setenv("NUMAFORK_TRACE", "/dev/null", 1);
    if (one_of({true, false, false, false, false})) setenv("NUMAFORK_PROFILE", "1", 1);
    const soak::fault_odds odds{one_of({0U, 0U, 30U, 300U, 3000U}), one_of({0U, 0U, 1U, 2U, 20U}),
                                one_of({0U, 20U, 400U})};
    nf::configure_common_pool(options());
    const nf::pool_options doomed = options();
    std::array pools{nf::pool{options()}, nf::pool{options()}};
    program_.pools = pools;

    std::atomic<bool> may_start{false};
    std::vector<std::jthread> callers;
    for (int left = one_of({1, 2, 4}); left > 0; --left) {
      callers.emplace_back([&, seed = random_()] { may_start.wait(false), call(seed); });
    }
    soak::inject(random_(), odds);
    may_start = true;
    may_start.notify_all();
    try {
      const nf::pool brief{doomed};
    } catch (const std::exception&) {
      ++program_.faults_met;
    }
    callers.clear();
    program_.settle();
    soak::inject(0, {});

    const bool may_fault = odds.no_memory != 0 || odds.no_thread != 0;
    if (!may_fault && program_.faults_met != 0) std::cerr << "It ran out of memory or threads.\n";
    if (program_.broken_promises != 0) std::cerr << "A result was wrong.\n";
    return program_.broken_promises == 0 && (may_fault || program_.faults_met == 0);
  }

 private:
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  nf::pool_options options() {
    return {
        .workers = one_of({0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 4, 7, 7, 16, 40, one_of({100, 256})}),
        .spin = one_of({0us, 20us, 200us}),
        .stack_size = 2 << 20,
        .topology = one_of({"", "", "pack:2 numa:2 l3:2 core:4 pu:2"}),
        .max_spares = one_of({0, 2, 256}),
        .keep_alive = one_of({100us, 1'000'000us}),
        .on_error = [](const std::exception_ptr& /*unread*/) {}};
  }

  void call(std::uint64_t seed) {
    for (int round = 0; round < 6; ++round, seed = test::next_random(seed)) {
      const int depth = 2 + static_cast<int>(seed % 5);
      if (program_.outcome(seed, depth) != test::random_program{}.outcome(seed, depth))
        ++program_.broken_promises;
    }
  }

  std::mt19937_64 random_;
  test::random_program program_;
};

[[noreturn]] void run_child(std::uint64_t seed) {
  alarm(hang_limit);
  const bool has_passed = scenario{seed}.passes();
  stderr = std::fopen("/dev/null", "w");  // For the profile. Sanitizers do not use this stream.
  std::exit(has_passed ? 0 : 1);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a crash is the report.
  if (argc < 3) return 2;
  const std::chrono::seconds length{std::stol(argv[1])};
  const std::uint64_t first = std::stoull(argv[2]);
  const std::uint64_t last = argc > 3 ? std::stoull(argv[3]) : UINT64_MAX;
  const auto end = std::chrono::steady_clock::now() + length;
  std::uint64_t passed = 0;
  for (std::uint64_t seed = first;
       length == 0s ? passed <= last - first : std::chrono::steady_clock::now() < end;
       seed = seed == last ? first : seed + 1, ++passed) {
    const pid_t child = fork();
    if (child == 0) run_child(seed);
    int status = 1;
    waitpid(child, &status, 0);
    if (status == 0) continue;
    const bool has_hung = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    std::cerr << argv[0] << ": seed " << seed << (has_hung ? " hung" : " failed")
              << "; replay it with ./dev soak 1 " << seed << '\n';
    return 1;
  }
  std::cout << argv[0] << ": " << passed << " scenarios passed, from seed " << first << '\n';
}
