// Usage: overheads switching|tasks
// Prints microseconds: for a step of two loops that OpenMP and numafork share out in several ways,
// or for each way of running tasks of 10 us.
#include <chrono>
#include <cstdio>
#include <string_view>

#include <numafork/numafork.hpp>

#include "spin.hpp"

namespace nf = numafork;
using namespace std::chrono_literals;

namespace {

/// Unlike a wait for the clock, it makes no progress without its core.
[[gnu::noinline]] void work(int nanoseconds) { bench::spin(2L * nanoseconds); }

void measure(const char* name, const auto& step) {
  const auto run_for = [&](auto time) {
    const auto start = std::chrono::steady_clock::now();
    for (int steps = 1;; ++steps) {
      step();
      const std::chrono::duration<double, std::micro> passed =
          std::chrono::steady_clock::now() - start;
      if (passed > time) return passed.count() / steps;
    }
  };
  run_for(30ms);
  std::printf("%s\t%f\n", name, run_for(200ms));
}

void switching() {
  static constexpr int n = 200;
  const auto ours = [] { nf::parallel_for(0, n, [](int) { work(1000); }); };
  const auto theirs = [] {
#pragma omp parallel for
    for (int i = 0; i < n; ++i) work(1000);
  };
  measure("both numafork", [&] { ours(), ours(); });
  measure("both OpenMP", [&] { theirs(), theirs(); });
  measure("one of each", [&] { ours(), theirs(); });
  measure("with `sleep_now`", [&] { ours(), nf::sleep_now(), theirs(); });
}

void tasks() {
  constexpr int n = 512;
  const auto task = [] { work(10'000); };
  const auto halve = [&](const auto& self, int count) -> void {
    if (count == 1) return task();
    nf::join([&] { self(self, count / 2); }, [&] { self(self, count / 2); });
  };
  nf::task_graph graph;
  for (int i = 0; i < n; ++i) graph.add("task", task);
  measure("`join`", [&] { halve(halve, n); });
  measure("`task_group`", [&] {
    nf::task_group group;
    for (int i = 0; i < n; ++i) group.fork(task);
  });
  measure("loops of two", [&] {
    for (int i = 0; i < n / 2; ++i) nf::parallel_for(0, 2, [&](int) { task(); });
  });
  measure("a region in each", [&] {
    nf::parallel_for(0, n, [&](int) {
      const nf::region named{"task"};
      task();
    });
  });
  measure("`task_graph`", [&] { graph.run(); });
  measure("`submit`", [&] { nf::common_pool().invoke_all(std::vector(n, task)); });
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a crash is the report.
  argc > 1 && std::string_view{argv[1]} == "switching" ? switching() : tasks();
}
