// Reductions. For one binary, a result's bits depend only on the range, the functions and any
// grain: not on the workers or their steals. They are called, and throw, as parallel_for is and
// does.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include <numafork/loops/exact_sum.hpp>
#include <numafork/loops/ranges.hpp>
#include <numafork/loops/reduction_tree.hpp>

namespace numafork {
namespace detail {

template <class Function, class Space>
using point_value_t = decltype(at_point(std::declval<const Function&>(), std::declval<Space>()));

template <class Function, class Space>
using row_value_t = decltype(at_row(std::declval<const Function&>(), std::declval<Space>()));

/// What `combine` makes of an identity and a value, so that 0 with doubles gives double.
template <class Identity, class Value, class Combine>
using reduced_t = std::decay_t<std::invoke_result_t<const Combine&, Identity, Value>>;

template <class Value>
using sum_t = std::decay_t<decltype(std::declval<Value>() + std::declval<Value>())>;

/// Floating-point addition waits for the sum before it, so several sums are kept at once. They are
/// the same for any compiler flags, and fill vector registers.
template <class T, class Index>
[[nodiscard, gnu::always_inline]] inline T add_in_lanes(index_range<Index> row, const auto& at) {
  constexpr std::size_t lanes = 8;
  Index k = row.first;
  T total = at(k++);
  if (row.size() >= 2 * lanes) {
    [&]<std::size_t... Lane>(std::index_sequence<Lane...>) __attribute__((always_inline)) {
      std::array<T, lanes> sums{(Lane == 0 ? total : T(at(row[Lane])))...};
      k = row[lanes];
      for (std::uint64_t blocks = (row.size() / lanes) - 1; blocks != 0; --blocks) {
        ((sums[Lane] += at(static_cast<Index>(k + static_cast<Index>(Lane)))), ...);
        k = static_cast<Index>(k + static_cast<Index>(lanes));
      }
      total =
          ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
    }(std::make_index_sequence<lanes>{});
  }
  NUMAFORK_PLAIN_LOOP
  for (; k < row.last; ++k) total += at(k);
  return total;
}

/// It starts from nothing, so that its first term needs no second copy of `at`.
template <class T, class Index>
[[nodiscard, gnu::always_inline]] inline T add_in_turn(index_range<Index> row, const auto& at) {
  T total = opaque(-T{});
  for (auto k = row.first; k < row.last; ++k) {
    Index unrelated = k;  // Or neighbouring terms may share their arithmetic.
    asm("" : "+r"(unrelated));
    total = opaque(total + opaque(static_cast<T>(at(unrelated))));
  }
  return total;
}

template <class T, class Index, class Combine>
[[nodiscard, gnu::always_inline]] inline T fold_in_turn(index_range<Index> row, const auto& at,
                                                        const Combine& combine, bool may_be_cut) {
  // The bridge may get any value from another rank, which must have computed it as this does.
  if (may_be_fused<T, Combine> && may_be_cut) {
    T total = value_in_leaf<T>(at, row.first);
    for (auto k = row[1]; k < row.last; ++k) {
      total = join_in_leaf<T>(std::move(total), value_in_leaf<T>(at, k), combine);
    }
    return total;
  }
  auto total = static_cast<T>(at(row.first));
  for (auto k = row[1]; k < row.last; ++k) {
    if constexpr (std::is_arithmetic_v<T> && std::is_arithmetic_v<std::decay_t<decltype(at(k))>>) {
      total = static_cast<T>(combine(total, opaque(static_cast<T>(at(k)))));
    } else {
      total = static_cast<T>(combine(std::move(total), at(k)));
    }
  }
  return total;
}

// These two make a function from a leaf's bounds to its value. Their functions are as carried()
// gives them.

template <class T, class Space, class Row, class Combine>
[[nodiscard]] auto leaf_of_rows(const Space& space, const Row& row, const Combine& combine) {
  return [=](std::uint64_t from, std::uint64_t to) -> T {
    if constexpr (requires { space.first; }) {
      return static_cast<T>(row(space.part(from, to)));
    } else {
      std::optional<T> total;
      space.for_rows(from, to, [&](auto... where) {
        auto next = static_cast<T>(row(where...));
        total.emplace(total ? static_cast<T>(combine(std::move(*total), std::move(next)))
                            : std::move(next));
      });
      return std::move(*total);  // NOLINT(bugprone-unchecked-optional-access): no leaf is empty.
    }
  };
}

template <class T, class Space, class Point, class Combine>
[[nodiscard]] auto leaf_of_points(const Space& space, const Point& point, const Combine& combine) {
  const bool may_be_cut = leaves_for(space.size()).size <= longest_cut_leaf;
  const auto fold_row = [=](auto... where) {
    const auto [row, at] = along_row(point, where...);
    if constexpr (folds_by_fours<T>) {
      return fold_by_fours<T>(row.first, row.last, at, combine);
    } else if constexpr (is_floating_sum<T, Combine>) {
      return add_in_turn<T>(row, at);
    } else {
      return fold_in_turn<T>(row, at, combine, may_be_cut);
    }
  };
  return leaf_of_rows<T>(space, fold_row, combine);
}

/// An exact_sum for each seat of the caller's pool. Their order does not matter, so they need no
/// tree.
class NUMAFORK_API exact_parts {
 public:
  exact_parts();
  ~exact_parts();
  exact_parts(const exact_parts&) = delete;
  exact_parts& operator=(const exact_parts&) = delete;

  /// Calls add(sum) with the calling task's.
  [[gnu::always_inline]] void change_own(const auto& add) {
    add(own());
    note_bins();
  }
  [[nodiscard]] exact_sum total() const noexcept;

 private:
  struct part;

