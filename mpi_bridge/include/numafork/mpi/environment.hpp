#pragma once

#include <exception>

#include <numafork/topology/api.hpp>

namespace numafork::mpi {

/// Starts MPI, with MPI_THREAD_FUNNELED, and ends it. It does neither if MPI has started already.
class NUMAFORK_API environment {
 public:
  /// Throws std::logic_error after MPI_Finalize.
  environment();
  /// Leaves MPI running if an exception is on its way: other ranks may never reach MPI_Finalize,
  /// and the launcher ends the job when this one exits.
  ~environment();
  environment(const environment&) = delete;
  environment& operator=(const environment&) = delete;

 private:
  bool owns_mpi_ = false;
  int uncaught_before_ = std::uncaught_exceptions();
};

}  // namespace numafork::mpi
