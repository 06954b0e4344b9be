#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <numafork/loops/parallel_for.hpp>

namespace numafork::detail {

/// Moving these costs less than a mispredicted branch.
template <class T>
concept cheap_to_copy = std::is_trivially_copyable_v<T> && std::copyable<T> && sizeof(T) <= 32;

/// Moves the elements that satisfy `goes_left` to the front, and returns their end.
template <class Iterator, class Predicate>
Iterator partition_serially(Iterator first, Iterator last, const Predicate goes_left) {
  if constexpr (cheap_to_copy<std::iter_value_t<Iterator>>) {
    // Always swapping, and only sometimes advancing, leaves nothing to predict.
    Iterator boundary = first;
    for (; first != last; ++first) {
      const std::iter_value_t<Iterator> element = *first;
      const bool is_left = goes_left(element);
      *first = *boundary;
      *boundary = element;
      boundary += static_cast<std::iter_difference_t<Iterator>>(is_left);
    }
    return boundary;
  } else {
    return std::ranges::partition(first, last, std::cref(goes_left)).begin();
  }
}

/// The elements on the wrong side of a boundary: at most one run from each block.
struct misplaced_runs {
  static constexpr std::size_t capacity = 128;

  void add(std::ptrdiff_t first, std::ptrdiff_t last) {
    if (first >= last) return;
    firsts[size] = first;
    ends[size] = total += last - first;
    ++size;
  }

  /// Where the nth of them lies, and how many follow it there.
  [[nodiscard]] std::pair<std::ptrdiff_t, std::ptrdiff_t> find(std::ptrdiff_t n) const {
    const auto run = static_cast<std::size_t>(std::upper_bound(ends.data(), ends.data() + size, n) -
                                              ends.data());
    return {firsts[run] + n - (run == 0 ? 0 : ends[run - 1]), ends[run] - n};
  }

  std::array<std::ptrdiff_t, capacity> firsts{};
  std::array<std::ptrdiff_t, capacity> ends{};  // Counted among the misplaced.
  std::size_t size = 0;
  std::ptrdiff_t total = 0;
};

/// Partitions blocks in parallel, then swaps what is still on the wrong side.
template <class Iterator, class Predicate>
[[gnu::noinline]] Iterator partition_in_parallel(Iterator first, Iterator last,
                                                 const Predicate& goes_left) {
  constexpr std::size_t blocks = misplaced_runs::capacity;
  const auto start = [count = static_cast<std::uint64_t>(last - first)](std::size_t block) {
    return static_cast<std::ptrdiff_t>(slice_start(count, blocks, block));
  };
  std::array<std::ptrdiff_t, blocks> middles{};
  parallel_for(std::size_t{0}, blocks, [&](std::size_t block) {
    middles[block] =
        partition_serially(first + start(block), first + start(block + 1), goes_left) - first;
  });

  std::ptrdiff_t boundary = 0;
  for (std::size_t block = 0; block < blocks; ++block) boundary += middles[block] - start(block);
  misplaced_runs too_early;
  misplaced_runs too_late;
  for (std::size_t block = 0; block < blocks; ++block) {
    too_early.add(middles[block], std::min(start(block + 1), boundary));
    too_late.add(std::max(start(block), boundary), middles[block]);
  }
  parallel_for_chunks(0, too_early.total, [&](auto part) {
    while (part.first < part.last) {
      const auto [early, early_length] = too_early.find(part.first);
      const auto [late, late_length] = too_late.find(part.first);
      const auto length = std::min({early_length, late_length, part.last - part.first});
      std::ranges::swap_ranges(first + early, first + early + length, first + late,
                               first + late + length);
      part.first += length;
    }
  });
  return first + boundary;
}

}  // namespace numafork::detail