  [[nodiscard]] part& own_part() noexcept;
  [[nodiscard]] exact_sum& own() noexcept;
  void note_bins() noexcept;

  std::size_t seats_;
  part* parts_;
};

/// The space is not empty.
template <class T, class Space, class Point, class Combine>
[[nodiscard]] T reduce_points(const Space& space, const Point& point, const Combine& combine,
                              grain given) {
  return reduce_leaves<T>(leaves_for(space.size(), given), leaf_of_points<T>(space, point, combine),
                          combine, given.from);
}

}  // namespace detail

/// Combines, in index order, the values that `map` gives for rows that cover an index_range or a
/// box. `combine` need only be associative. Returns `identity` if there are no points.
template <class Space, class Identity, row_function<Space> Map,
          std::invocable<Identity, detail::row_value_t<Map, Space>> Combine>
[[nodiscard]] auto parallel_reduce_chunks(const Space& space, Identity identity, Map&& map,
                                          Combine&& combine, grain given = {}) {
  using value = detail::reduced_t<Identity, detail::row_value_t<Map, Space>, Combine>;
  if (space.size() == 0) return static_cast<value>(std::move(identity));
  const auto joiner = detail::carried<Combine>(combine);
  return detail::reduce_leaves<value>(
      detail::leaves_for(space.size(), given),
      detail::leaf_of_rows<value>(space, detail::carried<Map>(map), joiner), joiner, given.from);
}

/// The same, with a value for each point.
template <class Space, class Identity, point_function<Space> Map,
          std::invocable<Identity, detail::point_value_t<Map, Space>> Combine>
[[nodiscard]] auto parallel_reduce(const Space& space, Identity identity, Map&& map,
                                   Combine&& combine, grain given = {}) {
  using value = detail::reduced_t<Identity, detail::point_value_t<Map, Space>, Combine>;
  if (space.size() == 0) return static_cast<value>(std::move(identity));
  return detail::reduce_points<value>(space, detail::carried<Map>(map),
                                      detail::carried<Combine>(combine), given);
}

/// Adds the values that `map` gives for rows that cover an index_range or a box.
template <class Space, row_function<Space> Map>
[[nodiscard]] auto parallel_sum_chunks(const Space& space, Map&& map, grain given = {}) {
  return parallel_reduce_chunks(space, detail::sum_t<detail::row_value_t<Map, Space>>{},
                                std::forward<Map>(map), std::plus<>{}, given);
}

/// Adds the values that `map` gives for the points of an index_range or a box.
template <class Space, point_function<Space> Map>
[[nodiscard]] auto parallel_sum(const Space& space, Map&& map, grain given = {}) {
  using value = detail::sum_t<detail::point_value_t<Map, Space>>;
  if constexpr (std::is_floating_point_v<value>) {
    return parallel_sum_chunks(
        space,
        [point = detail::carried<Map>(map)](auto... where) {
          const auto [row, at] = detail::along_row(point, where...);
          return detail::add_in_lanes<value>(row, at);
        },
        given);
  } else {
    return parallel_reduce(space, value{}, std::forward<Map>(map), std::plus<>{}, given);
  }
}

/// Adds the points' values with no rounding. Merge the result with other ranks', or take its
/// value().
template <class Space, point_function<Space> Map>
[[nodiscard]] exact_sum parallel_exact_sum(const Space& space, Map&& map,
                                           detail::origin from = {}) {
  if (space.size() == 0) return {};
  detail::exact_parts parts;
  detail::for_chunks(
      space.size(), from,
      [&parts, space, point = detail::carried<Map>(map)](std::uint64_t first, std::uint64_t last) {
        parts.change_own([&](exact_sum& total) {
          space.for_rows(first, last, [&](auto... where) {
            const auto [row, at] = detail::along_row(point, where...);
            for (auto k = row.first; k < row.last; ++k) total += at(k);
          });
        });
      });
  return parts.total();
}

// The same over [first, last).

template <loop_bound First, loop_bound Last, class Identity,
          row_function<index_range<index_t<First, Last>>> Map, class Combine>
[[nodiscard]] auto parallel_reduce_chunks(First first, Last last, Identity identity, Map&& map,
                                          Combine&& combine, grain given = {}) {
  return parallel_reduce_chunks(index_range{first, last}, std::move(identity),
                                std::forward<Map>(map), std::forward<Combine>(combine), given);
}

template <loop_bound First, loop_bound Last, class Identity,
          point_function<index_range<index_t<First, Last>>> Map, class Combine>
[[nodiscard]] auto parallel_reduce(First first, Last last, Identity identity, Map&& map,
                                   Combine&& combine, grain given = {}) {
  return parallel_reduce(index_range{first, last}, std::move(identity), std::forward<Map>(map),
                         std::forward<Combine>(combine), given);
}

template <loop_bound First, loop_bound Last, row_function<index_range<index_t<First, Last>>> Map>
[[nodiscard]] auto parallel_sum_chunks(First first, Last last, Map&& map, grain given = {}) {
  return parallel_sum_chunks(index_range{first, last}, std::forward<Map>(map), given);
}

template <loop_bound First, loop_bound Last, point_function<index_range<index_t<First, Last>>> Map>
[[nodiscard]] auto parallel_sum(First first, Last last, Map&& map, grain given = {}) {
  return parallel_sum(index_range{first, last}, std::forward<Map>(map), given);
}

template <loop_bound First, loop_bound Last, point_function<index_range<index_t<First, Last>>> Map>
[[nodiscard]] exact_sum parallel_exact_sum(First first, Last last, Map&& map,
                                           detail::origin from = {}) {
  return parallel_exact_sum(index_range{first, last}, std::forward<Map>(map), from);
}

}  // namespace numafork
