// The kernels, written once. A Runtime gives them:
//   both(f, g)   calls two functions in parallel, and returns their results as a pair or tuple
//   each(n, f)   calls f(0) to f(n - 1) in parallel
//   sum(n, f)    adds their results; n is at least 1
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace bench {

template <class Runtime>
std::int64_t fib(int n) {
  if (n < 2) return n;
  const auto [a, b] =
      Runtime::both([=] { return fib<Runtime>(n - 1); }, [=] { return fib<Runtime>(n - 2); });
  return a + b;
}

struct tree_node {
  const tree_node* left;
  const tree_node* right;
  std::int64_t value;
};

template <class Runtime>
std::int64_t tree_sum(const tree_node* node) {
  if (node->left == nullptr) return node->value;
  const auto [a, b] = Runtime::both([=] { return tree_sum<Runtime>(node->left); },
                                    [=] { return tree_sum<Runtime>(node->right); });
  return node->value + a + b;
}

template <class Runtime>
std::int64_t skynet(std::int64_t first, std::int64_t size) {
  if (size == 1) return first;
  const std::int64_t part = size / 10;
  return Runtime::sum(10, [=](int i) { return skynet<Runtime>(first + (i * part), part); });
}

/// Each mask has a bit for each column of this row: still free, or attacked along a diagonal.
template <class Runtime>
std::int64_t queens(unsigned free, unsigned rising, unsigned falling) {
  if (free == 0) return 1;
  std::array<unsigned, 16> moves;
  std::size_t count = 0;
  for (unsigned safe = free & ~rising & ~falling; safe != 0; safe &= safe - 1) {
    moves[count++] = safe & -safe;
  }
  if (count == 0) return 0;
  return Runtime::sum(static_cast<int>(count), [=, &moves](int i) {
    const unsigned queen = moves[static_cast<std::size_t>(i)];
    return queens<Runtime>(free & ~queen, (rising | queen) << 1U, (falling | queen) >> 1U);
  });
}

/// For kernels that work in place.
template <class Runtime>
void both_in_place(const auto& first, const auto& second) {
  Runtime::both([&] { return first(), 0; }, [&] { return second(), 0; });
}

inline constexpr std::size_t matrix_tile = 32;

// The leaves are compiled once, in leaves.cpp, so that every runtime runs the same instructions.
void multiply_tile(double* c, const double* a, const double* b);
void sort_run(std::span<std::uint32_t> keys);
void merge_runs(std::span<const std::uint32_t> a, std::span<const std::uint32_t> b,
                std::uint32_t* out);
double leibniz_terms(std::int64_t first, std::int64_t last);

/// c += a * b. A matrix is stored as its four quadrants, and so on down to row-major tiles.
template <class Runtime>
void multiply(double* c, const double* a, const double* b, std::size_t side) {
  if (side == matrix_tile) return multiply_tile(c, a, b);
  const std::size_t quadrant = side * side / 4;
  Runtime::each(4, [=](int part) {
    const auto row = static_cast<std::size_t>(part / 2);
    const auto column = static_cast<std::size_t>(part % 2);
    for (std::size_t k = 0; k < 2; ++k) {
      multiply<Runtime>(c + (((2 * row) + column) * quadrant), a + (((2 * row) + k) * quadrant),
                        b + (((2 * k) + column) * quadrant), side / 2);
    }
  });
}

inline constexpr std::size_t sort_cutoff = 2048;

template <class Runtime>
void merge(std::span<const std::uint32_t> a, std::span<const std::uint32_t> b, std::uint32_t* out) {
  if (a.size() + b.size() <= sort_cutoff) return merge_runs(a, b, out);
  if (a.size() < b.size()) std::swap(a, b);
  const std::size_t i = a.size() / 2;
  const auto j = static_cast<std::size_t>(std::ranges::lower_bound(b, a[i]) - b.begin());
  both_in_place<Runtime>([&] { merge<Runtime>(a.first(i), b.first(j), out); },
                         [&] { merge<Runtime>(a.subspan(i), b.subspan(j), out + i + j); });
}

/// Sorts `input` into `out`.
template <class Runtime>
void merge_sort(const std::uint32_t* input, std::span<std::uint32_t> out,
                std::span<std::uint32_t> spare) {
  if (out.size() <= sort_cutoff) {
    std::copy_n(input, out.size(), out.begin());
    return sort_run(out);
  }
  const std::size_t half = out.size() / 2;
  both_in_place<Runtime>(
      [&] { merge_sort<Runtime>(input, spare.first(half), out.first(half)); },
      [&] { merge_sort<Runtime>(input + half, spare.subspan(half), out.subspan(half)); });
  merge<Runtime>(spare.first(half), spare.subspan(half), out.data());
}

/// Terms [first, last) of the series for pi.
template <class Runtime>
double leibniz(std::int64_t first, std::int64_t last) {
  if (last - first <= 10'000) return leibniz_terms(first, last);
  const std::int64_t middle = (first + last) / 2;
  const auto [a, b] = Runtime::both([=] { return leibniz<Runtime>(first, middle); },
                                    [=] { return leibniz<Runtime>(middle, last); });
  return a + b;
}

}  // namespace bench
