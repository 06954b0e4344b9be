#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace numafork {

/// What a worker has done since its pool started, with the callers that worked on its seat.
struct worker_stats {
  std::vector<std::uint64_t> steals_by_ring;  ///< One entry for each ring of its steal order.
  std::uint64_t probes = 0;                   ///< Looks at a victim, fruitful or not.
  std::uint64_t membarriers = 0;
  std::chrono::nanoseconds idle{};  ///< Searching, asleep, or in a join with nothing to run.

  [[nodiscard]] std::uint64_t steals() const;
};

struct pool_stats {
  std::vector<worker_stats> workers;

  /// The sum over all workers.
  [[nodiscard]] worker_stats total() const;
};

/// The statistics as a table.
[[nodiscard]] std::string to_string(const pool_stats& stats);

}  // namespace numafork
