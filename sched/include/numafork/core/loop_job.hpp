#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include <numafork/core/episode.hpp>

namespace numafork::detail {

/// Where part `part` of `parts` starts in [0, count). Loops and placed memory both follow this.
[[nodiscard]] constexpr std::uint64_t slice_start(std::uint64_t count, std::uint64_t parts,
                                                  std::uint64_t part) noexcept {
  if (part == parts) return count;
  if (std::uint64_t scaled = 0; !__builtin_mul_overflow(count, part, &scaled))
    return scaled / parts;
  return (count / parts * part) + (count % parts * part / parts);
}

/// What one loop in the source cost when it last ran. It is only a guess at the next run.
class call_site {
 public:
  /// Picoseconds for each iteration of a loop of about this length, or 0 if unknown.
  [[nodiscard]] std::uint64_t rate(std::uint64_t count) const noexcept {
    return rates_[size_class(count)].load(std::memory_order_relaxed);  // Any value will do.
  }

  void record(std::uint64_t count, std::uint64_t measured) noexcept {
    const std::uint64_t old = rate(count);
    // It falls only by halves: taking a heavy loop for cheap costs far more than the reverse.
    const std::uint64_t kept = std::clamp<std::uint64_t>(measured, (old / 2) + 1, UINT32_MAX);
    // Many workers may read this line, so it is written only for a real change.
    if (8 * kept < 7 * old || 7 * kept > 8 * old) {
      rates_[size_class(count)].store(static_cast<std::uint32_t>(kept), std::memory_order_relaxed);
    }
  }

 private:
  static std::size_t size_class(std::uint64_t count) noexcept {
    return static_cast<std::size_t>(std::countl_zero(count | 1U));
  }

  std::array<std::atomic<std::uint32_t>, 64> rates_{};
};

/// The site of a call from C or Fortran.
struct foreign_site : call_site {
  const void* code = nullptr;  ///< The call's return address.
};

/// A loop over [0, count), with its types erased.
struct loop_job {
  static constexpr std::size_t largest_copy = 64;
  using chunk_function = void(const void* body, std::uint64_t first, std::uint64_t last);

  chunk_function* run;
  const void* body;
  std::size_t copyable_size;  ///< If not 0, a copy of this many of the body's bytes will do.
  std::uint64_t count;
  call_site* site;
  origin from{std::source_location{}};
};

}  // namespace numafork::detail
