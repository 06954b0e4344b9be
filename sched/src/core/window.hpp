#pragma once

#include <algorithm>
#include <cstddef>

#include "system.hpp"

namespace numafork::detail {

/// How many tasks a deque keeps public before it closes. A public fork costs its owner a lock, and
/// a private one may cost a thief a membarrier. So the window is as wide as the owner can afford:
/// coarse work is all public, and fine work almost all private.
class window {
 public:
  window() = default;
  explicit window(std::size_t size) noexcept : size_{size} {}

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  void count_locked_step() noexcept {
    if (++steps_ % sample != 0) return;
    const nanoseconds end = now();
    const nanoseconds each = (end - sample_start_) / sample;
    sample_start_ = end;
    if (each < too_often) size_ = std::max<std::size_t>(size_ / 2, 1);
    if (each > 4 * too_often) widen(2);
  }

  void count_forced() noexcept { widen(4); }

 private:
  static constexpr unsigned sample = 32;
  static constexpr std::size_t widest = 1024;
  static constexpr nanoseconds too_often{2000};  // The locks then take about 1% of the time.

  void widen(std::size_t factor) noexcept { size_ = std::min(size_ * factor, widest); }

  std::size_t size_ = widest;
  unsigned steps_ = 0;
  nanoseconds sample_start_{};
};

}  // namespace numafork::detail
