#include "harness.hpp"

namespace {

struct serial : bench::every_case {
  static std::string name() { return "serial"; }
  static void loop(bench::index n, auto f) {
    for (bench::index i = 0; i < n; ++i) f(i);
  }
  static double sum(bench::index n, auto f) {
    double total = 0;
    loop(n, [&](bench::index i) { total += f(i); });
    return total;
  }
  static void grid(bench::index side, auto f) {
    loop(side, [=](auto k) {
      loop(side, [=](auto j) { loop(side, [=](auto i) { f(k + 1, j + 1, i + 1); }); });
    });
  }
};

}  // namespace

int main(int argc, char** argv) {
  bench::add_loops<serial>();
  bench::add_sort("serial", [](auto& keys) { std::ranges::sort(keys); });
  return bench::run_all(argc, argv);
}
