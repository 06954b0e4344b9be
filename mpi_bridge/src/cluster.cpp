#include <numafork/mpi/cluster.hpp>

#include <cstring>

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

// MPI's buffers may not be aligned for an exact_sum.
// NOLINTNEXTLINE(readability-non-const-parameter)
void add_exact_sums(void* terms, void* totals, int* count, MPI_Datatype* /*type*/) {
  for (std::size_t offset = 0; offset < static_cast<std::size_t>(*count) * sizeof(exact_sum);
       offset += sizeof(exact_sum)) {
    const auto at = [&](void* sums) {
      return std::span{static_cast<std::byte*>(sums) + offset, sizeof(exact_sum)};
    };
    auto sum = reader{at(totals)}.read<exact_sum>();
    sum += reader{at(terms)}.read<exact_sum>();
    std::memcpy(at(totals).data(), &sum, sizeof sum);
  }
}

}  // namespace

cluster::cluster(MPI_Comm ranks) : bridge_{connect(ranks, nullptr)} {}
cluster::cluster(MPI_Comm ranks, pool& own) : bridge_{connect(ranks, &own)} {}
cluster::~cluster() = default;

int cluster::rank() const noexcept { return bridge_->rank; }
int cluster::size() const noexcept { return bridge_->link.size(); }
int cluster::workers() const noexcept { return bridge_->workers->size(); }

cluster_stats cluster::stats() const noexcept {
  cluster_stats counts = bridge_->stats;
  counts.messages = bridge_->link.messages_sent();
  return counts;
}

std::unique_ptr<detail::range_ledger> cluster::run_range(const detail::range_call& call) {
  const bridge::turn own_turn{*bridge_};
  const bool counts_progress = bridge_->agree(call.kind, call.first, call.count, call.options);
  if (call.count == 0) return call.make_ledger();

  const detail::on_own_cores polling{*bridge_};
  detail::range_work work{*bridge_->workers, call, bridge_->share};
  const bool is_whole =
      bridge_->balance(work, call.options.steal, counts_progress, call.options.progress);
  auto results = is_whole ? work.take_ledger() : nullptr;
  bridge_->share_results(results.get(), work.error(), [&](reader& in) {
    results = call.make_ledger();
    results->merge(in);
  });
  return results;
}

void cluster::run_tree(detail::tree_ledger& tree, const progress_callback& progress,
                       const std::function<void(reader&)>& take_total) {
  const bridge::turn own_turn{*bridge_};
  const bool counts_progress =
      bridge_->agree(detail::call_kind::explore, 0, 0, {.progress = progress});
  const detail::on_own_cores polling{*bridge_};
  detail::tree_work work{*bridge_->workers, tree, rank() == 0};
  const bool is_whole = bridge_->balance(work, true, counts_progress, progress);
  if (is_whole) work.attempt([&] { tree.sum_up(); });
  bridge_->share_results(is_whole ? &tree : nullptr, work.error(), take_total);
}

void cluster::refuse_bounds(detail::call_kind kind) {
  const bridge::turn own_turn{*bridge_};
  bridge_->agree(kind, 0, 0, {}, true);
}

exact_sum cluster::all_reduce(const exact_sum& own) {
  const bridge::turn own_turn{*bridge_};
  bridge_->agree(detail::call_kind::all_reduce, 0, 0, {});
  if (size() == 1) return own;
  // Made once, and left to MPI_Finalize.
  static const auto how = [] {
    std::pair<MPI_Datatype, MPI_Op> made;
    MPI_Type_contiguous(sizeof(exact_sum), MPI_BYTE, &made.first);
    MPI_Type_commit(&made.first);
    MPI_Op_create(add_exact_sums, 1, &made.second);
    return made;
  }();
  exact_sum total;
  bridge_->link.reduce_all(&own, &total, 1, how.first, how.second);
  return total;
}

}  // namespace numafork::mpi
