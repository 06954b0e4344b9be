#include <numafork/mpi/cluster.hpp>

#include "bridge.hpp"
#include "range_work.hpp"
#include "tree_work.hpp"

namespace numafork::mpi {
namespace {

using detail::bridge;

std::unique_ptr<bridge> connect(MPI_Comm ranks, pool* own) {
  detail::check_mpi_is_usable();
  int is_inter = 0;
  if (ranks == MPI_COMM_NULL || (MPI_Comm_test_inter(ranks, &is_inter), is_inter != 0)) {
    throw std::invalid_argument{
        "numafork: a cluster needs a communicator that is neither null nor an intercommunicator"};
  }
  return std::make_unique<bridge>(ranks, detail::node_ranks{ranks}, own);
}

}  // namespace

cluster::cluster(MPI_Comm ranks) : bridge_{connect(ranks, nullptr)} {}
cluster::cluster(MPI_Comm ranks, pool& own) : bridge_{connect(ranks, &own)} {}
cluster::~cluster() = default;

int cluster::rank() const noexcept { return bridge_->rank; }
int cluster::size() const noexcept { return bridge_->link.size(); }

cluster_stats cluster::stats() const noexcept {
  cluster_stats counts = bridge_->stats;
  counts.messages = bridge_->link.messages_sent();
  return counts;
}

std::unique_ptr<detail::range_ledger> cluster::run_range(const detail::range_call& call) {
  const bridge::turn own_turn{*bridge_};
  const bool counts_progress = bridge_->agree(call, call.options);
  if (call.count == 0) return call.make_ledger();

  detail::range_work work{*bridge_->workers, call, bridge_->share};
  const bool is_whole =
      bridge_->balance(work, call.options.steal, counts_progress, call.options.progress);
  auto results = is_whole ? work.take_ledger() : nullptr;
  const auto array = results ? results->array() : std::nullopt;
  bridge_->share_results(array ? nullptr : results.get(), work.error(), [&](reader& in) {
    results = call.make_ledger();
    results->merge(in);
  });
  if (array) bridge_->share_blocks(*array, results->tasks.last * call.value_size);
  return results;
}

void cluster::run_tree(detail::tree_ledger& tree, const progress_callback& progress,
                       const std::function<void(reader&)>& take_total) {
  const bridge::turn own_turn{*bridge_};
  // A copy might allocate, and fail on this rank alone.
  split_options options;
  if (progress) options.progress = std::cref(progress);
  const bool counts_progress = bridge_->agree({detail::call_kind::explore}, options);
  detail::tree_work work{*bridge_->workers, tree, rank() == 0};
  const bool is_whole = bridge_->balance(work, true, counts_progress, progress);
  if (is_whole) work.attempt([&] { tree.sum_up(); });
  bridge_->share_results(is_whole ? &tree : nullptr, work.error(), take_total);
}

void cluster::refuse(detail::call_kind kind, detail::call_fault why) {
  const bridge::turn own_turn{*bridge_};
  bridge_->agree({.kind = kind, .fault = why});
}

exact_sum cluster::all_reduce(const exact_sum& own) {
  const bridge::turn own_turn{*bridge_};
  exact_sum total = own;
  bridge_->agree({detail::call_kind::all_reduce}, {}, &total);
  return total;
}

}  // namespace numafork::mpi
