// A user's program, for tests that need a process of their own. The argument picks what it does.
#include <sys/resource.h>
#include <unistd.h>

#include <iostream>
#include <new>

#include <nlohmann/json.hpp>

#include "support.hpp"

namespace {

/// Prints, as one line of JSON, where each worker was planned and where the kernel has it.
void print_masks() {
#ifdef _OPENMP
  std::atomic<int> threads{0};
#pragma omp parallel
  ++threads;
#endif
  const nf::pool& pool = nf::common_pool();
  const nf::pool second{{.name = "second"}};  // A warning is printed once, however many start.
  nlohmann::json all{{"fib", test::fib(20)}, {"main", nf::mask_of(0)}};
  for (const auto& worker : pool.plan().workers) {
    all["planned"].push_back(nf::to_list(worker.cpus));
    const std::string name = "numafork-" + std::to_string(all["real"].size());
    all["real"].push_back(test::thread_fields(name, "Cpus_allowed_list").at(0));
    all["packages"].push_back(worker.package);
    all["nodes"].push_back(worker.numa_node);
  }
  all["plan"] = to_string(pool.plan());
  std::cout << all.dump() + '\n' << std::flush;
}

void allow_only_more(rlim_t mebibytes) {
  rlim_t pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages;
  const rlim_t bytes = (pages * static_cast<rlim_t>(getpagesize())) + (mebibytes << 20U);
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_AS, &limit);
}

void start_too_many_threads() {
  allow_only_more(300);
  try {
    const nf::pool pool{{.workers = 16, .name = "doomed"}};
  } catch (const std::system_error& error) {
    test::wait_until([] { return test::thread_fields("doomed", "Name").empty(); });
    std::cout << error.what() << "; then " << nf::pool{{.workers = 2}}.size() << " started\n";
  }
}

void fork_until_memory_ends() {
  nf::pool{{.workers = 1}}.invoke([] {
    allow_only_more(64);
    long waiting = 0;
    nf::task_group group;
    try {
      for (;; ++waiting) group.fork([&] { --waiting; });
    } catch (const std::bad_alloc&) {
      const bool many = waiting > 100'000;
      group.join();
      std::cout << "bad_alloc after " << (many ? "many" : "few") << ", " << waiting << " lost\n";
    }
  });
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "masks") print_masks();
  if (mode == "threads") start_too_many_threads();
  if (mode == "memory") fork_until_memory_ends();
  if (mode == "fib") std::cout << test::fib(20) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
