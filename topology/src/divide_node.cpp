#include <algorithm>
#include <map>

#include <numafork/topology/allowance.hpp>

#include "divide.hpp"

namespace numafork {
namespace {

using ranks = std::vector<std::size_t>;
using cpu_list = std::vector<const machine::cpu*>;

/// Those that are most private come first, since their ranks have no other choice.
struct by_number_of_claimants {
  bool operator()(const ranks& a, const ranks& b) const {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  }
};

/// Gives neighbouring cores to each claimant, and more to those that have fewer, or less choice.
void level_out(const ranks& claimants, const std::vector<cpu_set>& masks, detail::cpu_span region,
               std::vector<int>& cores_held, std::vector<cpu_list>& parts) {
  const auto held = [&](std::size_t rank) {
    return std::pair{cores_held[rank], masks[rank].size()};
  };
  const auto cores = detail::divide(region, detail::count_cores(region));
  ranks takers;
  for (std::size_t core = 0; core < cores.size(); ++core) {
    ++cores_held[takers.emplace_back(std::ranges::min(claimants, {}, held))];
  }
  std::ranges::sort(takers);
  for (std::size_t core = 0; core < cores.size(); ++core) {
    parts[takers[core]].insert(parts[takers[core]].end(), cores[core].begin(), cores[core].end());
  }
}

}  // namespace

std::vector<cpu_set> divide_node(const machine& host, const std::vector<cpu_set>& masks) {
  std::map<ranks, cpu_list, by_number_of_claimants> regions;
  for (const machine::cpu& cpu : host.cpus) {
    ranks claimants;
    for (std::size_t rank = 0; rank < masks.size(); ++rank) {
      if (std::ranges::binary_search(masks[rank], cpu.number)) claimants.push_back(rank);
    }
    if (!claimants.empty()) regions[claimants].push_back(&cpu);
  }

  std::vector<cpu_list> parts(masks.size());
  std::vector<int> cores_held(masks.size());
  for (const auto& [claimants, region] : regions) {
    const auto has_same_mask = [&, first = claimants.front()](std::size_t rank) {
      return masks[rank] == masks[first];
    };
    if (!std::ranges::all_of(claimants, has_same_mask) ||
        masks[claimants.front()].size() != region.size()) {
      level_out(claimants, masks, region, cores_held, parts);
      continue;
    }
    // A mask that only its equals overlap is cut along the machine's lines.
    const auto shares = detail::divide(region, static_cast<int>(claimants.size()));
    for (std::size_t i = 0; i < shares.size(); ++i)
      parts[claimants[i]].assign(shares[i].begin(), shares[i].end());
  }

  std::vector<cpu_set> shares;
  shares.reserve(masks.size());
  for (std::size_t rank = 0; rank < masks.size(); ++rank) {
    // One that got nothing must share a core.
    const cpu_list own = parts[rank].empty() ? detail::select(host, masks[rank]) : cpu_list{};
    shares.push_back(detail::numbers_of(
        own.empty() ? parts[rank] : detail::divide(own, detail::count_cores(own)).back()));
  }
  return shares;
}

}  // namespace numafork
