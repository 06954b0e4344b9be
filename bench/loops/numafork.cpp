#include <numafork/numafork.hpp>

#include "harness.hpp"

namespace nf = numafork;

namespace {

/// Called from main, outside any pool, as a simulation's time step would call it.
struct ours : bench::every_case {
  static std::string name() { return "numafork"; }
  static void loop(bench::index n, auto f) { nf::parallel_for(0, n, std::move(f)); }
  static double sum(bench::index n, auto f) { return nf::parallel_sum(0, n, std::move(f)); }
  static void grid(bench::index side, auto f) {
    nf::parallel_for(nf::box{{1, side + 1}, {1, side + 1}, {1, side + 1}}, std::move(f));
  }
};

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a crash is the report.
  bench::add_loops<ours>();
  bench::add_sort("numafork", [](auto& keys) { nf::parallel_sort(keys); });
  bench::add_sort("numafork", [](auto& keys) { nf::parallel_stable_sort(keys); }, "stable sort");
  return bench::run_all(argc, argv);
}
