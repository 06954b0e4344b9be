#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <iterator>
#include <memory>
#include <ranges>
#include <utility>
#include <vector>

#include <numafork/algorithms/elementwise.hpp>
#include <numafork/algorithms/partition.hpp>
#include <numafork/fork/join.hpp>

namespace numafork {

/// Can be sorted by several threads at once, with a comparison that changes nothing.
template <class Range, class Less>
concept parallel_sortable =
    indexable_range<Range> && parallel_output<std::ranges::iterator_t<Range>> &&
    std::permutable<std::ranges::iterator_t<Range>> &&
    std::strict_weak_order<const Less&, const std::ranges::range_value_t<Range>&,
                           const std::ranges::range_value_t<Range>&>;

namespace detail {

inline constexpr std::ptrdiff_t insertion_length = 8;
inline constexpr std::ptrdiff_t short_run = 1024;  // One pass over this is not worth a pool.

/// By masking bits, since GCC makes a branch of a choice between floating-point values.
template <class T>
void swap_if(bool condition, T& a, T& b) {
  using word =
      std::conditional_t<sizeof(T) % 8 == 0, std::uint64_t,
                         std::conditional_t<sizeof(T) % 4 == 0, std::uint32_t, std::uint8_t>>;
  constexpr std::size_t bytes = sizeof(T);
  using words = std::array<word, bytes / sizeof(word)>;
  words x;
  words y;
  std::memcpy(&x, std::addressof(a), sizeof(T));
  std::memcpy(&y, std::addressof(b), sizeof(T));
  const auto mask = static_cast<word>(-static_cast<word>(condition));
#pragma GCC unroll 4
  for (std::size_t i = 0; i < x.size(); ++i) {
    const auto difference = static_cast<word>((x[i] ^ y[i]) & mask);
    x[i] ^= difference;
    y[i] ^= difference;
  }
  std::memcpy(static_cast<void*>(std::addressof(a)), &x, sizeof(T));
  std::memcpy(static_cast<void*>(std::addressof(b)), &y, sizeof(T));
}

/// Stable.
template <class Iterator, class Less>
void insertion_sort(Iterator first, Iterator last, const Less& less) {
  for (Iterator next = first; next != last; ++next) {
    if constexpr (cheap_to_copy<std::iter_value_t<Iterator>>) {
      // It sinks all the way, swapping or not: more work, but nothing to mispredict.
      std::iter_value_t<Iterator> sinking = *next;
      for (Iterator hole = next; hole != first; --hole) {
        std::iter_value_t<Iterator> above = hole[-1];
        swap_if(less(sinking, above), sinking, above);
        *hole = sinking;
        sinking = above;
      }
      *first = sinking;
    } else if (next != first && less(*next, next[-1])) {
      auto sinking = std::ranges::iter_move(next);
      Iterator hole = next;
      do {
        *hole = std::ranges::iter_move(hole - 1);
        --hole;
      } while (hole != first && less(sinking, hole[-1]));
      *hole = std::move(sinking);
    }
  }
}

/// Calls both, in parallel if there are enough elements to pay for a steal.
void sort_both(std::ptrdiff_t length, const auto& left, const auto& right) {
  if (length > 256) {
    join(left, right);
  } else {
    left();
    right();
  }
}

template <class Iterator, class Less>
class quicksort {
 public:
  quicksort(Iterator begin, std::ptrdiff_t length, const Less& less)
      : begin_{begin},
        parallel_length_{std::max<std::ptrdiff_t>(length / 48, 1 << 15)},
        less_{less} {}

