// Its sums are plain ones, whose bits vary.
#include "mini_apps/cg.hpp"

#include <sys/mman.h>

#include "session.hpp"

namespace {

double over_rows(const cg::slab& grid, const auto& row) {
  double sum = 0;
#pragma omp parallel for collapse(2) schedule(static) reduction(+ : sum)
  for (cg::index k = 1; k <= grid.depth; ++k) {
    for (cg::index j = 1; j <= grid.side; ++j) sum += row(k, j);
  }
  return sum;
}

/// Zeros on huge pages, for the loops to touch first. The offset keeps arrays off each other's
/// sets.
double* field(const cg::slab& grid, std::size_t offset) {
  const std::size_t bytes =
      (static_cast<std::size_t>(grid.plane() * (grid.depth + 2)) + offset) * sizeof(double);
  void* const pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc{};
  madvise(pages, bytes, MADV_HUGEPAGE);
  double* const values = static_cast<double*>(pages) + offset;
  over_rows(grid,
            [&](auto k, auto j) { return *std::fill_n(values + grid.row(k, j), grid.side, 0); });
  return values;
}

}  // namespace

int main(int argc, char** argv) {
  return run_twin([&](const mini::job& job) {
    const cg::slab grid{mini::size_from(argc, argv, 96, job.ranks, 2000), job};
    const cg::system system{grid, field(grid, 0), field(grid, 56), field(grid, 112),
                            field(grid, 168)};
    const double first =
        over_ranks(over_rows(grid, [&](auto k, auto j) { return system.start(k, j); }));
    double square = first;
    const double start = mini::job::time();
    for (int step = 0; square > cg::reduction * first && step < cg::most_steps; ++step) {
      grid.exchange_halo(system.p);
      const double old = square;
      const double alpha =
          old / over_ranks(over_rows(grid, [&](auto k, auto j) { return system.apply(k, j); }));
      square =
          over_ranks(over_rows(grid, [&](auto k, auto j) { return system.advance(k, j, alpha); }));
      const double beta = square / old;
#pragma omp parallel for collapse(2) schedule(static)
      for (cg::index k = 1; k <= grid.depth; ++k) {
        for (cg::index j = 1; j <= grid.side; ++j) system.turn(k, j, beta);
      }
    }
    const double seconds = mini::job::time() - start;
    return job.verdict(system.error(), cg::tolerance, seconds);
  });
}
