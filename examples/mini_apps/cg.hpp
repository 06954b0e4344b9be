// The kernels of conjugate gradients on a 27-point stencil. Each works on one row of the grid.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "common.hpp"

namespace cg {

using index = std::ptrdiff_t;

inline constexpr int most_steps = 2000;
inline constexpr double reduction = 1e-20;  // Of the residual's square.
inline constexpr double tolerance = 1e-6;

/// A rank's planes of a cube. With a halo of one, the rows are k in [1, depth] and j in [1, side].
struct slab {
  slab(index points, const mini::job& ranks)
      : side{points},
        below{side * ranks.rank / ranks.ranks},
        depth{(side * (ranks.rank + 1) / ranks.ranks) - below},
        down{ranks.rank > 0 ? ranks.rank - 1 : MPI_PROC_NULL},
        up{ranks.rank + 1 < ranks.ranks ? ranks.rank + 1 : MPI_PROC_NULL} {}

  [[nodiscard]] index line() const { return side + 2; }
  [[nodiscard]] index plane() const { return line() * line(); }
  [[nodiscard]] index row(index k, index j) const { return (k * plane()) + (j * line()) + 1; }

  void exchange_halo(double* p) const {
    const auto count = static_cast<int>(plane());
    MPI_Sendrecv(p + plane(), count, MPI_DOUBLE, down, 0, p + ((depth + 1) * plane()), count,
                 MPI_DOUBLE, up, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(p + (depth * plane()), count, MPI_DOUBLE, up, 1, p, count, MPI_DOUBLE, down, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }

  index side;
  index below;
  index depth;
  int down;
  int up;
};

/// Solves A x = b, where A is 26 on its diagonal and -1 for each neighbour, and x is all ones.
struct system {
  /// Sets r and p to b. Returns the row's part of r . r.
  [[nodiscard]] double start(index k, index j) const {
    const auto reach = [&](index at) { return 1 + (at > 1 ? 1 : 0) + (at < grid.side ? 1 : 0); };
    double square = 0;
    for (index i = 1, at = grid.row(k, j); i <= grid.side; ++i, ++at) {
      p[at] = r[at] = 27 - (reach(grid.below + k) * reach(j) * reach(i));
      square += r[at] * r[at];
    }
    return square;
  }

  /// q = A p. Returns the row's part of p . q.
  [[nodiscard, gnu::noinline]] double apply(index k, index j) const {
    const index line = grid.line();
    const index plane = grid.plane();
    const auto three = [&](const double* at) { return at[-line] + at[0] + at[line]; };
    const auto nine = [&](const double* at) {
      return three(at - plane) + three(at) + three(at + plane);
    };
    const double* const in = p + grid.row(k, j);
    double* const out = q + grid.row(k, j);
    double product = 0;
    double before = nine(in - 1);
    double here = nine(in);
    for (index i = 0; i < grid.side; ++i) {
      const double after = nine(in + i + 1);
      out[i] = (27 * in[i]) - (before + here + after);
      product += in[i] * out[i];
      before = here;
      here = after;
    }
    return product;
  }

  /// Returns the row's part of the new r . r.
  [[nodiscard, gnu::noinline]] double advance(index k, index j, double alpha) const {
    double square = 0;
    for (index at = grid.row(k, j), end = at + grid.side; at < end; ++at) {
      x[at] += alpha * p[at];
      r[at] -= alpha * q[at];
      square += r[at] * r[at];
    }
    return square;
  }

  [[gnu::noinline]] void turn(index k, index j, double beta) const {
    for (index at = grid.row(k, j), end = at + grid.side; at < end; ++at)
      p[at] = r[at] + (beta * p[at]);
  }

  /// The largest, over all ranks.
  [[nodiscard]] double error() const {
    double worst = 0;
    for (index k = 1; k <= grid.depth; ++k) {
      for (index j = 1; j <= grid.side; ++j) {
        for (index i = 0; i < grid.side; ++i) {
          const double miss = std::abs(x[grid.row(k, j) + i] - 1);
          worst = std::isnan(miss) ? HUGE_VAL : std::max(worst, miss);
        }
      }
    }
    MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return worst;
  }

  slab grid;
  double* x;
  double* r;
  double* p;
  double* q;
};

}  // namespace cg
