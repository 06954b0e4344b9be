// A reduction's tree depends on its length alone. Leaves are runs of one size, and a node joins two
// neighbours that are aligned to a power of two. Whoever has a chunk of leaves evaluates the whole
// subtrees in it, and the caller joins those. Every leaf and every node is computed by one compiled
// function, so that the optimiser cannot round two copies differently.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include <numafork/loops/chunks.hpp>

#if __has_cpp_attribute(gnu::noipa)
#define NUMAFORK_ONE_COPY gnu::noipa
#else
#define NUMAFORK_ONE_COPY gnu::noinline
#endif

#if defined(__clang__)
#define NUMAFORK_PLAIN_LOOP _Pragma("clang loop unroll(disable) vectorize(disable)")
#else
#define NUMAFORK_PLAIN_LOOP _Pragma("GCC unroll 1")
#endif

namespace numafork::detail {

/// Up to 64 items are a leaf each, in case they are heavy. From there, the leaves' size and their
/// number take turns to grow: light items want long leaves, and heavy ones many.
[[nodiscard]] constexpr pieces leaves_for(std::uint64_t count, grain given = {}) noexcept {
  if (given.size != 0) return {count, given.size};
  const int bits = 64 - std::countl_zero(std::max<std::uint64_t>(count, 1) - 1);
  const int leaf_bits = std::max({std::clamp(bits - 6, 0, 7), std::min(bits - 8, 11), bits - 13});
  return {count, std::uint64_t{1} << leaf_bits};
}

/// How many of the `left` leaves from `first` make one node. The tree's last may lack some.
[[nodiscard]] constexpr std::uint64_t largest_subtree(std::uint64_t first, std::uint64_t left,
                                                      bool is_at_end) noexcept {
  return std::min(first == 0 ? UINT64_MAX : first & -first,
                  is_at_end ? left : std::bit_floor(left));
}

/// The bridge may cut leaves up to this size. Longer ones are many.
inline constexpr std::uint64_t longest_cut_leaf = 2048;

/// Whether two inlined copies of some arithmetic could round differently.
#if defined(__FP_FAST_FMA) || defined(__FMA__) || defined(__FAST_MATH__) || defined(__aarch64__)
inline constexpr bool compiler_may_fuse = true;
#else
inline constexpr bool compiler_may_fuse = false;
#endif

template <class T, class Combine>
inline constexpr bool is_floating_sum =
    std::is_floating_point_v<T> &&
    std::is_same_v<std::remove_cvref_t<std::unwrap_reference_t<Combine>>, std::plus<>>;

template <class T, class Combine>
inline constexpr bool may_be_fused =
    compiler_may_fuse && !std::is_integral_v<T> && !is_floating_sum<T, Combine>;

template <class T, class At, class Index>
[[nodiscard, NUMAFORK_ONE_COPY]] T value_in_leaf(const At& at, Index k) {
  return static_cast<T>(at(k));
}

template <class T, class Combine>
// NOLINTNEXTLINE(performance-unnecessary-value-param): other combines take them over.
[[nodiscard, NUMAFORK_ONE_COPY]] T join_in_leaf(T total, T next, const Combine& combine) {
  return static_cast<T>(combine(std::move(total), std::move(next)));
}

/// Each floating-point operation waits for the one before, so such leaves are folded by fours.
/// That takes several copies of the user's functions, which must all round alike.
template <class T>
inline constexpr bool folds_by_fours = std::is_floating_point_v<T> && !compiler_may_fuse;

/// Hides where a floating-point value came from, so that it is neither fused nor regrouped.
template <class T>
[[nodiscard, gnu::always_inline]] inline T opaque(T value) {
#ifdef __x86_64__
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    asm("" : "+x"(value));
    return value;
  }
#endif
  if constexpr (std::is_floating_point_v<T>) asm("" : "+m"(value));
  return value;
}

/// Combines at(first) to at(last - 1), in order. There is at least one.
template <class T, class Index>
[[nodiscard, gnu::always_inline]] inline T fold_by_fours(Index first, Index last, const auto& at,
                                                         const auto& combine) {
  const auto next = [&]() __attribute__((always_inline)) {
    return opaque(static_cast<T>(at(first++)));
  };
  const auto join = [&](T a, T b) __attribute__((always_inline)) {
    return opaque(static_cast<T>(combine(a, b)));
  };
  T total = next();
  for (auto fours = (static_cast<std::uint64_t>(last) - static_cast<std::uint64_t>(first)) / 4;
       fours != 0; --fours) {
    const std::array<T, 4> values{next(), next(), next(), next()};
    total = join(total, join(join(values[0], values[1]), join(values[2], values[3])));
  }
  while (first < last) total = join(total, next());
  return total;
}

/// Up to `Capacity` values, on the stack.
template <class T, std::size_t Capacity>
class value_run {
 public:
  value_run() noexcept {}  // NOLINT(modernize-use-equals-default): the union would delete it.
  ~value_run() { std::destroy_n(values_.data(), size_); }
  value_run(const value_run&) = delete;
  value_run& operator=(const value_run&) = delete;

