// The Embarrassingly Parallel kernel of the NAS Parallel Benchmarks: sums of Gaussian pairs.
#pragma once

#include <cmath>
#include <cstdint>

namespace nas_ep {

struct sums {
  double x = 0;
  double y = 0;
  std::int64_t pairs = 0;

  friend sums operator+(const sums& a, const sums& b) {
    return {a.x + b.x, a.y + b.y, a.pairs + b.pairs};
  }
};

/// Class S, from NPB 3.4.1.
inline constexpr std::uint64_t batch_size = 1U << 14U;
inline constexpr std::uint64_t batches = (1U << 24U) / batch_size;
inline constexpr sums published{-3.247834652034740e+3, -6.958407078382297e+3, 13176389};

[[nodiscard]] inline bool is_published(const sums& found) {
  return std::abs((found.x / published.x) - 1) < 1e-8 &&
         std::abs((found.y / published.y) - 1) < 1e-8 && found.pairs == published.pairs;
}

[[nodiscard]] inline sums batch(std::uint64_t number) {
  constexpr std::uint64_t multiplier = 1220703125;  // 5^13
  // Products wrap at 2^64, which keeps the low 46 bits exact.
  std::uint64_t state = 271828183;
  for (std::uint64_t skip = 2 * number * batch_size, power = multiplier; skip != 0;
       skip /= 2, power *= power) {
    if (skip % 2 == 1) state *= power;
  }
  const auto next = [&] {
    state = (state * multiplier) % (std::uint64_t{1} << 46U);
    return (static_cast<double>(state) / 0x1p45) - 1;
  };

  sums total;
  for (std::uint64_t pair = 0; pair < batch_size; ++pair) {
    const double v = next();
    const double w = next();
    if (const double t = (v * v) + (w * w); t <= 1) {
      const double scale = std::sqrt(-2 * std::log(t) / t);
      total = total + sums{v * scale, w * scale, 1};
    }
  }
  return total;
}

}  // namespace nas_ep
