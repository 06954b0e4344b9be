#include "bridge.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <cstdio>
#include <optional>
#include <string_view>
#include <system_error>

#include <numafork/async/blocking.hpp>

namespace numafork::mpi::detail {
namespace {

/// For a failure that leaves the other ranks waiting for ever.
[[noreturn]] void abort_job() noexcept {
  std::fputs("numafork: no memory for a message between ranks, so the job must end\n", stderr);
  MPI_Abort(MPI_COMM_WORLD, 1);
  std::terminate();
}

std::string describe(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "an exception of unknown type";
  }
}

/// What a rank passes up the tree and down again: the error of the lowest rank, or else results.
class parcel {
 public:
  parcel(int rank, ledger* results, std::exception_ptr error) : rank_{rank}, results_{results} {
    if (error) fail(std::move(error));
  }

  [[nodiscard]] bytes pack() {
    if (!has_failed() && results_ != nullptr) {
      bytes packed;
      attempt([&] {
        writer out;
        out.write(has_results);
        results_->pack(out);
        packed = out.take();
        channel::pad(packed);
      });
      if (!has_failed()) return packed;
    }
    writer out;
    out.write(failed_rank_);
    out.write(cause_);
    return out.take();
  }

  /// Returns the results in another rank's parcel, or else notes its error.
  std::optional<reader> open(const bytes& packed) {
    reader in{packed};
    const int other = in.read<int>();
    if (other == has_results) return in;
    if (other < failed_rank_) {
      failed_rank_ = other;
      cause_ = in.read<std::string>();
    }
    return std::nullopt;
  }

  void merge(const bytes& packed) {
    std::optional<reader> in = open(packed);
    if (in && !has_failed() && results_ != nullptr) attempt([&] { results_->merge(*in); });
  }

  void throw_any_error() const {
    if (!has_failed()) return;
    if (failed_rank_ != rank_) throw task_error{failed_rank_, cause_};
    try {
      std::rethrow_exception(own_error_);
    } catch (...) {
      std::throw_with_nested(task_error{failed_rank_, cause_});
    }
  }

 private:
  static constexpr int has_results = -1;
  static constexpr int nobody = INT_MAX;

  [[nodiscard]] bool has_failed() const noexcept { return failed_rank_ != nobody; }

  void fail(std::exception_ptr error) {
    failed_rank_ = rank_;
    cause_ = describe(error);
    own_error_ = std::move(error);
  }

  void attempt(const auto& step) {
    try {
      step();
    } catch (...) {
      fail(std::current_exception());
    }
  }

  int rank_;
  ledger* results_;
  int failed_rank_ = nobody;
  std::string cause_;
  std::exception_ptr own_error_;
};

/// A binomial tree: a rank's children follow it, and each leads twice as many as the one before.
/// Returns what the first rank sent down.
bytes pass_up_and_down(channel& link, parcel& own) noexcept try {
  const int position = link.position();
  std::vector<int> children;
  for (long step = 1; (position & step) == 0 && position + step < link.size(); step *= 2) {
    children.insert(children.begin(), static_cast<int>(position + step));
    own.merge(link.receive(children.front(), tag::gather));
  }
  if (link.size() == 1) return {};
  bytes packed = own.pack();
  if (position != 0) {
    const int parent = position & (position - 1);
    link.send_and_wait({&parent, 1}, tag::gather, packed);
    packed = bytes{};
    packed = link.receive(parent, tag::broadcast);
  }
  link.send_and_wait(children, tag::broadcast, packed);
  return packed;
} catch (...) {
  abort_job();
}

}  // namespace

bridge::bridge(MPI_Comm ranks, const node_ranks& node, pool* own)
    : link{ranks, node.leader}, workers{own}, node_{link.position() - node.index, node.size} {
  MPI_Comm_rank(ranks, &rank);
  together([&] {
    node.divide_cores();
    if (workers == nullptr) workers = &common_pool();
  });
  share.own = static_cast<std::uint64_t>(workers->size());
  MPI_Scan(&share.own, &share.before, 1, MPI_UINT64_T, MPI_SUM, link.communicator());
  share.before -= share.own;
  share.total = share.own;
  link.reduce_all(&share.total, 1, MPI_UINT64_T, MPI_SUM);
}

