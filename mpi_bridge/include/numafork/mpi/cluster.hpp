#pragma once

#include <mpi.h>

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <numafork/loops/exact_sum.hpp>
#include <numafork/loops/reduce.hpp>
#include <numafork/mpi/exploration.hpp>
#include <numafork/mpi/ledgers.hpp>
#include <numafork/pool/pool.hpp>
#include <numafork/topology/api.hpp>

namespace numafork::mpi {

/// What every rank throws when one has failed. On that rank, the cause is nested in it.
class NUMAFORK_API task_error : public std::runtime_error {
 public:
  task_error(int rank, const std::string& cause)
      : runtime_error{"numafork: rank " + std::to_string(rank) + " failed: " + cause},
        rank_{rank} {}
  [[nodiscard]] int rank() const noexcept { return rank_; }

 private:
  int rank_;
};

/// Called about ten times a second, and at the end, on the calling thread, with the number of tasks
/// that all ranks have run. Each rank may have one or not.
using progress_callback = std::function<void(std::uint64_t done)>;

/// All but `progress` must be the same on every rank.
struct split_options {
  /// If false, each task runs on the rank that the first split gives it to.
  bool steal = true;
  /// Each task's cost, in any unit, for the first split and for steals. Empty means equal.
  std::span<const double> costs{};
  progress_callback progress{};
};

/// One rank's counts, since the cluster was made.
struct cluster_stats {
  std::uint64_t tasks = 0;
  std::uint64_t steals_on_node = 0;
  std::uint64_t steals_off_node = 0;
  std::uint64_t failed_steals = 0;
  std::uint64_t messages = 0;  ///< Sent to single ranks.
};

namespace detail {

class bridge;

enum class call_kind : std::uint8_t { for_each, map, reduce, explore, all_reduce };

/// What keeps one rank from making a call.
enum class call_fault : std::uint8_t { none, bad_bounds, no_memory };

/// What all ranks must agree on.
struct call_terms {
  call_kind kind;
  std::int64_t first = 0;  ///< The bounds' bits. Zero if the range is empty.
  std::uint64_t count = 0;
  std::size_t value_size = 0;  ///< Zero if a codec writes the results.
  call_fault fault = call_fault::none;
};

struct range_call : call_terms {
  std::uint64_t leaf;  ///< How many tasks are best kept together.
  const split_options& options;
  std::function<std::unique_ptr<range_ledger>()> make_ledger;
};

template <class... T>
constexpr bool check_transferable() {
  static_assert((transferable<T> && ...),
                "numafork: this type cannot travel between ranks; specialise numafork::mpi::codec");
  return (transferable<T> && ...);
}

}  // namespace detail

/// The ranks of a communicator, and a pool on each. Top-level tasks are spread over the ranks; each
/// runs on one pool, where it may fork and loop.
///
/// The constructor and the calls that run work are collective, and every rank gets the result. Call
/// them from the thread that started MPI, or from any one at a time with MPI_THREAD_SERIALIZED;
/// otherwise, or while MPI is not running, they throw std::logic_error. If a task throws, every
/// rank throws task_error; if ranks disagree on the arguments, std::invalid_argument. The cluster
/// stays usable.
class NUMAFORK_API cluster {
 public:
  /// Uses the common pool. If the communicator has all of a node's ranks, they divide its cores
  /// exactly, and the common pool restarts if that changes its plan. The communicator may then be
  /// freed.
  explicit cluster(MPI_Comm ranks = MPI_COMM_WORLD);
  /// Uses a pool of yours, which must outlive the calls, and is left as it is.
  cluster(MPI_Comm ranks, pool& own);
  ~cluster();
  cluster(const cluster&) = delete;
  cluster& operator=(const cluster&) = delete;

  /// In the communicator that was given.
  [[nodiscard]] int rank() const noexcept;
  [[nodiscard]] int size() const noexcept;
  [[nodiscard]] cluster_stats stats() const noexcept;

  /// Calls body(i), on some rank, once for each i in [first, last).
  template <loop_bound First, loop_bound Last,
            point_function<index_range<index_t<First, Last>>> Body>
  void for_each(First first, Last last, const Body& body, const split_options& options = {}) {
    const auto space = range_of(detail::call_kind::for_each, first, last);
    const auto task = [&](std::uint64_t i) { static_cast<void>(body(space[i])); };
    run_in_place(
        detail::call_kind::for_each, space, task, 0, [] { return std::span<std::byte>{}; },
        options);
  }