  /// Falls back to heapsort after `levels` partitions, so that no input is quadratic.
  void operator()(Iterator first, Iterator last, int levels) const {
    if (last - first <= insertion_length) return insertion_sort(first, last, less_);
    if (levels == 0) {
      std::ranges::make_heap(first, last, std::cref(less_));
      std::ranges::sort_heap(first, last, std::cref(less_));
      return;
    }
    std::ranges::iter_swap(first, choose_pivot(first, last));
    std::conditional_t<cheap_to_copy<value>, const value, const value&> pivot = *first;

    // What lies before the range is a former pivot. If this one equals it, nothing is smaller.
    if (first != begin_ && !less_(first[-1], pivot)) {
      const auto equals = [&, this](const value& element) { return !less_(pivot, element); };
      return (*this)(partition(first + 1, last, equals), last, levels - 1);
    }
    const auto is_less = [&, this](const value& element) { return less_(element, pivot); };
    const Iterator middle = partition(first + 1, last, is_less) - 1;
    if (middle != first) std::ranges::iter_swap(first, middle);
    sort_both(
        last - first, [&] { (*this)(first, middle, levels - 1); },
        [&] { (*this)(middle + 1, last, levels - 1); });
  }

 private:
  using value = std::iter_value_t<Iterator>;

  [[nodiscard]] Iterator partition(Iterator first, Iterator last, const auto& goes_left) const {
    return last - first > parallel_length_ ? partition_in_parallel(first, last, goes_left)
                                           : partition_serially(first, last, goes_left);
  }

  /// The median of three, or of three such medians, and so on for longer ranges.
  [[nodiscard]] Iterator choose_pivot(Iterator first, Iterator last) const {
    const auto eighth = (last - first) / 8;
    // Uneven spacing keeps the samples out of step with patterns in the input.
    const auto sample = [&](int at) {
      const Iterator start = first + (at * eighth);
      return eighth < 8 ? start : choose_pivot(start, start + eighth);
    };
    const Iterator a = sample(0);
    const Iterator b = sample(4);
    const Iterator c = sample(7);
    const bool a_before_b = less_(*a, *b);
    const Iterator inner = a_before_b == static_cast<bool>(less_(*b, *c)) ? b : c;
    return a_before_b == static_cast<bool>(less_(*a, *c)) ? inner : a;
  }

  Iterator begin_;
  std::ptrdiff_t parallel_length_;
  const Less& less_;
};

/// Moves two sorted runs of one buffer to `out`. Of equal elements, those of the first come first.
template <class In, class Out>
struct merger {
  In a, a_end, b, b_end;
  Out out;

  [[nodiscard]] std::ptrdiff_t size() const { return (a_end - a) + (b_end - b); }
  [[nodiscard]] std::ptrdiff_t safe_steps() const { return std::min(a_end - a, b_end - b); }

  /// Keeps the smaller elements, and returns a merger of the rest.
  [[nodiscard]] merger split(const auto& less) {
    In a_middle = a + ((a_end - a) / 2);
    In b_middle = b + ((b_end - b) / 2);
    if (a_end - a >= b_end - b) {
      b_middle = std::ranges::lower_bound(b, b_end, *a_middle, std::cref(less));
    } else {
      a_middle = std::ranges::upper_bound(a, a_end, *b_middle, std::cref(less));
    }
    return {a_middle, std::exchange(a_end, a_middle), b_middle, std::exchange(b_end, b_middle),
            out + (a_middle - a) + (b_middle - b)};
  }

  /// Arithmetic, where a compiler would turn a choice into a branch that cannot be predicted.
  void step(const auto& less) {
    const auto takes_b = static_cast<std::ptrdiff_t>(static_cast<bool>(less(*b, *a)));
    *out++ = std::ranges::iter_move(a + (-takes_b & (b - a)));
    b += takes_b;
    a += 1 - takes_b;
  }