bridge::turn::turn(bridge& taken) : bridge_{taken} {
  check_mpi_is_usable();
  if (taken.is_in_use_.exchange(true)) {
    throw std::logic_error{
        "numafork: a cluster runs one call at a time, so its tasks cannot call it"};
  }
}

bool bridge::agree(const call_terms& call, const split_options& options, exact_sum* sum) {
  const auto costs = options.costs;
  const auto is_sound = [](double cost) { return std::isfinite(cost) && cost >= 0; };
  const bool has_bad_costs =
      !costs.empty() && (costs.size() != call.count || !std::ranges::all_of(costs, is_sound));
  const std::string_view cost_bytes{reinterpret_cast<const char*>(costs.data()),
                                    costs.size_bytes()};

  struct spread {
    spread(std::int64_t own) : most{own}, not_least{~own} {}
    [[nodiscard]] bool differs() const { return most != ~not_least; }
    [[nodiscard]] std::string text() const {
      return "from " + std::to_string(~not_least) + " to " + std::to_string(most);
    }
    std::int64_t most;
    std::int64_t not_least;  // So that one maximum finds both.
  };
  struct {
    spread kind, first, count, value_size, split;
    std::int64_t has_bad_costs, fault, has_progress;
  } all{static_cast<std::int64_t>(call.kind),
        call.first,
        static_cast<std::int64_t>(call.count),
        static_cast<std::int64_t>(call.value_size),
        static_cast<std::int64_t>(std::hash<std::string_view>{}(cost_bytes) +
                                  (options.steal ? 1 : 0)),
        has_bad_costs ? 1 : 0,
        static_cast<std::int64_t>(call.fault),
        options.progress ? 1 : 0};
  census counted{std::bit_cast<census::numbers>(all), sum != nullptr ? *sum : exact_sum{}};
  link.take(counted);
  all = std::bit_cast<decltype(all)>(counted.greatest);

  const auto refuse = [](const std::string& why) {
    throw std::invalid_argument{"numafork: " + why};
  };
  if (all.kind.differs()) refuse("the ranks are making different calls on the cluster");
  const auto fault = static_cast<call_fault>(all.fault);
  if (fault == call_fault::no_memory) throw std::bad_alloc{};
  if (fault == call_fault::bad_bounds)
    refuse("on some rank, the bounds do not fit one type; give both the same");
  if (all.count.differs())
    refuse("the ranks disagree on the range: its length is " + all.count.text());
  if (all.first.differs())
    refuse("the ranks disagree on the range: its first index is " + all.first.text());
  if (all.value_size.differs()) refuse("the ranks disagree on the size of a value");
  if (all.has_bad_costs != 0)
    refuse("costs must hold one finite number for each task, and none below 0");
  if (all.split.differs()) refuse("the ranks disagree on the costs, or on whether to steal");
  if (sum != nullptr) *sum = counted.sum;
  return all.has_progress != 0;
}

bool bridge::balance(workload& work, bool steals, bool counts_progress,
                     const progress_callback& progress) noexcept try {
  balancer protocol{link, work, {node_, steals, counts_progress, progress}, stats};
  // A caller inside invoke would keep a worker from its seat.
  auto run = [&] { protocol.run(); };
  try {
    numafork::detail::run_waiting(numafork::detail::call_erased<decltype(run)>, &run);
  } catch (const std::system_error&) {
    work.fail(std::current_exception());
    run();
  }
  return !protocol.was_stopped();
} catch (...) {
  abort_job();
}

void bridge::share_results(ledger* own, std::exception_ptr error,
                           const std::function<void(reader&)>& take) {
  parcel all{rank, own, std::move(error)};
  const bytes packed = pass_up_and_down(link, all);
  std::optional<reader> total = packed.empty() ? std::nullopt : all.open(packed);
  all.throw_any_error();
  if (total) together([&] { link.position() != 0 ? take(*total) : void(); });
}

void bridge::share_blocks(std::span<std::byte> array, std::uint64_t own_end) noexcept try {
  link.gather_all(array, own_end);
} catch (...) {
  abort_job();
}

void bridge::together(const std::function<void()>& step) {
  std::exception_ptr error;
  try {
    step();
  } catch (...) {
    error = std::current_exception();
  }
  share_results(nullptr, std::move(error), {});
}

}  // namespace numafork::mpi::detail