  /// The same, and returns the results in index order.
  template <loop_bound First, loop_bound Last,
            point_function<index_range<index_t<First, Last>>> Body>
  [[nodiscard]] auto map(First first, Last last, const Body& body,
                         const split_options& options = {}) {
    const auto space = range_of(detail::call_kind::map, first, last);
    using value = std::decay_t<decltype(body(space[0]))>;
    if constexpr (detail::travels_in_blocks<value>) {
      std::vector<value> all;
      const auto task = [&](std::uint64_t i) { std::construct_at(all.data() + i, body(space[i])); };
      const auto room = [&] {
        if (all.empty()) all = std::vector<value>(space.size());
        return std::as_writable_bytes(std::span{all});
      };
      run_in_place(detail::call_kind::map, space, task, sizeof(value), room, options);
      return all;
    } else if constexpr (detail::check_transferable<value>()) {
      const auto task = [&](std::uint64_t i) -> value { return body(space[i]); };
      return run<detail::all_results<value, decltype(task)>>(detail::call_kind::map, space, 1, 0,
                                                             options, task)
          ->take_all();
    }
  }

  /// As parallel_reduce on one process, with the same bits.
  template <loop_bound First, loop_bound Last, class Identity,
            point_function<index_range<index_t<First, Last>>> Map, class Combine>
  [[nodiscard]] auto reduce(First first, Last last, Identity identity, Map&& map, Combine&& combine,
                            const split_options& options = {}) {
    namespace local = numafork::detail;
    const auto space = range_of(detail::call_kind::reduce, first, last);
    using value =
        local::reduced_t<Identity, local::point_value_t<Map, index_range<index_t<First, Last>>>,
                         Combine>;
    if constexpr (detail::check_transferable<value>()) {
      const auto joiner = local::carried<Combine>(combine);
      const auto leaf = local::leaf_of_points<value>(space, local::carried<Map>(map), joiner);
      return run_reduction<value>(space, std::move(identity), leaf, joiner, 0, options);
    }
  }

  /// Calls visit(node, result, spawn) for the root, and for each node given to spawn, on any rank.
  /// Each worker adds to its own copy of `identity`, and the copies are combined in any order. The
  /// root is that of rank 0.
  template <class Node, std::copy_constructible Result, class Visit,
            std::invocable<Result, Result> Combine>
  [[nodiscard]] Result explore(Node root, Result identity, const Visit& visit,
                               const Combine& combine, const progress_callback& progress = {}) {
    if constexpr (detail::check_transferable<Node, Result>()) {
      detail::exploration<Node, Result, Visit, Combine> tree{std::move(root), std::move(identity),
                                                             visit, combine};
      run_tree(tree, progress, [&](reader& in) { tree.replace_total(in); });
      return std::move(tree.total());
    } else {
      return identity;
    }
  }

  /// The sum of every rank's. Its value has the same bits for any division of the terms.
  [[nodiscard]] exact_sum all_reduce(const exact_sum& own);

 protected:
  // These also serve the C interface, whose values have a size and no type.

  /// Stands for this rank's call, and has every rank throw. One must not throw alone.
  void refuse(detail::call_kind kind, detail::call_fault why);

  /// room() allocates on its first call, which is made where a failure reaches every rank.
  template <class Task>
  void run_in_place(detail::call_kind kind, auto space, const Task& task, std::size_t value_size,
                    const auto& room, const split_options& options) {
    run<detail::placed_results<Task>>(kind, space, 1, value_size, options, task, value_size, room);
  }

  template <class T, class Leaf, class Combine>
  T run_reduction(auto space, auto identity, const Leaf& leaf, const Combine& combine,
                  std::size_t value_size, const split_options& options) {
    const numafork::detail::pieces leaves = numafork::detail::leaves_for(space.size());
    std::vector<T> total = run<detail::reduced_results<T, Leaf, Combine>>(
                               detail::call_kind::reduce, space, leaves.size, value_size, options,
                               leaves, leaf, combine)
                               ->take_all();
    return total.empty() ? static_cast<T>(std::move(identity))
                         : static_cast<T>(std::move(total.front()));
  }

 private:
  template <class First, class Last>
  index_range<index_t<First, Last>> range_of(detail::call_kind kind, First first, Last last) try {
    return {first, last};
  } catch (const std::invalid_argument&) {
    refuse(kind, detail::call_fault::bad_bounds);
    throw;
  }

  template <class Ledger, class Index>
  std::unique_ptr<Ledger> run(detail::call_kind kind, index_range<Index> space, std::uint64_t leaf,
                              std::size_t value_size, const split_options& options,
                              const auto&... parts) {
    const auto make = [&] { return std::make_unique<Ledger>(parts...); };
    const auto first = static_cast<std::int64_t>(space.size() != 0 ? space.first : Index{});
    auto all = run_range({{kind, first, space.size(), value_size}, leaf, options, std::cref(make)});
    return std::unique_ptr<Ledger>{static_cast<Ledger*>(all.release())};
  }

  std::unique_ptr<detail::range_ledger> run_range(const detail::range_call& call);
  void run_tree(detail::tree_ledger& tree, const progress_callback& progress,
                const std::function<void(reader&)>& take_total);

  std::unique_ptr<detail::bridge> bridge_;
};

}  // namespace numafork::mpi
