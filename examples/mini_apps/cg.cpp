// Usage: mpirun cg [SIDE]
// Conjugate gradients. Every residual has the same bits for any ranks and workers, since no row is
// ever divided and the rows' sums are added exactly.
#include "cg.hpp"

#include <vector>

#include <numafork/mpi.hpp>
#include <numafork/numafork.hpp>

namespace nf = numafork;

int main(int argc, char** argv) {
  return mini::run([&] {
    const nf::mpi::environment mpi;
    nf::mpi::cluster world{MPI_COMM_WORLD};
    const mini::job job;
    const cg::slab grid{mini::size_from(argc, argv, 96, job.ranks, 2000), job};

    const nf::box rows{{1, grid.depth + 1}, {1, grid.side + 1}};
    const nf::box interior{rows.sides[0], rows.sides[1], rows.sides[1]};
    const nf::box stored{{0, grid.depth + 2}, {0, grid.line()}, {0, grid.line()}};
    nf::array<double> x(interior, stored);
    nf::array<double> r(interior, stored);
    nf::array<double> p(interior, stored);
    nf::array<double> q(interior, stored);
    const cg::system system{grid, x.data(), r.data(), p.data(), q.data()};
    const auto total = [&](const nf::exact_sum& own) { return world.all_reduce(own).value(); };

    std::vector squares{
        total(nf::parallel_exact_sum(rows, [&](auto k, auto j) { return system.start(k, j); }))};
    const double start = mini::job::time();
    while (squares.back() > cg::reduction * squares.front() && squares.size() <= cg::most_steps) {
      grid.exchange_halo(p.data());
      const double old = squares.back();
      const double alpha = old / total(nf::parallel_exact_sum(
                                     rows, [&](auto k, auto j) { return system.apply(k, j); }));
      squares.push_back(total(nf::parallel_exact_sum(
          rows, [&](auto k, auto j) { return system.advance(k, j, alpha); })));
      const double beta = squares.back() / old;
      nf::parallel_for(rows, [&](auto k, auto j) { system.turn(k, j, beta); });
    }
    const double seconds = mini::job::time() - start;

    for (const double square : squares) {
      if (job.rank == 0) std::printf("residual %a\n", std::sqrt(square));
    }
    return job.verdict(system.error(), cg::tolerance, seconds);
  });
}
