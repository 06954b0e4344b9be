#pragma once

#include "mini_apps/common.hpp"

/// The main function of a mini-app's OpenMP twin.
int run_twin(const auto& program) {
  int granted = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
  const int status = mini::run([&] {
#pragma omp parallel
    asm volatile("");  // Starts the threads before the clock does.
    return program(mini::job{});
  });
  MPI_Finalize();
  return status;
}

inline double over_ranks(double own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return own;
}
