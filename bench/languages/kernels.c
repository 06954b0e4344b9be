#include "kernels.h"

static inline void stencil_row(long line, long first, long last, const double* in, double* out) {
  for (long at = first; at < last; ++at) {
    out[at] = in[at] + in[at - 1] + in[at + 1] + in[at - line] + in[at + line] +
              in[at - (line * line)] + in[at + (line * line)];
  }
}

#ifdef _OPENMP

void axpy(int n, double a, const double* x, double* y) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) y[i] += a * x[i];
}

double dot(int n, const double* x, const double* y) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; ++i) sum += x[i] * y[i];
  return sum;
}

void two_heavy(int steps, double* out) {
#pragma omp parallel for
  for (long i = 0; i < 2; ++i) out[16 * i] = spin(steps);
}

void stencil(int side, const double* in, double* out) {
  const long line = side + 2;
#pragma omp parallel for collapse(2)
  for (long k = 1; k <= side; ++k) {
    for (long j = 1; j <= side; ++j) {
      const long row = ((k * line) + j) * line;
      stencil_row(line, row + 1, row + side + 1, in, out);
    }
  }
}

#else

#include <numafork.h>

typedef struct arguments {
  const double* in;
  const double* other;
  double* out;
  double a;
  int size;
} arguments;

static void axpy_part(int64_t first, int64_t last, void* data) {
  const arguments own = *(const arguments*)data;
  for (int64_t i = first; i < last; ++i) own.out[i] += own.a * own.in[i];
}

static void dot_terms(int64_t first, int64_t last, double* terms, void* data) {
  const arguments own = *(const arguments*)data;
  for (int64_t i = first; i < last; ++i) terms[i - first] = own.in[i] * own.other[i];
}

static void heavy_part(int64_t first, int64_t last, void* data) {
  const arguments own = *(const arguments*)data;
  for (int64_t i = first; i < last; ++i) own.out[16 * i] = spin(own.size);
}

static void stencil_part(const numafork_box* part, void* data) {
  const arguments own = *(const arguments*)data;
  const long line = own.size + 2;
  for (int64_t k = part->first[0]; k < part->last[0]; ++k) {
    for (int64_t j = part->first[1]; j < part->last[1]; ++j) {
      const long row = ((k * line) + j) * line;
      stencil_row(line, row + part->first[2], row + part->last[2], own.in, own.out);
    }
  }
}

void axpy(int n, double a, const double* x, double* y) {
  numafork_parallel_for(0, n, axpy_part, &(arguments){.in = x, .out = y, .a = a});
}

double dot(int n, const double* x, const double* y) {
  double sum = 0;
  numafork_parallel_sum(0, n, dot_terms, &(arguments){.in = x, .other = y}, &sum);
  return sum;
}

void two_heavy(int steps, double* out) {
  numafork_parallel_for(0, 2, heavy_part, &(arguments){.out = out, .size = steps});
}

void stencil(int side, const double* in, double* out) {
  const numafork_box cube = {3, {1, 1, 1}, {side + 1, side + 1, side + 1}};
  numafork_parallel_for_box(&cube, stencil_part, &(arguments){.in = in, .out = out, .size = side});
}

#endif
