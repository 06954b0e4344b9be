// Algorithms in two passes over fixed blocks: one to total each block, one to write it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <numafork/algorithms/elementwise.hpp>

namespace numafork {
namespace detail {

/// Calls use(block, first, last) for each block, in parallel.
void for_blocks(pieces blocks, origin from, const auto& use) {
  parallel_for(
      std::uint64_t{0}, blocks.number(),
      [blocks, &use](std::uint64_t block) {
        use(block, static_cast<std::ptrdiff_t>(blocks.first(block)),
            static_cast<std::ptrdiff_t>(blocks.last(block)));
      },
      grain{0, from});
}

/// The blocks depend on the length alone, so the bits do too.
template <bool Inclusive, class T, class Range, class Out, class Combine>
Out scan(Range& range, Out out, std::optional<T> init, const Combine& combine, origin from) {
  constexpr std::uint64_t block_size = 4096;
  const auto in = std::ranges::begin(range);
  const pieces blocks{static_cast<std::uint64_t>(std::ranges::size(range)), block_size};

  // What comes before each block. The last block's own total is never needed.
  std::vector<std::optional<T>> before(std::max<std::uint64_t>(blocks.number(), 1));
  for_blocks({(before.size() - 1) * block_size, block_size}, from,
             [&](auto block, auto first, auto last) {
               if constexpr (std::is_floating_point_v<T>) {
                 before[block + 1] = fold_by_fours<T>(first, last, element_of(in), combine);
               } else {
                 T total = static_cast<T>(in[first]);
                 while (++first < last)
                   total = static_cast<T>(combine(std::move(total), in[first]));
                 before[block + 1].emplace(std::move(total));
               }
             });
  before[0] = std::move(init);
  for (auto next = before.begin() + 1; next != before.end(); ++next) {
    if (next[-1]) *next = static_cast<T>(combine(T{*next[-1]}, std::move(**next)));
  }

  for_blocks(blocks, from, [&](auto block, auto first, auto last) {
    T total = before[block] ? std::move(*before[block]) : static_cast<T>(in[first]);
    if (!before[block]) out[first++] = total;
    for (; first < last; ++first) {
      if constexpr (Inclusive) {
        out[first] = total = static_cast<T>(combine(std::move(total), in[first]));
      } else {
        T next = static_cast<T>(combine(T(total), in[first]));
        out[first] = std::exchange(total, std::move(next));
      }
    }
  });
  return out + std::ranges::ssize(range);
}

}  // namespace detail

/// Writes the running totals, each with its own element. `combine` need only be associative, and
/// the bits are reproducible. `out` may be the input's beginning. Returns the end of the output.
template <indexable_range Range, parallel_output Out, class Combine = std::plus<>>
Out parallel_inclusive_scan(Range&& range, Out out, const Combine& combine = {},
                            detail::origin from = {}) {
  return detail::scan<true, std::ranges::range_value_t<Range>>(range, out, std::nullopt, combine,
                                                               from);
}

/// The same, but the totals start at `init`, and each is without its own element.
template <indexable_range Range, parallel_output Out, class Init, class Combine = std::plus<>>
Out parallel_exclusive_scan(Range&& range, Out out, Init init, const Combine& combine = {},
                            detail::origin from = {}) {
  using value = detail::reduced_t<Init, std::ranges::range_reference_t<Range>, Combine>;
  return detail::scan<false, value>(range, out, static_cast<value>(std::move(init)), combine, from);
}

/// Copies the matches, in order, and tests each element once. Returns the end of the output.
template <indexable_range Range, parallel_output Out,
          std::predicate<std::ranges::range_reference_t<Range>> Predicate>
Out parallel_copy_if(Range&& range, Out out, const Predicate& matches, detail::origin from = {}) {
  const auto in = std::ranges::begin(range);
  const auto blocks = detail::leaves_for(static_cast<std::uint64_t>(std::ranges::size(range)));
  // One bit for each element, in words that no two blocks share.
  const auto words = static_cast<std::size_t>((blocks.size + 63) / 64);
  std::vector<std::uint64_t> kept(blocks.number() * words);
  std::vector<std::ptrdiff_t> starts(blocks.number() + 1);

  detail::for_blocks(blocks, from, [&](auto block, auto first, auto last) {
    std::ptrdiff_t count = 0;
    for (std::size_t word = block * words; first < last; ++word) {
      std::uint64_t bits = 0;
      for (unsigned bit = 0; bit < 64 && first < last; ++bit, ++first) {
        bits |= std::uint64_t{static_cast<bool>(std::invoke(matches, in[first]))} << bit;
      }
      kept[word] = bits;
      count += std::popcount(bits);
    }
    starts[block + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  detail::for_blocks(blocks, from, [&](auto block, auto first, auto last) {
    Out to = out + starts[block];
    for (std::size_t word = block * words; first < last; ++word, first += 64) {
      for (std::uint64_t bits = kept[word]; bits != 0; bits &= bits - 1) {
        *to++ = in[first + std::countr_zero(bits)];
      }
    }
  });
  return out + starts.back();
}

}  // namespace numafork
