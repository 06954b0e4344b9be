// Usage: soak SECONDS FIRST-SEED [LAST-SEED]
// Runs one scenario for each seed, in a process or an MPI job of its own. Past the last seed it
// starts again, or with 0 seconds it stops.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <string>
#include <system_error>
#include <vector>

#include "scenario.hpp"

namespace nf = numafork;
using namespace std::chrono_literals;

namespace {

/// A pool's whole life, with each of the ways to end it.
void live_briefly(const test::random_program& program, const nf::pool_options& options,
                  std::uint64_t seed) try {
  nf::pool brief{options};
  std::atomic<int> visits{0};
  brief.on_each_worker([&] { ++visits; });
  program.require(visits == brief.size() && std::ssize(brief.stats().workers) == visits);

  std::array<nf::future<void>, 4> futures;
  for (auto& each : futures) {
    each = brief.submit([&program, own = seed = test::next_random(seed)] {
      program.require(program.outcome(own, 2) == test::random_program{}.outcome(own, 2));
    });
  }
  std::size_t cancelled = 0;
  if (seed % 3 == 0) brief.wait_idle();
  if (seed % 3 == 1) brief.shutdown();
  if (seed % 3 == 2) cancelled = brief.shutdown_now();
  if (brief.is_shutdown()) brief.await_termination();
  for (auto& each : futures) {
    program.require(each.ready());
    try {
      each.get();
    } catch (const nf::cancelled_error&) {
      --cancelled;
    }
  }
  program.require(cancelled == 0);
} catch (const std::bad_alloc&) {
  ++program.faults_met;
} catch (const std::system_error&) {
  ++program.faults_met;
}

[[noreturn]] void run_child(std::uint64_t seed) {
#ifdef NUMAFORK_SOAK_RANKS
  // Rare, since a job takes as long to start as a dozen scenarios take to run.
  if (seed % 20 == 0) {
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1);  // MPI libraries leak.
    setenv("TMPDIR", NUMAFORK_SOAK_FOLDER,
           1);  // Launchers that share one can remove it under each other.
    execl(NUMAFORK_LOCAL_MPIRUN, "local-mpirun", NUMAFORK_LAUNCHER,
          std::to_string(1 + (seed / 20 % 4)).c_str(), NUMAFORK_SOAK_RANKS,
          std::to_string(seed).c_str(), nullptr);
    std::abort();
  }
#endif
  int status = 0;
  {
    soak::scenario whole{seed};
    const nf::pool_options options = whole.options();
    status = whole.run([&] { live_briefly(whole.program, options, seed); });
  }
  std::exit(status);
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
