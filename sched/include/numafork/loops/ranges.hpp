// What loops run over. Each numbers its points from 0, and gives any run of those numbers back as
// rows: the outer indices, and a range of the last.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <type_traits>
#include <utility>

#include <numafork/loops/chunks.hpp>

namespace numafork {

/// A type for a loop's bounds.
template <class T>
concept loop_bound = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;

/// The type of a loop's index: the bounds' common type, or std::int64_t if that is unsigned while
/// one of them is signed.
template <loop_bound First, loop_bound Last>
using index_t = std::conditional_t<std::is_unsigned_v<std::common_type_t<First, Last>> &&
                                       (std::is_signed_v<First> || std::is_signed_v<Last>),
                                   std::int64_t, std::common_type_t<First, Last>>;

/// The indices in [first, last). Reversed bounds make it empty.
template <loop_bound Index>
struct index_range {
  /// Throws std::invalid_argument if it is not empty and Index cannot hold a bound.
  template <loop_bound First, loop_bound Last>
  constexpr index_range(First from, Last to) : first{static_cast<Index>(from)}, last{first} {
    if (std::cmp_greater_equal(+from, +to)) return;
    last = static_cast<Index>(to);
    if (std::cmp_not_equal(+first, +from) || std::cmp_not_equal(+last, +to)) {
      detail::throw_bad_range("a loop's bounds do not fit one type; give both the same");
    }
  }

  [[nodiscard]] constexpr std::uint64_t size() const noexcept {
    return static_cast<std::uint64_t>(last) - static_cast<std::uint64_t>(first);
  }
  [[nodiscard]] constexpr Index operator[](std::uint64_t offset) const noexcept {
    return static_cast<Index>(static_cast<std::uint64_t>(first) + offset);
  }
  [[nodiscard]] constexpr auto begin() const noexcept { return std::views::iota(first).begin(); }
  [[nodiscard]] constexpr auto end() const noexcept { return std::views::iota(last).begin(); }

  /// The points numbered [from, to).
  [[nodiscard]] constexpr index_range part(std::uint64_t from, std::uint64_t to) const noexcept {
    index_range some = *this;
    some.first = (*this)[from];
    some.last = (*this)[to];
    return some;
  }

  void for_rows(std::uint64_t from, std::uint64_t to, const auto& row) const {
    row(part(from, to));
  }

  Index first;
  Index last;
};

template <class First, class Last>
index_range(First, Last) -> index_range<index_t<First, Last>>;

/// The points of a 2-D or 3-D grid, as in `box{{0, ny}, {0, nx}}`. The last index runs fastest, so
/// it should be the one with unit stride.
template <std::size_t Dimensions>
  requires(Dimensions == 2 || Dimensions == 3)
struct box {
  using side = index_range<std::ptrdiff_t>;

  constexpr box(side outer, side inner)
    requires(Dimensions == 2)
      : sides{outer, inner} {}
  constexpr box(side outer, side middle, side inner)
    requires(Dimensions == 3)
      : sides{outer, middle, inner} {}

  /// Throws std::invalid_argument if there are 2^64 points or more.
  [[nodiscard]] constexpr std::uint64_t size() const {
    std::uint64_t points = 1;
    bool overflows = false;
    for (const side& each : sides) {
      if (each.size() == 0) return 0;
      overflows |= __builtin_mul_overflow(points, each.size(), &points);
    }
    if (overflows) detail::throw_bad_range("a box must have fewer than 2^64 points");
    return points;
  }

  /// Calls row(outer indices..., range) for the points numbered [from, to).
  void for_rows(std::uint64_t from, std::uint64_t to, const auto& row) const {
    const std::uint64_t width = sides.back().size();
    const side& across = sides[Dimensions - 2];
    std::uint64_t column = from % width;
    std::uint64_t line = from / width % across.size();
    std::uint64_t plane = from / width / across.size();
    for (std::uint64_t left = to - from; left != 0; column = 0) {
      const std::uint64_t length = left < width - column ? left : width - column;
      const side part = sides.back().part(column, column + length);
      if constexpr (Dimensions == 2) {
        row(across[line], part);
      } else {
        row(sides[0][plane], across[line], part);
      }
      left -= length;
      if (++line == across.size()) {
        line = 0;
        ++plane;
      }
    }
  }

  std::array<side, Dimensions> sides;
};

box(index_range<std::ptrdiff_t>, index_range<std::ptrdiff_t>) -> box<2>;
box(index_range<std::ptrdiff_t>, index_range<std::ptrdiff_t>, index_range<std::ptrdiff_t>)
    -> box<3>;

namespace detail {

/// Turns the arguments of a row into its range, and a function from an index there to f's result.
/// That may be a reference to the index, so the index is passed by reference.
template <class Function, class Index>
[[nodiscard]] auto along_row(const Function& f, index_range<Index> row) {
  return std::pair{row, [&f](const Index& k) -> decltype(auto) { return f(k); }};
}
template <class Function, class Index>
[[nodiscard]] auto along_row(const Function& f, Index j, index_range<Index> row) {
  return std::pair{row, [&f, j](const Index& k) -> decltype(auto) { return f(j, k); }};
}
template <class Function, class Index>
[[nodiscard]] auto along_row(const Function& f, Index i, Index j, index_range<Index> row) {
  return std::pair{row, [&f, i, j](const Index& k) -> decltype(auto) { return f(i, j, k); }};
}

/// What a function returns for a point of a space, or for a row. Only their types are used.
template <class Function, class Index>
auto at_point(const Function& f, const index_range<Index>&) -> decltype(f(Index{}));
template <class Function>
auto at_point(const Function& f, const box<2>& in) -> decltype(f(in.sides[0][0], in.sides[0][0]));
template <class Function>
auto at_point(const Function& f, const box<3>& in)
    -> decltype(f(in.sides[0][0], in.sides[0][0], in.sides[0][0]));
template <class Function, class Index>
auto at_row(const Function& f, const index_range<Index>& in) -> decltype(f(in));
template <class Function>
auto at_row(const Function& f, const box<2>& in) -> decltype(f(in.sides[0][0], in.sides[0]));
template <class Function>
auto at_row(const Function& f, const box<3>& in)
    -> decltype(f(in.sides[0][0], in.sides[0][0], in.sides[0]));

}  // namespace detail

/// Can be called, as const, with the indices of a point of an index_range or a box.
template <class Function, class Space>
concept point_function = requires(const Function& f, const Space& in) { detail::at_point(f, in); };

/// Can be called, as const, with a row: the outer indices, if any, and a range of the last.
template <class Function, class Space>
concept row_function = requires(const Function& f, const Space& in) { detail::at_row(f, in); };

}  // namespace numafork
