#ifndef __clang__
#include <parallel/algorithm>
#endif

#include "harness.hpp"

namespace {

#ifdef __clang__
constexpr const char* runtime = "LLVM OpenMP";
#else
constexpr const char* runtime = "GCC OpenMP";
#endif

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

// A schedule is fixed at compile time, since schedule(runtime) is slower.
#define SCHEDULED(type, ...)                                                              \
  struct type : bench::every_case {                                                       \
    static std::string name() { return std::string{runtime} + ":" #type; }                \
    static void loop(bench::index n, auto f) {                                            \
      PRAGMA(omp parallel for schedule(__VA_ARGS__) firstprivate(f))                      \
      for (bench::index i = 0; i < n; ++i) f(i);                                          \
    }                                                                                     \
    static double sum(bench::index n, auto f) {                                           \
      double total = 0;                                                                   \
      PRAGMA(omp parallel for schedule(__VA_ARGS__) firstprivate(f) reduction(+ : total)) \
      for (bench::index i = 0; i < n; ++i) total += f(i);                                 \
      return total;                                                                       \
    }                                                                                     \
    static void grid(bench::index side, auto f) {                                         \
      [[maybe_unused]] const bench::index n = side * side;                                \
      PRAGMA(omp parallel for collapse(2) schedule(__VA_ARGS__) firstprivate(f))          \
      for (bench::index k = 1; k <= side; ++k) {                                          \
        for (bench::index j = 1; j <= side; ++j) {                                        \
          for (bench::index i = 1; i <= side; ++i) f(k, j, i);                            \
        }                                                                                 \
      }                                                                                   \
    }                                                                                     \
  }

SCHEDULED(fixed, static);
SCHEDULED(guided, guided);
SCHEDULED(dynamic, dynamic, 1 + (n / 64));

/// The one schedule that the goal for a crowded core names.
struct fixed_alone : fixed {
  static constexpr const char* only = "half a core";
  static std::string name() { return std::string{runtime} + " static"; }
};

struct simd : fixed {
  static constexpr const char* only = "dot";
  static std::string name() { return std::string{runtime} + " simd"; }
  static double sum(bench::index n, auto f) {
    double total = 0;
#pragma omp parallel for simd firstprivate(f) reduction(+ : total)
    for (bench::index i = 0; i < n; ++i) total += f(i);
    return total;
  }
};

}  // namespace

int main(int argc, char** argv) {
  bench::add_loops<fixed, guided, dynamic, simd, fixed_alone>();
#ifndef __clang__
  // libstdc++'s parallel mode, which runs on GCC's OpenMP.
  bench::add_sort(runtime, [](auto& keys) { __gnu_parallel::sort(keys.begin(), keys.end()); });
  bench::add_sort(
      runtime, [](auto& keys) { __gnu_parallel::stable_sort(keys.begin(), keys.end()); },
      "stable sort");
#endif
  return bench::run_all(argc, argv);
}
