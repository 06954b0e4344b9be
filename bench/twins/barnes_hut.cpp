// Blocks of walks are dealt to the ranks in turn, and to their threads as each comes free.
#include "mini_apps/barnes_hut.hpp"

#include <vector>

#include "session.hpp"

#ifdef __clang__  // It cannot compile the parallel mode, so only GCC's build is timed.
namespace sorting = std;
#else
#include <parallel/algorithm>
namespace sorting = __gnu_parallel;
#endif

namespace {

void build(const gravity::tree& tree, gravity::run some) {
  if (some.is_leaf()) return tree.make_leaf(some);
  const long middle = tree.middle_of(some);
  if (some.last - some.first < 2048) {
    build(tree, some.low(middle));
    build(tree, some.high(middle));
  } else {
#pragma omp task shared(tree)
    build(tree, some.low(middle));
    build(tree, some.high(middle));
#pragma omp taskwait
  }
  tree.make_parent(some, middle);
}

void walk(const gravity::tree& tree, const mini::job& job, std::vector<gravity::vector>& pulls) {
  constexpr long block = 64;
  gravity::vector* const out = pulls.data();
  if (job.ranks > 1) std::ranges::fill(pulls, gravity::vector{});
#pragma omp parallel for schedule(dynamic)
  for (long first = job.rank * block; first < tree.size; first += job.ranks * block) {
    for (long i = first; i < std::min(first + block, tree.size); ++i) out[i] = tree.acceleration(i);
  }
  MPI_Allreduce(MPI_IN_PLACE, out, static_cast<int>(3 * tree.size), MPI_DOUBLE, MPI_SUM,
                MPI_COMM_WORLD);
}

}  // namespace

int main(int argc, char** argv) {
  return run_twin([&](const mini::job& job) {
    const long n = mini::size_from(argc, argv, 40'000, 100, 100'000'000);
    std::vector<gravity::body> bodies;
    bodies.reserve(static_cast<std::size_t>(n));
    for (long i = 0; i < n; ++i) bodies.push_back(gravity::body::numbered(i));
    std::vector<gravity::cell> cells(2 * bodies.size());
    std::vector<gravity::vector> pulls(bodies.size());
    const gravity::tree tree{bodies.data(), n, cells.data()};

    const double start = mini::job::time();
    for (int step = 0; step < gravity::steps; ++step) {
      if (step != 0) {
#pragma omp parallel for
        for (std::size_t i = 0; i < bodies.size(); ++i) bodies[i].advance(pulls[i]);
      }
      sorting::sort(bodies.begin(), bodies.end());  // NOLINT(modernize-use-ranges)
#pragma omp parallel
#pragma omp single
      build(tree, tree.root());
      walk(tree, job, pulls);
    }
    const double seconds = mini::job::time() - start;
    return job.verdict(tree.error(pulls.data()), gravity::tolerance, seconds);
  });
}
