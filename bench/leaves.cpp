#include "kernels.hpp"

// Alignment keeps each loop's position in its cache lines the same in every program.
namespace bench {

[[gnu::aligned(4096)]] void multiply_tile(double* __restrict c, const double* __restrict a,
                                          const double* __restrict b) {
  for (std::size_t i = 0; i < matrix_tile; ++i) {
    for (std::size_t k = 0; k < matrix_tile; ++k) {
      for (std::size_t j = 0; j < matrix_tile; ++j) {
        c[(i * matrix_tile) + j] += a[(i * matrix_tile) + k] * b[(k * matrix_tile) + j];
      }
    }
  }
}

void sort_run(std::span<std::uint32_t> keys) { std::ranges::sort(keys); }

void merge_runs(std::span<const std::uint32_t> a, std::span<const std::uint32_t> b,
                std::uint32_t* out) {
  std::ranges::merge(a, b, out);
}

double leibniz_terms(std::int64_t first, std::int64_t last) {
  double sum = 0;
  for (std::int64_t k = first; k < last; ++k) {
    sum += (k % 2 == 0 ? 4.0 : -4.0) / static_cast<double>((2 * k) + 1);
  }
  return sum;
}

}  // namespace bench
