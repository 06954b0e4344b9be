// Run under mpirun: UTS through explore and NAS EP through reduce, against their published answers.
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <exception>
#include <string>

#include <numafork/mpi.hpp>

#include "nas_ep.hpp"
#include "uts_across_ranks.hpp"

namespace nf = numafork;

namespace {

/// Only on rank 0, and only on a terminal.
nf::mpi::progress_callback progress_bar(const nf::mpi::cluster& world, std::uint64_t total) {
  if (world.rank() != 0 || isatty(STDOUT_FILENO) == 0) return {};
  return [total](std::uint64_t done) {
    constexpr int width = 40;
    const std::string bar(width * done / total, '#');
    std::printf(done < total ? "[%-*s]\r" : " %*.0s \r", width, bar.c_str());
    std::fflush(stdout);
  };
}

bool count_tree(nf::mpi::cluster& world, const uts::tree& tree) {
  const double start = MPI_Wtime();
  const uts::counts found = uts::explore(
      world, tree, progress_bar(world, static_cast<std::uint64_t>(tree.published.nodes)));
  if (world.rank() == 0) {
    std::printf("UTS %s: %" PRId64 " nodes, depth %d, in %.0f ms: %s\n", tree.name, found.nodes,
                found.depth, 1000 * (MPI_Wtime() - start),
                found == tree.published ? "as published" : "WRONG");
  }
  return found == tree.published;
}

bool add_gaussians(nf::mpi::cluster& world) {
  const double start = MPI_Wtime();
  const nas_ep::sums found =
      world.reduce(0U, nas_ep::batches, nas_ep::sums{}, nas_ep::batch, std::plus{},
                   {.progress = progress_bar(world, nas_ep::batches)});
  if (world.rank() == 0) {
    std::printf("NAS EP, class S: %.15e, %.15e, in %.0f ms: %s\n", found.x, found.y,
                1000 * (MPI_Wtime() - start), is_published(found) ? "as published" : "WRONG");
  }
  return is_published(found);
}

}  // namespace

int main() try {
  const nf::mpi::environment mpi;
  nf::mpi::cluster world{MPI_COMM_WORLD};
  bool is_right = count_tree(world, uts::t1);
  is_right &= count_tree(world, uts::t3);
  is_right &= add_gaussians(world);
  const nf::mpi::cluster_stats own = world.stats();
  std::printf("rank %d ran %" PRIu64 " tasks, and stole %" PRIu64 " times\n", world.rank(),
              own.tasks, own.steals_on_node + own.steals_off_node);
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
