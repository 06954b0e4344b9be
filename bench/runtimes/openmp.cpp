#include "harness.hpp"

namespace {

struct openmp : bench::by_group<openmp> {
  static void run(const auto& f) {
#pragma omp parallel default(shared)
#pragma omp single
    f();
  }

  static void in_group(const auto& body) {
    body([](auto task) {
#pragma omp task default(none) firstprivate(task)
      task();
    });
#pragma omp taskwait
  }
};

}  // namespace

int main(int argc, char** argv) {
#ifdef __clang__
  bench::add_runtime<openmp>("LLVM OpenMP");
#else
  bench::add_runtime<openmp>("GCC OpenMP");
#endif
  return bench::run_all(argc, argv);
}
