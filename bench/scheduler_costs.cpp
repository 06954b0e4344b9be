// What the scheduler itself costs: idle time, memory, membarrier, and balance on big machines.
// Usage: scheduler-costs [hwloc XML file or synthetic string of a two-socket machine]
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <exception>
#include <fstream>
#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <numafork/numafork.hpp>

#include "join_adder.hpp"
#include "sleeping_tree.hpp"
#include "uts.hpp"

namespace nf = numafork;
using namespace std::chrono_literals;

namespace {

using clock_type = std::chrono::steady_clock;

double seconds_for(const auto& work) {
  const auto start = clock_type::now();
  work();
  return std::chrono::duration<double>{clock_type::now() - start}.count();
}

double median_of(int runs, const auto& measure) {
  std::vector<double> values(static_cast<std::size_t>(runs));
  std::ranges::generate(values, measure);
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void busy_for(std::chrono::nanoseconds time) {
  for (const auto end = clock_type::now() + time; clock_type::now() < end;) {
  }
}

void leaves_of(int count, std::chrono::nanoseconds each) {
  join_adder::sum(count, [=](int) { return each == 0ns ? 1 : (busy_for(each), 1); });
}

void idle_cost() {
  nf::pool pool;
  pool.invoke([] { leaves_of(1000, 10us); });
  const std::clock_t before = std::clock();
  const double wall = seconds_for([] { std::this_thread::sleep_for(2s); });
  const double used = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
  std::printf("Idle pool, for 2 s after its last task: %.3f%% of a core\n", 100 * used / wall);
}

void blocking_cost() {
  nf::pool pool;
  const std::vector sleepers(100, [] { nf::blocking([] { std::this_thread::sleep_for(1s); }); });
  std::printf("100 tasks that each block for 1 s, on %d workers: %.3f s\n", pool.size(),
              seconds_for([&] { pool.invoke_all(sleepers); }));
}

double resident_kib() {
  double pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  return pages * static_cast<double>(getpagesize()) / 1024;
}

void memory_cost(const std::string& machine) {
  static_cast<void>(nf::plan_for({.topology = machine}));  // Leaves hwloc's own memory out.
  const double before = resident_kib();
  nf::pool pool{{.topology = machine}};
  pool.invoke([&] {
    nf::task_group group;
    for (int i = 0; i < 8 * pool.size(); ++i) {
      group.fork([] {
        leaves_of(1000, 0ns);
        std::this_thread::sleep_for(5ms);
      });
    }
  });
  std::printf("Memory for each of %d workers, with the stack it touched: %.0f KiB\n", pool.size(),
              (resident_kib() - before) / pool.size());

  constexpr int tasks = 1'000'000;
  nf::pool{{.workers = 1}}.invoke([] {
    const double empty = resident_kib();
    nf::task_group group;
    for (int i = 0; i < tasks; ++i) group.fork([] {});
    std::printf("Memory for each waiting group task: %.0f bytes\n",
                (resident_kib() - empty) * 1024 / tasks);
  });
}

/// With every other worker running, so that each must be interrupted.
double seconds_per_membarrier(nf::pool& pool) {
  std::atomic<bool> done{false};
  return pool.invoke([&] {
    nf::task_group spinners;
    for (int i = 1; i < pool.size(); ++i) {
      spinners.fork([&] {
        while (!done) {
        }
      });
    }
    busy_for(10ms);
    const double cost = median_of(1001, [] {
      busy_for(50us);  // Or most samples could fall in a moment when a spinner has lost its core.
      return seconds_for([] { syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0); });
    });
    done = true;
    return cost;
  });
}

void membarrier_cost() {
  nf::pool pool;
  const double each = seconds_per_membarrier(pool);
  std::printf(
      "\nOne membarrier: %.1f us\n\n| Work, for 2 s | membarriers | share of time "
      "|\n|---|--:|--:|\n",
      each * 1e6);
  const auto row = [&](const char* name, const auto& step) {
    const auto before = pool.stats().total().membarriers;
    double time = 0;
    while (time < 2) time += seconds_for([&] { pool.invoke(step); });
    const auto calls = static_cast<double>(pool.stats().total().membarriers - before);
    std::printf("| %s | %.0f | %.4f%% |\n", name, calls, 100 * calls * each / time);
  };
  row("empty leaves", [] { leaves_of(10'000'000, 0ns); });
  row("UTS T3", [] { uts::count<join_adder>(uts::t3, uts::t3.root()); });
  row("leaves of 2 us", [] { leaves_of(1000, 2us); });
  row("leaves of 50 us", [] { leaves_of(100, 50us); });
  row("leaves of 5 ms", [] { leaves_of(16, 5ms); });
  row("steps of 20k empty leaves, then 8 of 50 us", [] {
    leaves_of(20'000, 0ns);
    leaves_of(8, 50us);
  });
  row("empty leaves, with one in 20k of 100 us", [] {
    join_adder::sum(1'000'000, [](int i) { return i % 20'000 == 7 ? (busy_for(100us), 1) : 1; });
  });
}

void balance(const std::string& machine) {
  std::printf(
      "\n| Victims | workers | ideal / real time | steals across sockets | the same, per leaf |\n"
      "|---|--:|--:|--:|--:|\n");
  const auto row = [](const char* name, nf::pool& pool, const std::vector<int>& socket_of) {
    std::vector<bench::sleeping_run> runs;
    for (unsigned seed = 1; seed <= 5; ++seed) {
      runs.push_back(bench::run_sleeping_tree(pool, socket_of, 100 * pool.size(), 10ms, seed));
    }
    const auto median = [&](double bench::sleeping_run::* field) {
      return median_of(5, [&, i = 0U]() mutable { return runs[i++].*field; });
    };
    std::printf("| %s | %d | %.1f%% | %.1f%% | %.4f |\n", name, pool.size(),
                100 * median(&bench::sleeping_run::efficiency),
                100 * median(&bench::sleeping_run::crossing_share),
                median(&bench::sleeping_run::crossings_per_leaf));
  };

  std::vector<int> socket_of;
  {
    nf::pool pool{{.topology = machine}};
    for (const auto& worker : pool.plan().workers) socket_of.push_back(worker.package);
    row("nearest first", pool, socket_of);
  }
  // A pool that sees one flat ring, on cores that lie at random.
  std::ranges::shuffle(socket_of, std::mt19937{1});
  nf::pool blind{{.topology = "core:" + std::to_string(socket_of.size()) + " pu:1"}};
  row("random", blind, socket_of);
}

void burst_cost() {
  std::printf(
      "\n| Workers P, on 8 P leaves | probes | membarriers | their sum / P log2 P "
      "|\n|--:|--:|--:|--:|\n");
  for (const char* machine : {"pack:1 l3:1 core:8 pu:1", "pack:2 [numa] l3:2 core:8 pu:1",
                              "pack:2 [numa] l3:8 core:8 pu:1"}) {
    nf::pool pool{{.topology = machine}};
    const std::vector<int> socket_of(static_cast<std::size_t>(pool.size()));
    constexpr unsigned bursts = 20;
    for (unsigned seed = 1; seed <= bursts; ++seed) {
      bench::run_sleeping_tree(pool, socket_of, 8 * pool.size(), 10ms, seed);
      std::this_thread::sleep_for(20ms);
    }
    const nf::worker_stats total = pool.stats().total();
    const double probes = static_cast<double>(total.probes) / bursts;
    const double barriers = static_cast<double>(total.membarriers) / bursts;
    std::printf("| %d | %.0f | %.1f | %.1f |\n", pool.size(), probes, barriers,
                (probes + barriers) / (pool.size() * std::log2(pool.size())));
  }
}

void loop_affinity() {
  std::printf(
      "\n| Steps of y += a x, n | indices on the same worker as in the step before |\n|--:|--:|\n");
  for (const std::size_t n : {1U << 13U, 1U << 16U, 1U << 20U, 1U << 24U}) {
    nf::array<double> x(n, 1.0);
    nf::array<double> y(n);
    constexpr std::size_t stride = 64;  // Marking every index would be most of the work.
    nf::array<int> worker(n / stride);
    nf::per_worker<std::size_t> stayed;
    const std::size_t steps = (std::size_t{1} << 30U) / n;
    for (std::size_t step = 0; step < steps; ++step) {
      nf::parallel_for(std::size_t{0}, n, [&](std::size_t i) {
        y[i] += 2 * x[i];
        if (i % stride != 0) return;
        const int here = nf::this_worker::index();
        if (std::exchange(worker[i / stride], here) == here) ++stayed.local();
      });
    }
    const auto all = stayed.all();
    std::printf("| %zu | %.1f%% |\n", n,
                100 * std::accumulate(all.begin(), all.end(), 0.0) /
                    static_cast<double>(steps * worker.size()));
  }
}

void exact_sum_cost() {
  std::printf("\n| 1e5 terms, exponents spread over | exact_sum / plain loop |\n|--:|--:|\n");
  for (const unsigned spread : {1U, 30U, 600U}) {
    std::mt19937 random{1};
    std::vector<double> terms(100'000);
    for (double& term : terms) {
      term = std::ldexp(std::uniform_real_distribution{-1.0, 1.0}(random),
                        static_cast<int>(random() % spread));
    }
    volatile double result = 0;
    const auto plain = [&] { result = std::accumulate(terms.begin(), terms.end(), 0.0); };
    const auto exact = [&] {
      nf::exact_sum sum;
      for (const double term : terms) sum += term;
      result = sum.value();
    };
    std::printf("| %u | %.1f |\n", spread,
                median_of(1001, [&] { return seconds_for(exact) / seconds_for(plain); }));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string machine = argc > 1 ? argv[1] : "pack:2 [numa] l3:8 core:8 pu:1";
  memory_cost(machine);
  idle_cost();
  blocking_cost();
  membarrier_cost();
  balance(machine);
  burst_cost();
  loop_affinity();
  exact_sum_cost();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
