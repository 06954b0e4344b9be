#pragma once

#include <mpi.h>

namespace numafork::mpi::detail {

/// The ranks of a communicator that share this node's memory.
class node_ranks {
 public:
  explicit node_ranks(MPI_Comm all);
  ~node_ranks() { MPI_Comm_free(&node_); }
  node_ranks(const node_ranks&) = delete;
  node_ranks& operator=(const node_ranks&) = delete;

  /// Collective: exchanges masks, and gives this process its exact share. It does nothing unless
  /// these are all the job's ranks on the node, since the others' claims would be unknown. If it
  /// throws, it has still done its part for the others.
  void divide_cores() const;

  int index = 0;
  int size = 1;
  int leader = 0;  ///< The rank of the first.

 private:
  MPI_Comm node_ = MPI_COMM_NULL;
  bool is_whole_job_ = false;
};

}  // namespace numafork::mpi::detail
