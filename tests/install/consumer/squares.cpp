#include <numafork/mpi.hpp>

int main() {  // NOLINT(bugprone-exception-escape): a crash is the report.
  const numafork::mpi::environment mpi;
  numafork::mpi::cluster world{MPI_COMM_WORLD};
  return world.reduce(
             0, 1000, 0L, [](long i) { return i * i; }, std::plus{}) == 332'833'500
             ? 0
             : 1;
}
