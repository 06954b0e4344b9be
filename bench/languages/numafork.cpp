#include <numafork/loops/parallel_for.hpp>
#include <numafork/loops/reduce.hpp>

#include "kernels.h"

namespace nf = numafork;

void axpy(int n, double a, const double* x, double* y) {
  nf::parallel_for(0, n, [=](int i) { y[i] += a * x[i]; });
}

double dot(int n, const double* x, const double* y) {
  return nf::parallel_sum(0, n, [=](int i) { return x[i] * y[i]; });
}

void two_heavy(int steps, double* out) {
  nf::parallel_for(0L, 2L, [=](long i) { out[16 * i] = spin(steps); });
}

void stencil(int side, const double* in, double* out) {
  const long line = side + 2;
  nf::parallel_for(nf::box{{1, side + 1}, {1, side + 1}, {1, side + 1}},
                   [=](long k, long j, long i) {
                     const long at = (((k * line) + j) * line) + i;
                     out[at] = in[at] + in[at - 1] + in[at + 1] + in[at - line] + in[at + line] +
                               in[at - (line * line)] + in[at + (line * line)];
                   });
}
