#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include <numafork/topology/api.hpp>

namespace numafork {
namespace detail {
class exact_parts;
}

/// Adds doubles with no rounding, so the order of adding and merging makes no difference. It is
/// trivially copyable, and uses no floating-point arithmetic. One thread at a time may change it.
class NUMAFORK_API exact_sum {
 public:
  exact_sum& operator+=(double term) noexcept {
    const auto bits = std::bit_cast<std::uint64_t>(term);
    const std::uint64_t exponent = (bits >> fraction_bits) & exponent_mask;
    if (exponent - 1 >= exponent_mask - 1) [[unlikely]] {
      add_unusual(bits);
      return *this;
    }
    const std::uint64_t significand = (bits & fraction_mask) | (fraction_mask + 1);
    add_to_bin(bits >> 57U, wide{significand} * (1U << (exponent % bin_bits)));
    return *this;
  }

  exact_sum& operator+=(const exact_sum& other) noexcept;

  [[nodiscard]] friend exact_sum operator+(exact_sum a, const exact_sum& b) noexcept {
    return a += b;
  }

  /// The sum, rounded once, to nearest with ties to even. It is NaN if a term was, or if infinities
  /// of both signs were added, and infinite if a term was or the sum itself is too large.
  [[nodiscard]] double value() const noexcept;

 private:
  friend class detail::exact_parts;
  __extension__ using wide = unsigned __int128;

  static constexpr unsigned fraction_bits = 52;
  static constexpr std::uint64_t fraction_mask = (std::uint64_t{1} << fraction_bits) - 1;
  static constexpr std::uint64_t exponent_mask = 0x7ff;
  static constexpr unsigned bin_bits = 32;
  static constexpr unsigned plus_infinity = 1;
  static constexpr unsigned minus_infinity = 2;
  static constexpr unsigned minus_zero = 4;
  static constexpr unsigned plus_zero = 8;
  static constexpr std::size_t bins_per_sign = 64;

  void add_to_bin(std::size_t bin, wide amount) noexcept {
    bins_[bin] += amount;
    // Below 2^127, any two bins can be added.
    if ((bins_[bin] >> 127U) != 0) [[unlikely]] {
      carry_from(bin);
    }
  }

  /// One bit for each bin that may not be zero.
  [[nodiscard]] wide bins_in_use() const noexcept;
  /// Reads no other bins.
  void merge(const exact_sum& other, wide bins) noexcept;
  void add_unusual(std::uint64_t bits) noexcept;
  void carry_from(std::size_t bin) noexcept;
  void add_overflow(std::size_t sign, wide amount) noexcept;

  // Indexed by a term's sign and the top of its exponent. Bin b counts units of 2^(32 b - 1075).
  std::array<wide, 2 * bins_per_sign> bins_{};
  std::array<wide, 2> overflows_{};  // What each sign's last bin carries.
  unsigned specials_ = 0;
};

}  // namespace numafork
