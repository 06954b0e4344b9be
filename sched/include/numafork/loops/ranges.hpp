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

namespace detail {

using triple = std::array<std::uint64_t, 3>;

/// Gives points [from, to), of planes of `lines` by `columns`, as at most five blocks, in order:
/// use(corner, size). A block's rows are alike, so a compiler prepares their loop only once.
[[gnu::always_inline]] inline void for_blocks_of(std::uint64_t lines, std::uint64_t columns,
                                                 std::uint64_t from, std::uint64_t to,
                                                 const auto& use) {
  triple at{from / columns / lines, from / columns % lines, from % columns};
  for (std::uint64_t left = to - from; left != 0;) {
    triple size{1, 1, left < columns - at[2] ? left : columns - at[2]};
    if (size[2] == columns && left >= 2 * columns) {
      const std::uint64_t rows = left / columns;
      size[1] = rows < lines - at[1] ? rows : lines - at[1];
      if (size[1] == lines) size[0] = rows / lines;
    }
    use(at, size);
    left -= size[0] * size[1] * size[2];
    at = at[1] + size[1] == lines ? triple{at[0] + size[0], 0, 0}
                                  : triple{at[0], at[1] + size[1], 0};
  }
}

}  // namespace detail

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
    const side& across = sides[Dimensions - 2];
    const auto each_row = [&](const detail::triple& at, const detail::triple& size)
                              __attribute__((always_inline)) {
                                const side part = sides.back().part(at[2], at[2] + size[2]);
                                const side lines = across.part(at[1], at[1] + size[1]);
                                if constexpr (Dimensions == 2) {
                                  for (auto j = lines.first; j < lines.last; ++j) row(j, part);
                                } else {
                                  const side planes = sides[0].part(at[0], at[0] + size[0]);
                                  for (auto k = planes.first; k < planes.last; ++k) {
                                    for (auto j = lines.first; j < lines.last; ++j) row(k, j, part);
                                  }
                                }
                              };
    detail::for_blocks_of(across.size(), sides.back().size(), from, to, each_row);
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
