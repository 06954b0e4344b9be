#include "split.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include <numafork/core/loop_job.hpp>

namespace numafork::mpi::detail {

/// One compiled copy, so that neighbouring ranks round their common cut alike.
[[gnu::noinline]] std::uint64_t splitter::cut(task_range whole, std::uint64_t part,
                                              std::uint64_t parts) const noexcept {
  if (part == parts) return whole.last;
  std::uint64_t at = whole.first + numafork::detail::slice_start(whole.size(), parts, part);
  if (!costs_.empty()) {
    const auto some = costs_.subspan(whole.first, whole.size());
    const long double total = std::accumulate(some.begin(), some.end(), 0.0L);
    long double left = total * static_cast<long double>(part) / static_cast<long double>(parts);
    // A task goes to the side that has most of it.
    for (at = total > 0 ? whole.first : at; total > 0 && at < whole.last && costs_[at] / 2 < left;
         ++at) {
      left -= costs_[at];
    }
  }
  return std::max(whole.first, at - (at % unit_));
}

task_range splitter::block(worker_share workers) const noexcept {
  return {cut({0, count_}, workers.before, workers.total),
          cut({0, count_}, workers.before + workers.own, workers.total)};
}

std::uint64_t splitter::middle(task_range rest, std::uint64_t idle) const noexcept {
  if (rest.size() <= idle * unit_) return rest.last;
  const std::uint64_t last_unit = rest.last - 1 - ((rest.last - 1) % unit_);
  return std::clamp(cut(rest, 1, 2), rest.first + (idle * unit_), last_unit);
}

std::uint64_t splitter::chunk_end(task_range rest, std::uint64_t wanted) const noexcept {
  const std::uint64_t step = std::bit_floor(std::max(wanted, unit_));
  return rest.first + std::min(step - (rest.first & (step - 1)), rest.size());
}

}  // namespace numafork::mpi::detail
