// Alternates OpenMP regions and numafork loops, and nests each in the other. Fails if a result is
// wrong, or if either has fewer CPUs than the process had.
#include <omp.h>

#include <set>
#include <string>

#include <numafork/numafork.hpp>

namespace nf = numafork;

int main(int /*argc*/, char** argv) {  // NOLINT(bugprone-exception-escape): a crash is the report.
  constexpr int n = 10'000;
  constexpr int steps = 50;
  const std::size_t cpus = std::stoul(argv[1]);
  const bool starts_with_openmp = std::string{argv[2]} == "openmp";
  std::vector<int> counts(n);
  int* const count = counts.data();
  for (int step = 0; step < steps; ++step) {
    if ((step % 2 == 0) == starts_with_openmp) {
      if (step % 4 < 2) nf::sleep_now();
#pragma omp parallel for
      for (int i = 0; i < n; ++i) ++count[i];
    } else {
      nf::parallel_for(0, n, [=](int i) { ++count[i]; });
    }
  }

#pragma omp parallel for
  for (int part = 0; part < 10; ++part) {
    nf::parallel_for(part * n / 10, (part + 1) * n / 10, [=](int i) { ++count[i]; });
  }
  nf::parallel_for(0, 2, [=](int half) {
    const nf::unpinned scope;
#pragma omp parallel for
    for (int i = half * n / 2; i < (half + 1) * n / 2; ++i) ++count[i];
  });

  std::set<int> ours;
  for (const auto& worker : nf::common_pool().plan().workers)
    ours.insert(worker.cpus.begin(), worker.cpus.end());
  const bool has_all = ours.size() == cpus && std::cmp_equal(omp_get_max_threads(), cpus);
  return has_all && std::ranges::count(counts, steps + 2) == n ? 0 : 1;
}
