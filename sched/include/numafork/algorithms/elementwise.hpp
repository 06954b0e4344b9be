// The standard algorithms of these names, in the caller's pool. Functions are called concurrently,
// in no order. An output range must not overlap the input, unless a comment allows it.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <functional>
#include <iterator>
#include <ranges>
#include <utility>

#include <numafork/loops/parallel_for.hpp>
#include <numafork/loops/reduce.hpp>

namespace numafork {

template <class Range>
concept indexable_range =
    std::ranges::random_access_range<Range> && std::ranges::sized_range<Range>;

/// Its elements can be written at the same time, which those of std::vector<bool> cannot.
template <class Iterator>
concept parallel_output = std::random_access_iterator<Iterator> &&
                          std::is_lvalue_reference_v<std::iter_reference_t<Iterator>>;

namespace detail {

/// Holds an iterator by value if it can, so that a loop's stores cannot be thought to change it.
template <class Iterator>
[[nodiscard]] auto element_of(const Iterator& first) {
  if constexpr (std::is_trivially_copy_constructible_v<Iterator> &&
                std::is_trivially_destructible_v<Iterator>) {
    return [first](std::ptrdiff_t i) -> decltype(auto) { return first[i]; };
  } else {
    return [&first](std::ptrdiff_t i) -> decltype(auto) { return first[i]; };
  }
}

}  // namespace detail

template <indexable_range Range, std::invocable<std::ranges::range_reference_t<Range>> Function>
void parallel_for_each(Range&& range, const Function& function, detail::origin from = {}) {
  const auto first = std::ranges::begin(range);
  parallel_for(
      0, std::ranges::ssize(range),
      [&function, in = detail::element_of(first)](auto i) { std::invoke(function, in(i)); },
      grain{0, from});
}

/// `out` may be the input's beginning. Returns the end of the output.
template <indexable_range Range, parallel_output Out,
          std::invocable<std::ranges::range_reference_t<Range>> Function>
Out parallel_transform(Range&& range, Out out, const Function& function, detail::origin from = {}) {
  const auto first = std::ranges::begin(range);
  parallel_for(
      0, std::ranges::ssize(range),
      [&function, in = detail::element_of(first), to = detail::element_of(out)](auto i) {
        to(i) = std::invoke(function, in(i));
      },
      grain{0, from});
  return out + std::ranges::ssize(range);
}

/// `init` combined with each transformed element, in order. `combine` need only be associative, and
/// the bits are reproducible, as parallel_reduce's are.
template <indexable_range Range, class Init, class Combine,
          std::invocable<std::ranges::range_reference_t<Range>> Transform>
[[nodiscard]] auto parallel_transform_reduce(Range&& range, Init init, const Combine& combine,
                                             const Transform& transform, detail::origin from = {}) {
  using value = detail::reduced_t<
      Init, std::invoke_result_t<const Transform&, std::ranges::range_reference_t<Range>>, Combine>;
  auto start = static_cast<value>(std::move(init));
  if (std::ranges::empty(range)) return start;
  const auto first = std::ranges::begin(range);
  return static_cast<value>(
      combine(std::move(start), detail::reduce_points<value>(
                                    index_range{0, std::ranges::ssize(range)},
                                    [&transform, in = detail::element_of(first)](auto i) {
                                      return static_cast<value>(std::invoke(transform, in(i)));
                                    },
                                    std::cref(combine), grain{0, from})));
}

namespace detail {

/// The index of a match, or the size. Elements after the first match may not be tested; unless
/// `earliest`, nor may any others.
template <class Range, class Predicate>
[[nodiscard]] std::ptrdiff_t find_index(Range& range, const Predicate& matches, bool earliest,
                                        origin from) {
  const auto first = std::ranges::begin(range);
  const std::ptrdiff_t size = std::ranges::ssize(range);
  std::atomic<std::ptrdiff_t> limit{size};
  parallel_for_chunks(
      0, size,
      [&, earliest, in = element_of(first)](auto part) {
        const auto is_match = [&](std::ptrdiff_t i) -> bool { return std::invoke(matches, in(i)); };
        auto i = part.first;
        for (;; ++i) {
          // The limit only falls, so an old value costs time and nothing else.
          if (i == part.last || i >= limit.load(std::memory_order_relaxed)) return;
          if (is_match(i)) break;
          // Four tests for each look at the limit.
          const auto next_matches = [&] { return is_match(++i); };
          // NOLINTNEXTLINE(misc-redundant-expression): each call steps on.
          if (part.last - i > 3 && (next_matches() || next_matches() || next_matches())) break;
        }
        const std::ptrdiff_t found = earliest ? i : 0;
        for (auto old = limit.load(); found < old && !limit.compare_exchange_weak(old, found);) {
        }
      },
      grain{0, from});
  return limit;
}

}  // namespace detail

/// The first match, or the end. It stops early.
template <indexable_range Range, std::predicate<std::ranges::range_reference_t<Range>> Predicate>
[[nodiscard]] std::ranges::borrowed_iterator_t<Range> parallel_find_if(Range&& range,
                                                                       const Predicate& matches,
                                                                       detail::origin from = {}) {
  return std::ranges::begin(range) + detail::find_index(range, matches, true, from);
}

/// It stops at any match.
template <indexable_range Range, std::predicate<std::ranges::range_reference_t<Range>> Predicate>
[[nodiscard]] bool parallel_any_of(Range&& range, const Predicate& matches,
                                   detail::origin from = {}) {
  return detail::find_index(range, matches, false, from) != std::ranges::ssize(range);
}

}  // namespace numafork