  void finish(const auto& less) {
    while (a != a_end && b != b_end) step(less);
    std::ranges::move(b, b_end, std::ranges::move(a, a_end, out).out);
  }
};

template <class In, class Out, class Less>
void merge_runs(merger<In, Out> low, const Less& less) {
  const std::ptrdiff_t size = low.size();
  if (size < 64) return low.finish(less);
  merger<In, Out> high = low.split(less);
  if (size > 2048)
    return join([=, &less] { merge_runs(low, less); }, [=, &less] { merge_runs(high, less); });
  // Each step waits for the one before, so two merges take little longer than one.
  for (std::ptrdiff_t steps = 0; (steps = std::min(low.safe_steps(), high.safe_steps())) > 4;) {
    for (; steps > 0; --steps) {
      low.step(less);
      high.step(less);
    }
  }
  low.finish(less);
  high.finish(less);
}

/// Sorts `length` elements at `data`, and leaves them there or, if `to_other`, at `other`.
template <class Data, class Other, class Less>
void merge_sort(Data data, Other other, std::ptrdiff_t length, bool to_other, const Less& less) {
  if (length <= insertion_length) {
    insertion_sort(data, data + length, less);
    if (to_other) std::ranges::move(data, data + length, other);
    return;
  }
  const std::ptrdiff_t half = length / 2;
  sort_both(
      length, [&] { merge_sort(data, other, half, !to_other, less); },
      [&] { merge_sort(data + half, other + half, length - half, !to_other, less); });
  if (to_other) {
    merge_runs<Data, Other>({data, data + half, data + half, data + length, other}, less);
  } else {
    merge_runs<Other, Data>({other, other + half, other + half, other + length, data}, less);
  }
}

template <class Iterator>
[[nodiscard]] bool has_neighbours(Iterator first, std::ptrdiff_t length, const auto& such_that) {
  // Most unsorted input shows itself at once.
  const std::ptrdiff_t head = std::min(length, short_run);
  const auto at = [&](std::ptrdiff_t i) -> bool { return such_that(first[i - 1], first[i]); };
  return std::ranges::any_of(std::views::iota(std::min<std::ptrdiff_t>(head, 1), head), at) ||
         parallel_any_of(std::views::iota(head, length), at);
}

/// Deals with input that is in order, or strictly in reverse. Returns false for any other.
template <class Iterator, class Less>
[[nodiscard]] bool sort_if_one_run(Iterator first, std::ptrdiff_t length, const Less& less) {
  const auto falls = [&](const auto& a, const auto& b) -> bool { return less(b, a); };
  if (!has_neighbours(first, length, falls)) return true;
  if (has_neighbours(first, length, std::not_fn(falls))) return false;
  if (length <= short_run) return std::ranges::reverse(first, first + length), true;
  parallel_for(0, length / 2, [&](std::ptrdiff_t i) {
    std::ranges::iter_swap(first + i, first + (length - 1 - i));
  });
  return true;
}

}  // namespace detail

/// Sorts in place, in O(n log n) time for any input, in the caller's pool. The order of equal
/// elements depends only on the input. If `less` throws, the elements' values are unspecified.
template <class Range, class Less = std::less<>>
  requires parallel_sortable<Range, Less>
void parallel_sort(Range&& range, const Less& less = {}, detail::origin from = {}) {
  const detail::named_episode sorting{detail::activity::region, "parallel_sort", from};
  const auto first = std::ranges::begin(range);
  const std::ptrdiff_t length = std::ranges::ssize(range);
  if (detail::sort_if_one_run(first, length, less)) return;
  const int levels = 2 * (64 - std::countl_zero(static_cast<std::uint64_t>(length)));
  detail::quicksort{first, length, less}(first, first + length, levels);
}

/// The same, but equal elements keep their order. It takes memory for a second copy of the range.
template <class Range, class Less = std::less<>>
  requires parallel_sortable<Range, Less>
void parallel_stable_sort(Range&& range, const Less& less = {}, detail::origin from = {}) {
  const detail::named_episode sorting{detail::activity::region, "parallel_stable_sort", from};
  using value = std::ranges::range_value_t<Range>;
  const auto first = std::ranges::begin(range);
  const std::ptrdiff_t length = std::ranges::ssize(range);
  if (detail::sort_if_one_run(first, length, less)) return;
  if constexpr (std::is_trivial_v<value>) {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would first zero it, on one thread.
    const auto spare = std::make_unique_for_overwrite<value[]>(static_cast<std::size_t>(length));
    detail::merge_sort(first, spare.get(), length, false, less);
  } else {
    std::vector<value> moved(std::make_move_iterator(first),
                             std::make_move_iterator(first + length));
    detail::merge_sort(moved.begin(), first, length, true, less);
  }
}

}  // namespace numafork
