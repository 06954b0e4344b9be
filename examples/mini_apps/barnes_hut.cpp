// Usage: mpirun barnes_hut [BODIES]
// Gravity on a clustered distribution. Each rank builds the whole tree, and the walks, whose
// lengths follow the density, are balanced across the ranks.
#include "barnes_hut.hpp"

#include <vector>

#include <numafork/mpi.hpp>
#include <numafork/numafork.hpp>

namespace nf = numafork;

namespace {

void build(const gravity::tree& tree, gravity::run some) {
  if (some.is_leaf()) return tree.make_leaf(some);
  const long middle = tree.middle_of(some);
  nf::join([&] { build(tree, some.low(middle)); }, [&] { build(tree, some.high(middle)); });
  tree.make_parent(some, middle);
}

}  // namespace

int main(int argc, char** argv) {
  return mini::run([&] {
    const nf::mpi::environment mpi;
    nf::mpi::cluster world{MPI_COMM_WORLD};
    const long n = mini::size_from(argc, argv, 40'000, 100, 100'000'000);

    nf::array<gravity::body> bodies(static_cast<std::size_t>(n));
    nf::array<gravity::cell> cells(2 * bodies.size(), nf::placement::interleaved());
    const gravity::tree tree{bodies.data(), n, cells.data()};
    nf::parallel_for(0, n, [&](long i) { bodies[i] = gravity::body::numbered(i); });

    std::vector<gravity::vector> pulls;
    const double start = mini::job::time();
    for (int step = 0; step < gravity::steps; ++step) {
      if (step != 0)
        nf::parallel_for(0U, pulls.size(), [&](auto i) { bodies[i].advance(pulls[i]); });
      nf::parallel_sort(bodies);
      build(tree, tree.root());
      pulls = world.map(0, n, [&](long i) { return tree.acceleration(i); });
    }
    const double seconds = mini::job::time() - start;
    return mini::job{}.verdict(tree.error(pulls.data()), gravity::tolerance, seconds);
  });
}
