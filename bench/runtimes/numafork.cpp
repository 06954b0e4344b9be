#include <numafork/numafork.hpp>

#include "harness.hpp"

namespace nf = numafork;

namespace {

struct in_common_pool {
  static void run(const auto& f) { nf::common_pool().invoke(f); }
};

struct with_join : in_common_pool, bench::by_halves<with_join> {
  [[gnu::always_inline]] static auto both(auto f, auto g) {
    return nf::join(std::move(f), std::move(g));
  }
};

struct with_fork : in_common_pool, bench::by_halves<with_fork> {
  [[gnu::always_inline]] static auto both(auto f, auto g) {
    auto second = nf::fork(g);
    const auto first = f();
    return std::pair{first, second.join()};
  }
};

struct with_group : in_common_pool, bench::by_group<with_group> {
  static void in_group(const auto& body) {
    nf::task_group group;
    body([&](const auto& task) { group.fork(task); });
    group.join();
  }
};

}  // namespace

int main(int argc, char** argv) {
  bench::add_runtime<with_join>("join");
  bench::add_runtime<with_fork>("fork");
  bench::add_runtime<with_group>("task_group");
  return bench::run_all(argc, argv);
}
