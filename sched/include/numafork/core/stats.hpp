#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <numafork/topology/api.hpp>

namespace numafork {

/// What a worker has done since its pool started, with the callers that worked on its seat.
struct NUMAFORK_API worker_stats {
  /// Submitted, invoked, stolen and graph tasks. A fork that its own joiner runs is only a call.
  std::uint64_t tasks = 0;
  std::vector<std::uint64_t> steals_by_ring;  ///< One entry for each ring of its steal order.
  std::uint64_t probes = 0;                   ///< Looks at a victim, fruitful or not.
  std::uint64_t membarriers = 0;
  std::chrono::nanoseconds idle{};  ///< Searching, asleep, or in a join with nothing to run.

  [[nodiscard]] std::uint64_t steals() const;
};

struct NUMAFORK_API pool_stats {
  std::vector<worker_stats> workers;

  // A moment's counts, each taken at a slightly different time.
  std::size_t queued = 0;   ///< Submissions and continuations not started, and forks on offer.
  std::size_t running = 0;  ///< Seats with a task under way.
  std::size_t blocked = 0;  ///< Tasks inside `blocking`, or waiting for a future.
  std::size_t spare_threads = 0;

  /// The sum over all workers.
  [[nodiscard]] worker_stats total() const;
};

/// The statistics as a table.
[[nodiscard]] NUMAFORK_API std::string to_string(const pool_stats& stats);

}  // namespace numafork
