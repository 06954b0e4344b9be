#pragma once

#include <algorithm>
#include <cstdint>

#include "system.hpp"

namespace numafork::detail {

/// Picoseconds for each of `count` iterations.
[[nodiscard]] inline std::uint64_t rate_of(nanoseconds time, std::uint64_t count) noexcept {
  return static_cast<std::uint64_t>(time.count()) * 1000 / std::max<std::uint64_t>(count, 1);
}

/// False if the rate is unknown.
[[nodiscard]] inline bool takes_under(nanoseconds limit, std::uint64_t count,
                                      std::uint64_t rate) noexcept {
  std::uint64_t total = 0;
  return rate != 0 && !__builtin_mul_overflow(count, rate, &total) &&
         total < static_cast<std::uint64_t>(limit.count()) * 1000;
}

/// Sizes one thread's chunks by time: long enough to hide their cost, short enough to balance.
class pace {
 public:
  /// `usual` is the call site's rate. If it is not `trusted`, chunks start at one iteration.
  pace(std::uint64_t usual, bool trusted) noexcept : usual_{usual}, rate_{trusted ? usual : 0} {}

  [[nodiscard]] std::uint64_t longest() const noexcept { return worth(nanoseconds{10'000}); }

  /// How many of `remaining` iterations to take. Half are left for others, while worth stealing.
  [[nodiscard]] std::uint64_t next(std::uint64_t remaining) const noexcept {
    // With no history, any iteration may be the heavy one, so the halving goes on to the end.
    const std::uint64_t shortest = usual_ != 0 ? worth(nanoseconds{2500}) : 1;
    // Far from the end, a longer chunk costs no balance, and each break stalls the memory stream.
    return std::clamp(remaining / 2, shortest,
                      std::clamp(remaining / 64, longest(), worth(nanoseconds{160'000})));
  }

  /// Cheap iterations may be followed by dear ones, so chunks grow by steps, and only so far.
  void record(std::uint64_t count, nanoseconds time) noexcept {
    const std::uint64_t measured = rate_of(time, count) + 1;
    const std::uint64_t before = rate_ != 0 ? rate_ : 10'000'000;
    rate_ = std::max({measured, before / 4, usual_ / 4});
  }

 private:
  [[nodiscard]] std::uint64_t worth(nanoseconds time) const noexcept {
    return rate_ == 0 ? 1 : std::max<std::uint64_t>(1, rate_of(time, rate_));
  }

  std::uint64_t usual_;
  std::uint64_t rate_;
};

}  // namespace numafork::detail
