// Adds 1 to 10000 in a hundred tasks, and shows which worker ran how many.
#include <iostream>
#include <numeric>
#include <vector>

#include <numafork/numafork.hpp>

namespace nf = numafork;

int main() {
  nf::pool pool{{.workers = 3, .name = "adder"}};
  std::vector<nf::future<long>> parts;
  for (long first = 1; first <= 10'000; first += 100) {
    parts.push_back(pool.submit([first] {
      long part = 0;
      for (long term = first; term < first + 100; ++term) part += term;
      return part;
    }));
  }
  const std::vector<long> sums = nf::when_all(std::move(parts)).get();
  const long total = std::reduce(sums.begin(), sums.end());

  const nf::pool_stats stats = pool.stats();
  for (int index = 0; const nf::worker_stats& worker : stats.workers) {
    std::cout << pool.name() << '-' << index++ << " ran " << worker.tasks << " tasks\n";
  }
  std::cout << "sum: " << total << '\n';
  return total == 50'005'000 && stats.total().tasks == sums.size() ? 0 : 1;
}
