#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_sort.h>

#include <typeinfo>

#include "harness.hpp"

namespace {

using range = tbb::blocked_range<bench::index>;

/// The partitioner lasts from call to call, as the manual asks of affinity_partitioner.
template <class Partitioner>
struct one_tbb : bench::every_case {
  static std::string name() { return std::string{"oneTBB:"} + typeid(Partitioner).name(); }

  static void loop(bench::index n, auto f) {
    static Partitioner partitioner;
    const auto body = [f](const range& part) {
      const auto local = f;
      for (auto i = part.begin(), end = part.end(); i < end; ++i) local(i);
    };
    tbb::parallel_for(range{0, n}, body, partitioner);
  }

  static double sum(bench::index n, auto f) {
    static Partitioner partitioner;
    const auto body = [f](const range& part, double total) {
      for (auto i = part.begin(); i < part.end(); ++i) total += f(i);
      return total;
    };
    return tbb::parallel_reduce(range{0, n}, 0.0, body, std::plus{}, partitioner);
  }

  static void grid(bench::index side, auto f) {
    loop(side * side, [=](bench::index row) {
      for (bench::index i = 1; i <= side; ++i) f(1 + (row / side), 1 + (row % side), i);
    });
  }
};

}  // namespace

int main(int argc, char** argv) {
  bench::add_loops<one_tbb<tbb::auto_partitioner>, one_tbb<tbb::affinity_partitioner>,
                   one_tbb<tbb::static_partitioner>>();
  bench::add_sort("oneTBB", [](auto& keys) { tbb::parallel_sort(keys); });
  return bench::run_all(argc, argv);
}
