#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace numafork {

/// Adds doubles with no rounding, so the order of adding and merging makes no difference. It is
/// trivially copyable, and uses no floating-point arithmetic. One thread at a time may change it.
class exact_sum {
 public:
  exact_sum& operator+=(double term) noexcept {
    const auto bits = std::bit_cast<std::uint64_t>(term);
    const std::uint64_t exponent = (bits >> fraction_bits) & exponent_mask;
    if (exponent - 1 >= exponent_mask - 1) [[unlikely]] {
      add_unusual(bits);
      return *this;
    }
    const auto significand = static_cast<std::int64_t>((bits & fraction_mask) | (fraction_mask + 1));
    const std::int64_t sign = (static_cast<std::int64_t>(bits) >> 63) | 1;
    add_to_bin(exponent / bin_bits, wide{significand} * (sign << (exponent % bin_bits)));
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
  __extension__ using wide = __int128;

  static constexpr unsigned fraction_bits = 52;
  static constexpr std::uint64_t fraction_mask = (std::uint64_t{1} << fraction_bits) - 1;
  static constexpr std::uint64_t exponent_mask = 0x7ff;
  static constexpr unsigned bin_bits = 32;
  static constexpr unsigned plus_infinity = 1;
  static constexpr unsigned minus_infinity = 2;
  static constexpr unsigned minus_zero = 4;

  void add_to_bin(std::size_t bin, wide amount) noexcept {
    has_finite_terms_ = true;
    if (wide sum = 0; !__builtin_add_overflow(bins_[bin], amount, &sum)) [[likely]] {
      bins_[bin] = sum;
    } else {
      add_with_carry(bin, amount);
    }
  }

  void add_unusual(std::uint64_t bits) noexcept;
  void add_with_carry(std::size_t bin, wide amount) noexcept;
  void carry_from(std::size_t bin) noexcept;

  // Bin b counts units of 2^(32 b - 1075). Those past 63 take only carries.
  std::array<wide, 70> bins_{};
  unsigned specials_ = 0;
  bool has_finite_terms_ = false;  // Other than -0.
};

}  // namespace numafork
