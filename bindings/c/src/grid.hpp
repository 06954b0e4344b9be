#pragma once

#include <numafork.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include <numafork/loops/ranges.hpp>

namespace numafork::detail {

/// Adds outer sides of one point. Throws std::invalid_argument.
[[nodiscard]] inline box<3> in_three_dimensions(const numafork_box& given) {
  if (given.dimensions < 1 || given.dimensions > 3) {
    throw_bad_range("a box must have 1, 2 or 3 dimensions");
  }
  const auto side = [&](int from_last) -> box<3>::side {
    const int index = given.dimensions - 1 - from_last;
    return index < 0 ? box<3>::side{0, 1} : box<3>::side{given.first[index], given.last[index]};
  };
  return {side(2), side(1), side(0)};
}

/// Numbers a box's points as numafork::box does. It gives a run of them back as at most five boxes,
/// since a call for each row would cost more than a short row does.
class grid {
 public:
  /// Sets `points`. Throws std::invalid_argument.
  grid(const numafork_box& given, std::uint64_t& points) : dimensions_{given.dimensions} {
    const box<3> whole = in_three_dimensions(given);
    points = whole.size();
    first_ = {whole.sides[0].first, whole.sides[1].first, whole.sides[2].first};
    lines_ = whole.sides[1].size();
    columns_ = whole.sides[2].size();
  }

  /// Calls use(part, points in it) for the points numbered [from, to), in order.
  [[gnu::always_inline]] void for_parts(std::uint64_t from, std::uint64_t to,
                                        const auto& use) const {
    if (dimensions_ == 1) return use(numafork_box{1, {index(2, from)}, {index(2, to)}}, to - from);
    for_blocks_of(lines_, columns_, from, to, [&](const triple& at, const triple& size) {
      use(part_of(at, size), size[0] * size[1] * size[2]);
    });
  }

 private:
  [[nodiscard]] std::int64_t index(std::size_t side, std::uint64_t offset) const noexcept {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(first_[side]) + offset);
  }

  [[nodiscard]] numafork_box part_of(const triple& at, const triple& size) const noexcept {
    numafork_box part{dimensions_, {}, {}};
    for (std::size_t own = 0, side = dimensions_ == 2 ? 1 : 0; side < 3; ++own, ++side) {
      part.first[own] = index(side, at[side]);
      part.last[own] = index(side, at[side] + size[side]);
    }
    return part;
  }

  std::array<std::int64_t, 3> first_;
  std::uint64_t lines_;
  std::uint64_t columns_;
  int dimensions_;
};

}  // namespace numafork::detail
