#include <numafork/mpi/environment.hpp>

#include "channel.hpp"

namespace numafork::mpi {

environment::environment() {
  int has_started = 0;
  MPI_Initialized(&has_started);
  owns_mpi_ = has_started == 0;
  if (int provided = 0; owns_mpi_)
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  if (detail::has_mpi_ended()) detail::check_mpi_is_usable();
}

environment::~environment() {
  if (owns_mpi_ && std::uncaught_exceptions() == uncaught_before_ && !detail::has_mpi_ended()) {
    MPI_Finalize();
  }
}

}  // namespace numafork::mpi
