// What a cluster is made of, and the steps of a collective call.
#pragma once

#include <atomic>
#include <exception>
#include <functional>

#include <numafork/mpi/cluster.hpp>

#include "balancer.hpp"
#include "channel.hpp"
#include "node_share.hpp"
#include "split.hpp"

namespace numafork::mpi::detail {

class bridge {
 public:
  /// Divides the node's cores. Without a pool, it takes the common one.
  bridge(MPI_Comm ranks, const node_ranks& node, pool* own);

  /// Held for a call. Throws std::logic_error unless this thread may make one now.
  class turn {
   public:
    explicit turn(bridge& taken);
    ~turn() { bridge_.is_in_use_ = false; }
    turn(const turn&) = delete;
    turn& operator=(const turn&) = delete;

   private:
    bridge& bridge_;
  };

  // These are collective.

  /// Throws std::invalid_argument, on every rank, unless all make the same call with sound
  /// arguments. Returns whether any wants progress. A sum is replaced by that of all ranks.
  bool agree(const call_terms& call, const split_options& options = {}, exact_sum* sum = nullptr);

  /// Runs the work to its end. Returns false if some rank has failed.
  bool balance(workload& work, bool steals, bool counts_progress,
               const progress_callback& progress) noexcept;

  /// Merges the ledgers into the first rank's, and has each other rank `take` the total. Throws
  /// task_error if any rank has an error. A rank with no ledger must know that one has.
  void share_results(ledger* own, std::exception_ptr error,
                     const std::function<void(reader&)>& take);

  /// Gives every rank the others' blocks of an array. This rank's ends at `own_end`.
  void share_blocks(std::span<std::byte> array, std::uint64_t own_end) noexcept;

  /// Throws task_error, on every rank, if `step` throws on any.
  void together(const std::function<void()>& step);

  int rank = 0;
  channel link;
  pool* workers = nullptr;
  worker_share share;
  cluster_stats stats;

 private:
  node_span node_;
  std::atomic<bool> is_in_use_{false};
};

}  // namespace numafork::mpi::detail
