#include "node_share.hpp"

#include <algorithm>
#include <exception>
#include <numeric>
#include <vector>

#include <numafork/pool/pool.hpp>
#include <numafork/topology/allowance.hpp>

namespace numafork::mpi::detail {

node_ranks::node_ranks(MPI_Comm all) {
  MPI_Comm_rank(all, &leader);
  MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, leader, MPI_INFO_NULL, &node_);
  MPI_Comm_rank(node_, &index);
  MPI_Comm_size(node_, &size);
  MPI_Bcast(&leader, 1, MPI_INT, 0, node_);
  int likeness = MPI_UNEQUAL;
  MPI_Comm_compare(all, MPI_COMM_WORLD, &likeness);
  is_whole_job_ = likeness != MPI_UNEQUAL;
}

void node_ranks::divide_cores() const {
  cpu_set own;  // Empty tells the others to leave things as they are.
  std::exception_ptr error;
  try {
    const launch started = this_launch();
    const int launched = started.on_node.count;
    // With more, the launcher counts ranks that MPI does not, as in a job of several programs.
    const bool is_complete = started.kind == launcher::none ? is_whole_job_ : size >= launched;
    if (is_complete && !this_exact_share()) own = this_allowance(this_machine()).mask;
  } catch (...) {
    error = std::current_exception();
  }

  const auto ranks = static_cast<std::size_t>(size);
  const int own_size = static_cast<int>(own.size());
  std::vector<int> sizes(ranks);
  MPI_Allgather(&own_size, 1, MPI_INT, sizes.data(), 1, MPI_INT, node_);
  if (error) std::rethrow_exception(error);
  if (std::ranges::count(sizes, 0) != 0) return;

  std::vector<int> starts(ranks + 1);
  std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
  std::vector<int> cpus(static_cast<std::size_t>(starts.back()));
  MPI_Allgatherv(own.data(), own_size, MPI_INT, cpus.data(), sizes.data(), starts.data(), MPI_INT,
                 node_);
  std::vector<cpu_set> masks;
  masks.reserve(ranks);
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    masks.emplace_back(cpus.begin() + starts[rank], cpus.begin() + starts[rank + 1]);
  }
  set_exact_share(
      {{index, size}, own, divide_node(this_machine(), masks)[static_cast<std::size_t>(index)]});
  numafork::detail::replan_common_pool();
}

}  // namespace numafork::mpi::detail
