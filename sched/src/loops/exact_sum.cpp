#include <numafork/loops/exact_sum.hpp>

#include <algorithm>
#include <limits>
#include <span>

namespace numafork {
namespace {

void negate(std::span<std::uint32_t> digits) noexcept {
  bool adds_one = true;
  for (std::uint32_t& digit : digits) {
    digit = ~digit + static_cast<std::uint32_t>(adds_one);
    adds_one = adds_one && digit == 0;
  }
}

}  // namespace

void exact_sum::add_unusual(std::uint64_t bits) noexcept {
  const bool is_negative = (bits >> 63U) != 0;
  const std::uint64_t fraction = bits & fraction_mask;
  if (((bits >> fraction_bits) & exponent_mask) != 0) {
    const unsigned infinity = is_negative ? minus_infinity : plus_infinity;
    specials_ |= fraction != 0 ? plus_infinity | minus_infinity : infinity;
  } else if (fraction == 0) {
    specials_ |= is_negative ? minus_zero : plus_zero;
  } else {
    // A subnormal's last place is that of the smallest normal number.
    add_to_bin(is_negative ? bins_per_sign : 0, wide{fraction} * 2);
  }
}

void exact_sum::carry_from(std::size_t bin) noexcept {
  const wide carry = bins_[bin] >> bin_bits;
  bins_[bin] -= carry << bin_bits;
  if ((bin + 1) % bins_per_sign != 0) return add_to_bin(bin + 1, carry);
  add_overflow(bin / bins_per_sign, carry);
}

void exact_sum::add_overflow(std::size_t sign, wide amount) noexcept {
  // It would take 2^72 of the largest terms, which only merging a sum with itself can reach.
  overflows_[sign] += amount;
  if ((overflows_[sign] >> 124U) == 0) return;
  overflows_[sign] = 0;
  specials_ |= sign == 0 ? plus_infinity : minus_infinity;
}

exact_sum::wide exact_sum::bins_in_use() const noexcept {
  std::array<std::uint64_t, 2> signs{};
  for (std::size_t first = 0; first < bins_.size(); first += 4) {
    if ((bins_[first] | bins_[first + 1] | bins_[first + 2] | bins_[first + 3]) == 0) continue;
    signs[first / bins_per_sign] |= std::uint64_t{0xf} << (first % bins_per_sign);
  }
  return (wide{signs[1]} << bins_per_sign) | signs[0];
}

void exact_sum::merge(const exact_sum& other, wide bins) noexcept {
  // Carries go upwards, so this order also suits adding a sum to itself.
  for (std::size_t sign = 0; sign < 2; ++sign) {
    add_overflow(sign, other.overflows_[sign]);
    for (auto left = static_cast<std::uint64_t>(bins >> (sign * bins_per_sign)); left != 0;
         left -= std::bit_floor(left)) {
      const std::size_t bin =
          (sign * bins_per_sign) + 63 - static_cast<std::size_t>(std::countl_zero(left));
      add_to_bin(bin, other.bins_[bin]);
    }
  }
  specials_ |= other.specials_;
}

exact_sum& exact_sum::operator+=(const exact_sum& other) noexcept {
  merge(other, other.bins_in_use());
  return *this;
}

double exact_sum::value() const noexcept {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  switch (specials_ & (plus_infinity | minus_infinity)) {
    case plus_infinity:
      return infinity;
    case minus_infinity:
      return -infinity;
    case 0:
      break;
    default:
      return std::numeric_limits<double>::quiet_NaN();
  }

  const wide in_use = bins_in_use();
  const auto used = static_cast<std::uint64_t>(in_use | (in_use >> bins_per_sign));
  const bool has_overflows = (overflows_[0] | overflows_[1]) != 0;
  if (used == 0 && !has_overflows) return specials_ == minus_zero ? -0.0 : 0.0;
  // The other digits are zero. A bin has four.
  const auto first = static_cast<std::size_t>(std::countr_zero(used));
  const std::size_t last =
      4 + (has_overflows ? bins_per_sign : 63 - static_cast<std::size_t>(std::countl_zero(used)));

  // Subtract the negative terms, digit by digit. The digit past the last is then 0 or -1.
  __extension__ using signed_wide = __int128;
  std::array<std::uint32_t, bins_per_sign + 4> digits{};
  signed_wide carry = 0;
  for (std::size_t i = first; i < last; ++i) {
    signed_wide difference = 0;
    if (i <= bins_per_sign) {
      const bool is_bin = i < bins_per_sign;
      const wide plus = is_bin ? bins_[i] : overflows_[0];
      const wide minus = is_bin ? bins_[bins_per_sign + i] : overflows_[1];
      difference = static_cast<signed_wide>(plus - minus);
    }
    carry += static_cast<std::uint32_t>(difference);
    digits[i] = static_cast<std::uint32_t>(carry);
    carry = (carry >> bin_bits) + (difference >> bin_bits);
  }
  const bool is_negative = carry < 0;
  if (is_negative) negate(std::span{digits}.subspan(first, last - first));

  // Gather the top digits: more than 64 bits, unless they are all that there is.
  std::size_t low = last;
  wide top = 0;
  while (low > 0 && (top >> 64U) == 0) top = (top << bin_bits) + digits[--low];
  const bool has_more =
      std::ranges::any_of(digits.begin() + std::min(first, low), digits.begin() + low,
                          [](std::uint32_t digit) { return digit != 0; });
  const auto high = static_cast<std::uint64_t>(top >> 64U);
  const int length = high != 0 ? 128 - std::countl_zero(high)
                               : 64 - std::countl_zero(static_cast<std::uint64_t>(top));

  // Bit 0 of bin 0 is half a subnormal's last place, so at least one bit is dropped.
  const int dropped = std::max(length - static_cast<int>(fraction_bits) - 1, 1);
  auto kept = static_cast<std::uint64_t>(top >> dropped);
  const wide rest = top - (static_cast<wide>(kept) << dropped);
  const wide half = wide{1} << (dropped - 1);
  if (rest > half || (rest == half && (has_more || kept % 2 == 1))) ++kept;

  // The leading bit of `kept` adds one to the exponent, and so does rounding up to 2^53.
  const std::uint64_t exponent = std::min<std::uint64_t>(
      (low * bin_bits) + static_cast<std::uint64_t>(dropped) - 1, exponent_mask);
  const std::uint64_t bits =
      std::min((exponent << fraction_bits) + kept, exponent_mask << fraction_bits);
  return std::bit_cast<double>(bits | (std::uint64_t{is_negative} << 63U));
}

}  // namespace numafork
