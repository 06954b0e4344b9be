#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_group.h>

#include "harness.hpp"

namespace {

struct one_tbb : bench::by_group<one_tbb> {
  static void run(const auto& f) { f(); }

  static void in_group(const auto& body) {
    tbb::task_group group;
    body([&](const auto& task) { group.run(task); });
    group.wait();
  }
};

/// Its other way to fork. The table shows whichever is faster.
struct one_tbb_invoke : bench::by_halves<one_tbb_invoke> {
  static void run(const auto& f) { f(); }

  [[gnu::always_inline]] static auto both(const auto& f, const auto& g) {
    std::pair<decltype(f()), decltype(g())> results;
    tbb::parallel_invoke([&] { results.second = g(); }, [&] { results.first = f(); });
    return results;
  }
};

}  // namespace

int main(int argc, char** argv) {
  const tbb::global_control stack{tbb::global_control::thread_stack_size, std::size_t{64} << 20U};
  bench::add_runtime<one_tbb>("oneTBB:task_group");
  bench::add_runtime<one_tbb_invoke>("oneTBB:parallel_invoke");
  return bench::run_all(argc, argv);
}
