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

/// The share of `memory`'s pages that lie where `expected(index)` says.
double share_placed(std::span<const double> memory, const auto& expected) {
  const std::size_t stride = nf::page_size() / sizeof(double);
  double right = 0;
  double pages = 0;
  for (std::size_t i = 0; i < memory.size(); i += stride, ++pages) {
    right += nf::page_nodes(std::as_bytes(memory.subspan(i, 1))).at(0) == expected(i) ? 1 : 0;
  }
  return right / pages;
}

/// Prints, for each kind of memory, the share of its pages that are on the right node.
void print_pages() {
  const auto& workers = nf::common_pool().plan().workers;
  const auto like_loops = [&](std::span<const double> memory) {
    return share_placed(memory, [&](std::size_t i) {
      return workers[i * workers.size() / memory.size()].numa_node;
    });
  };
  constexpr std::size_t n = 1'000'000;
  nlohmann::json shares;
  shares["array"] = like_loops(nf::array<double>(n));
  shares["huge"] = like_loops(nf::array<double>(std::size_t{5} << 20U));
  shares["in a task"] =
      std::get<1>(test::join_stolen([&] { return like_loops(nf::array<double>(n)); }));

  std::vector<double, nf::allocator<double>> vector;
  vector.resize(n);
  shares["vector"] = like_loops(vector);
  nf::scratch<double> scratch(n);
  std::ranges::fill(scratch, 1);
  shares["scratch"] = like_loops(scratch);

  // The loop covers the last 100 of 1000 rows, so the second socket starts at row 950.
  const nf::array<double> grid(nf::box{{900, 1000}, {1, 999}}, nf::box{{0, 1000}, {0, 1000}});
  shares["shape"] = share_placed(grid, [](std::size_t i) { return i < 950'000 ? 0 : 1; });
  shares["node"] =
      share_placed(nf::array<double>(n, nf::placement::on_node(1)), [](auto) { return 1; });
  const auto turns = nf::array<double>(n, nf::placement::interleaved()).page_nodes();
  shares["interleaved"] = std::ranges::adjacent_find(turns) == turns.end() ? 1 : 0;

  const nf::replicated table{std::pair{std::vector<double>(n, 1), nf::array<double>(n, 1.0)}};
  std::atomic<int> far_copies{0};
  nf::on_each_worker([&] {
    const int node = workers[static_cast<std::size_t>(nf::this_worker::index())].numa_node;
    const auto here = [&](auto) { return node; };
    far_copies +=
        share_placed(table->first, here) * share_placed(table->second, here) < 0.99 ? 1 : 0;
  });
  shares["replicated"] = far_copies == 0 ? 1 : 0;

  std::vector<double> own(n, 1);
  if (nf::place(own)) shares["place"] = like_loops(own);
  std::cout << shares.dump() + '\n';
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

void wait_with_no_room_for_a_spare() {
  nf::pool pool{{.workers = 1}};
  const auto indirect = [&] { return pool.submit([] { return 1; }).then(std::negate{}).get(); };
  allow_only_more(32);
  std::cout << pool.submit([] { return nf::blocking([] { return "blocked; "; }); }).get();
  try {
    pool.submit(indirect).get();
  } catch (const std::system_error& error) {
    std::cout << error.what() << "; then " << indirect() << '\n';
  }
}

/// The last seat is lent by a join, which wakes and sleeps again with every failed rescue.
void join_a_hopeless_wait() {
  nf::pool pool{{.workers = 2}};
  const auto indirect = [&] { return pool.submit([] { return 1; }).then(std::negate{}).get(); };
  allow_only_more(32);
  try {
    pool.submit([&] { test::join_stolen(indirect); }).get();
  } catch (const std::system_error& error) {
    std::cout << error.what() << '\n';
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
  if (mode == "pages") print_pages();
  if (mode == "threads") start_too_many_threads();
  if (mode == "spares") wait_with_no_room_for_a_spare();
  if (mode == "joined") join_a_hopeless_wait();
  if (mode == "memory") fork_until_memory_ends();
  if (mode == "fib") std::cout << test::fib(20) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