  [[gnu::always_inline]] void add(const auto& make) {
    new (&values_[size_]) T(make());
    ++size_;
  }

  /// Joins neighbours, level by level. The last value of an odd level moves up alone.
  template <class Combine>
  [[NUMAFORK_ONE_COPY]] T fold(const Combine& combine) {
    for (std::size_t count = size_; count > 1; count = (count + 1) / 2) {
      for (std::size_t i = 0; i < count / 2; ++i) {
        replace(values_[i], combine(std::move(values_[2 * i]), std::move(values_[(2 * i) + 1])));
      }
      if (count % 2 == 1) replace(values_[count / 2], std::move(values_[count - 1]));
    }
    return std::move(values_[0]);
  }

 private:
  static void replace(T& old, T fresh) { old = std::move(fresh); }

  std::size_t size_ = 0;
  union {
    std::array<T, Capacity> values_;
  };
};

template <class T, class Leaf, class Combine>
class reduction_tree {
 public:
  /// The value of a subtree, stored at its first leaf.
  struct slot {
    slot() noexcept {
      if constexpr (!std::is_trivially_destructible_v<T>) leaves = 0;
    }
    ~slot()
      requires std::is_trivially_destructible_v<T>
    = default;
    ~slot() {
      if (leaves != 0) value.~T();
    }
    slot(const slot&) = delete;
    slot& operator=(const slot&) = delete;

    std::uint64_t leaves;
    union {
      T value;
    };
  };

  reduction_tree(pieces leaves, const Leaf& leaf, const Combine& combine, slot* slots)
      : leaves_{leaves}, leaf_{leaf}, combine_{combine}, slots_{slots} {}

  /// Evaluates and stores the largest subtrees in leaves [first, last).
  void operator()(std::uint64_t first, std::uint64_t last) const {
    const bool is_at_end = leaves_.last(last - 1) == leaves_.count;
    while (first < last) {
      const std::uint64_t size = largest_subtree(first, last - first, is_at_end);
      new (&slots_[first].value) T(evaluate(first, size));
      slots_[first].leaves = size;
      first += size;
    }
  }

  /// Joins the stored subtrees under a node.
  [[nodiscard]] T collect(std::uint64_t first, std::uint64_t size) const {
    if (slots_[first].leaves == size) return std::move(slots_[first].value);
    return join_halves(first, size, &reduction_tree::collect);
  }

  /// The value of a node. It needs no slots.
  [[nodiscard]] T evaluate(std::uint64_t first, std::uint64_t size) const {
    return size <= run_length ? evaluate_run(first, size)
                              : join_halves(first, size, &reduction_tree::evaluate);
  }

  [[nodiscard]] static T join(T left, T right, const Combine& combine) {
    run both;
    both.add([&] { return std::move(left); });
    both.add([&] { return std::move(right); });
    return both.fold(combine);
  }

 private:
  static constexpr std::size_t run_length = sizeof(T) <= 32 ? 32 : 2;
  using run = value_run<T, run_length>;

  [[nodiscard]] T join_halves(std::uint64_t first, std::uint64_t size,
                              T (reduction_tree::*half)(std::uint64_t, std::uint64_t) const) const {
    const std::uint64_t left = std::bit_floor(size - 1);
    T earlier = (this->*half)(first, left);
    return join(std::move(earlier), (this->*half)(first + left, size - left), combine_);
  }

  [[nodiscard, NUMAFORK_ONE_COPY]] T evaluate_run(std::uint64_t first, std::uint64_t size) const {
    const reduction_tree local = *this;
    run values;
    std::uint64_t from = leaves_.first(first);
    NUMAFORK_PLAIN_LOOP
    for (; size != 0; --size) {
      asm("" : "+r"(from));  // Or Clang steps a dozen addresses of its own for each leaf.
      const std::uint64_t to = from + std::min(local.leaves_.size, local.leaves_.count - from);
      values.add([&] { return local.leaf_(from, to); });
      from = to;
    }
    return values.fold(combine_);
  }

  pieces leaves_;
  Leaf leaf_;
  [[no_unique_address]] Combine combine_;
  slot* slots_;
};

/// Reduces [0, leaves.count), which is not empty. leaf(first, last) gives a leaf's value.
template <class T, class Leaf, class Combine>
[[nodiscard]] T reduce_leaves(pieces leaves, const Leaf& leaf, const Combine& combine,
                              origin from) {
  using tree = reduction_tree<T, Leaf, Combine>;
  using slot = typename tree::slot;
  const std::uint64_t number = leaves.number();
  if (number == 0) __builtin_unreachable();  // Or GCC warns that no slot is written.
  std::array<slot, sizeof(slot) <= 32 ? 64 : 1> nearby;
  std::unique_ptr<slot[]> far;  // NOLINT(modernize-avoid-c-arrays): vector would zero them.
  if (number > nearby.size()) far.reset(new slot[number]);

  const tree whole{leaves, leaf, combine, far ? far.get() : nearby.data()};
  for_chunks(number, from, whole);
  return whole.collect(0, number);
}

}  // namespace numafork::detail

#undef NUMAFORK_ONE_COPY
