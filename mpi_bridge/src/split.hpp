// Where ranges are cut.
#pragma once

#include <cstdint>
#include <span>

#include <numafork/mpi/ledgers.hpp>

namespace numafork::mpi::detail {

/// A rank's workers, among those of all ranks in order of position.
struct worker_share {
  std::uint64_t before = 0;
  std::uint64_t own = 1;
  std::uint64_t total = 1;
};

class splitter {
 public:
  /// Cuts fall on multiples of `unit`. `costs` is empty, or has one for each task.
  splitter(std::uint64_t count, std::uint64_t unit, std::span<const double> costs) noexcept
      : count_{count}, unit_{unit}, costs_{costs} {}

  /// The ranks' blocks are in order, and cover the range.
  [[nodiscard]] task_range block(worker_share workers) const noexcept;

  /// Where the back half of `rest` starts, by cost. It is `rest.last` if none can be spared beyond
  /// one unit for each of `idle` workers.
  [[nodiscard]] std::uint64_t middle(task_range rest, std::uint64_t idle) const noexcept;

  /// The end of a first part of `rest` with about `wanted` tasks, on a round number.
  [[nodiscard]] std::uint64_t chunk_end(task_range rest, std::uint64_t wanted) const noexcept;

 private:
  [[nodiscard]] std::uint64_t cut(task_range whole, std::uint64_t part,
                                  std::uint64_t parts) const noexcept;

  std::uint64_t count_;
  std::uint64_t unit_;
  std::span<const double> costs_;
};

}  // namespace numafork::mpi::detail
