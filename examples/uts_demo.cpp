// Counts two unbalanced trees, serially and with a join at every branch, and checks the counts.
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <exception>
#include <utility>

#include <numafork/numafork.hpp>

#include "join_adder.hpp"
#include "uts.hpp"

namespace nf = numafork;

namespace {

template <class Adder>
std::pair<uts::counts, double> count_and_time(const uts::tree& tree) {
  const auto start = std::chrono::steady_clock::now();
  const uts::counts found = uts::count<Adder>(tree, tree.root());
  const auto elapsed = std::chrono::steady_clock::now() - start;
  return {found, std::chrono::duration<double, std::milli>{elapsed}.count()};
}

bool run(const uts::tree& tree) {
  const nf::pool& pool = nf::common_pool();
  const auto steals_before = pool.stats().total().steals();
  const auto [serial, serial_ms] = count_and_time<serial_adder>(tree);
  const auto [parallel, parallel_ms] = count_and_time<join_adder>(tree);
  const bool right = serial == tree.published && parallel == tree.published;
  std::printf("UTS %s: %" PRId64 " nodes, %" PRId64 " leaves, depth %d: %s\n", tree.name,
              parallel.nodes, parallel.leaves, parallel.depth, right ? "as published" : "WRONG");
  std::printf("  serial %.0f ms, %d worker(s) %.0f ms: speed-up %.2f, %" PRIu64 " steals\n",
              serial_ms, pool.size(), parallel_ms, serial_ms / parallel_ms,
              pool.stats().total().steals() - steals_before);
  return right;
}

}  // namespace

int main() try {
  const bool t1_is_right = run(uts::t1);
  return run(uts::t3) && t1_is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
