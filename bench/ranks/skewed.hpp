// Sleeping tasks of uneven lengths, for many ranks of one worker.
#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <string>

#include <numafork/mpi/cluster.hpp>

namespace bench {

struct skewed {
  skewed(int ranks, const char* tasks_a_rank)
      : count{std::stoul(tasks_a_rank) * static_cast<std::uint64_t>(ranks)} {}

  /// The first eighth of the tasks have three quarters of the work, in lengths from 10 to 50 ms.
  [[nodiscard]] double seconds(std::uint64_t task) const {
    return (task < count / 8 ? 0.01 : 0.0005) * static_cast<double>(1 + (task * 7 % 5));
  }

  /// Collective. Prints a row of a table.
  void report(const char* kind, double elapsed, const numafork::mpi::cluster_stats& own) const {
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    std::array sums{own.tasks, own.messages, own.steals_on_node, own.steals_off_node};
    std::uint64_t most = own.messages;
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), sums.size(), MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
    if (sums[0] != count) MPI_Abort(MPI_COMM_WORLD, 1);
    double work = 0;
    for (std::uint64_t task = 0; task < count; ++task) work += seconds(task);
    const auto each = [&](std::uint64_t sum) { return static_cast<double>(sum) / ranks; };
    if (rank != 0) return;
    std::printf("| %d %s | %.0f | %.0f | %.1f%% | %.0f | %lu | %.1f | %.1f |\n", ranks, kind,
                each(count), 1000 * elapsed, 100 * work / ranks / elapsed, each(sums[1]), most,
                each(sums[2]), each(sums[3]));
  }

  std::uint64_t count;
};

}  // namespace bench
