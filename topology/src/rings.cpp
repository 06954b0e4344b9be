#include "rings.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>
#include <unordered_map>

namespace numafork::detail {
namespace {

/// Sorts nearest first. Within a package nesting decides, then distance; beyond it, the reverse.
using remoteness = std::tuple<bool, std::uint64_t, std::uint64_t>;

remoteness measure(const machine& host, const machine::cpu& thief, const machine::cpu& victim,
                   std::uint64_t levels_up) {
  const auto known = host.distances.find({thief.numa_node, victim.numa_node});
  const std::uint64_t distance = known == host.distances.end() ? 0 : known->second;
  if (thief.package == victim.package) return {false, levels_up, distance};
  return {true, distance, levels_up};
}

/// For each worker, the next one that lies on another NUMA node or package.
std::vector<int> ends_of_runs(cpu_span homes) {
  std::vector<int> ends(homes.size(), static_cast<int>(homes.size()));
  for (std::size_t next = homes.size() - 1; next > 0; --next) {
    const bool same = homes[next - 1]->numa_node == homes[next]->numa_node &&
                      homes[next - 1]->package == homes[next]->package;
    ends[next - 1] = same ? ends[next] : static_cast<int>(next);
  }
  return ends;
}

}  // namespace

std::vector<std::vector<ring>> steal_orders(const machine& host, cpu_span homes) {
  const int count = static_cast<int>(homes.size());
  const auto home = [&](int worker) -> auto& { return *homes[static_cast<std::size_t>(worker)]; };
  const std::vector<int> run_end = ends_of_runs(homes);

  // Topology order makes the workers of any domain one range.
  std::unordered_map<int, worker_range> workers_in;
  for (int worker = 0; worker < count; ++worker) {
    for (const int domain : home(worker).domains) {
      workers_in.try_emplace(domain, worker_range{worker, worker}).first->second.last = worker + 1;
    }
  }

  std::vector<std::vector<ring>> orders;
  for (int thief = 0; thief < count; ++thief) {
    std::map<remoteness, ring> rings;
    const auto add = [&](int first, int last, std::uint64_t levels_up) {
      while (first < last) {
        const int end = std::min(last, run_end[static_cast<std::size_t>(first)]);
        ring& victims = rings[measure(host, home(thief), home(first), levels_up)];
        if (victims.empty() || victims.back().last != first) victims.push_back({first, first});
        first = victims.back().last = end;
      }
    };
    const auto& domains = home(thief).domains;
    worker_range inner{thief, thief + 1};
    for (std::size_t levels_up = 0; levels_up < domains.size(); ++levels_up) {
      const worker_range outer = workers_in[domains[domains.size() - 1 - levels_up]];
      add(outer.first, inner.first, levels_up);
      add(inner.last, outer.last, levels_up);
      inner = outer;
    }
    auto& order = orders.emplace_back();
    for (auto& entry : rings) order.push_back(std::move(entry.second));
  }
  return orders;
}

}  // namespace numafork::detail
