/* The same loops in each language, with numafork or with OpenMP. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

void axpy(int n, double a, const double* x, double* y);
double dot(int n, const double* x, const double* y);
/* Two iterations, which each call spin. */
void two_heavy(int steps, double* out);
/* Seven points, on a cube with a halo of one. */
void stencil(int side, const double* in, double* out);

double spin(int steps);

#ifdef __cplusplus
}
#endif
