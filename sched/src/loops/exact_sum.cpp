#include <numafork/loops/exact_sum.hpp>

#include <algorithm>
#include <limits>

namespace numafork {

void exact_sum::add_unusual(std::uint64_t bits) noexcept {
  const bool is_negative = (bits >> 63U) != 0;
  const std::uint64_t fraction = bits & fraction_mask;
  if (((bits >> fraction_bits) & exponent_mask) != 0) {
    const unsigned infinity = is_negative ? minus_infinity : plus_infinity;
    specials_ |= fraction != 0 ? plus_infinity | minus_infinity : infinity;
  } else if (is_negative && fraction == 0) {
    specials_ |= minus_zero;
  } else {
    // A subnormal's last place is that of the smallest normal number.
    const auto magnitude = static_cast<wide>(fraction) * 2;
    add_to_bin(0, is_negative ? -magnitude : magnitude);
  }
}

void exact_sum::add_with_carry(std::size_t bin, wide amount) noexcept {
  if (bin + 1 == bins_.size()) {
    specials_ |= amount < 0 ? minus_infinity : plus_infinity;  // Only by merging with itself.
    return;
  }
  carry_from(bin);
  bins_[bin] += amount & ((wide{1} << bin_bits) - 1);
  add_to_bin(bin + 1, amount >> bin_bits);
}

void exact_sum::carry_from(std::size_t bin) noexcept {
  const wide carry = bins_[bin] >> bin_bits;
  bins_[bin] -= carry << bin_bits;
  add_to_bin(bin + 1, carry);
}

exact_sum& exact_sum::operator+=(const exact_sum& other) noexcept {
  const exact_sum added = other;  // It may be this one.
  const bool had_terms = has_finite_terms_;
  for (std::size_t bin = 0; bin < bins_.size(); ++bin) add_to_bin(bin, added.bins_[bin]);
  has_finite_terms_ = had_terms || added.has_finite_terms_;
  specials_ |= added.specials_;
  return *this;
}

double exact_sum::value() const noexcept {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  switch (specials_ & (plus_infinity | minus_infinity)) {
    case plus_infinity: return infinity;
    case minus_infinity: return -infinity;
    case 0: break;
    default: return std::numeric_limits<double>::quiet_NaN();
  }
  if (!has_finite_terms_) return specials_ != 0 ? -0.0 : 0.0;

  // After carrying, each bin but the last holds one digit, and the last holds the sign.
  exact_sum digits = *this;
  const auto carry_all = [&] {
    for (std::size_t bin = 0; bin + 1 < bins_.size(); ++bin) digits.carry_from(bin);
  };
  carry_all();
  const bool is_negative = digits.bins_.back() < 0;
  if (is_negative) {
    for (wide& digit : digits.bins_) digit = -digit;
    carry_all();
  }

  // Gather the top three digits, which hold at least 65 bits unless they are all that there is.
  std::size_t low = bins_.size();
  wide top = 0;
  while (low > 0 && (top >> 64) == 0) top = (top << bin_bits) + digits.bins_[--low];
  const bool has_more = std::ranges::any_of(digits.bins_.begin(), digits.bins_.begin() + low,
                                            [](wide digit) { return digit != 0; });
  int length = 0;
  while ((top >> length) != 0) ++length;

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
