// Usage: mpirun transport [PARTICLES IN EACH GROUP]
// Monte Carlo transport. A two-hundredth of the tasks hold most of the work, and the tallies have
// the same bits for any ranks and workers.
#include "transport.hpp"

#include <numafork/mpi.hpp>
#include <numafork/numafork.hpp>

namespace nf = numafork;

int main(int argc, char** argv) {
  return mini::run([&] {
    const nf::mpi::environment mpi;
    nf::mpi::cluster world{MPI_COMM_WORLD};
    const long each = mini::size_from(argc, argv, 200, 1, 1'000'000'000);

    struct tally {
      nf::exact_sum lengths;
      nf::exact_sum squares;
    };
    const nf::replicated medium{transport::medium{}};
    nf::per_worker<tally> tallies;

    const double start = mini::job::time();
    world.for_each(0, transport::groups, [&](long group) {
      const transport::medium& near = *medium;
      tally& own = tallies.local();
      for (long particle = group * each; particle < (group + 1) * each; ++particle) {
        const double length = near.history(particle, group);
        own.lengths += length;
        own.squares += length * length;
      }
    });
    tally all;
    for (const tally& some : tallies.all()) {
      all.lengths += some.lengths;
      all.squares += some.squares;
    }
    const double lengths = world.all_reduce(all.lengths).value();
    const double squares = world.all_reduce(all.squares).value();
    const double seconds = mini::job::time() - start;

    if (world.rank() == 0) std::printf("tallies %a %a\n", lengths, squares);
    return mini::job{}.verdict(medium->error(lengths, squares, each * transport::groups),
                               transport::tolerance, seconds);
  });
}
