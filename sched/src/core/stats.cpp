#include <numafork/core/stats.hpp>

#include <algorithm>
#include <numeric>

#include <numafork/topology/table.hpp>

namespace numafork {

std::uint64_t worker_stats::steals() const {
  return std::reduce(steals_by_ring.begin(), steals_by_ring.end());
}

worker_stats pool_stats::total() const {
  worker_stats sum;
  for (const worker_stats& worker : workers) {
    const auto& steals = worker.steals_by_ring;
    sum.steals_by_ring.resize(std::max(sum.steals_by_ring.size(), steals.size()));
    for (std::size_t i = 0; i < steals.size(); ++i) sum.steals_by_ring[i] += steals[i];
    sum.tasks += worker.tasks;
    sum.probes += worker.probes;
    sum.membarriers += worker.membarriers;
    sum.idle += worker.idle;
  }
  return sum;
}

std::string to_string(const pool_stats& stats) {
  using std::to_string;
  std::vector<detail::table_row> rows{
      {"worker", "tasks", "steals", "by ring", "probes", "membarriers", "idle ms"}};
  const auto add_row = [&](const std::string& label, const worker_stats& worker) {
    std::string by_ring;
    for (const std::uint64_t count : worker.steals_by_ring) {
      by_ring.append(by_ring.empty() ? "" : " > ").append(to_string(count));
    }
    rows.push_back({label, to_string(worker.tasks), to_string(worker.steals()),
                    by_ring.empty() ? "-" : by_ring, to_string(worker.probes),
                    to_string(worker.membarriers),
                    to_string(worker.idle / std::chrono::milliseconds{1})});
  };
  for (const worker_stats& worker : stats.workers) add_row(to_string(rows.size() - 1), worker);
  add_row("all", stats.total());
  return detail::tabulate(rows);
}

}  // namespace numafork
