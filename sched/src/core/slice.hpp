#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "pace.hpp"
#include "scope.hpp"

namespace numafork::detail {

/// Iterations [first, last).
struct chunk {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  [[nodiscard]] std::uint64_t size() const noexcept { return last - first; }
};

/// One seat's part of the loop on the board. Nobody resets it for a loop: a word from an earlier
/// epoch means that it is whole.
class alignas(cache_line) slice {
 public:
  /// Claims a chunk of `whole` from the front or the back. Empty if none is left. A claim keeps the
  /// loop, and so its body, alive.
  [[nodiscard]] chunk claim(std::uint64_t epoch, chunk whole, const pace& speed, bool from_front,
                            bool& was_last) noexcept {
    const int shift = unit_shift(whole);
    for (std::uint64_t word = unclaimed_.load();;) {
      const chunk left = decode(word, epoch, whole);
      if (left.size() == 0) return {};
      const std::uint64_t wanted =
          std::max<std::uint64_t>(speed.next(left.size() << shift) >> shift, 1);
      const std::uint64_t units = round_off(left, wanted, whole.first >> shift, from_front);
      const std::uint64_t first = from_front ? left.first : left.last - units;
      const chunk rest = from_front ? chunk{first + units, left.last} : chunk{left.first, first};
      if (unclaimed_.compare_exchange_weak(word,
                                           (epoch << 32U) | (rest.first << 16U) | rest.last)) {
        was_last = rest.size() == 0;
        return {whole.first + (first << shift),
                whole.first + std::min(whole.size(), (first + units) << shift)};
      }
    }
  }

  [[nodiscard]] bool has_work(std::uint64_t epoch, chunk whole) const noexcept {
    return decode(unclaimed_.load(), epoch, whole).size() != 0;
  }

  /// Counts iterations that have run. Returns true for the last of `size`.
  [[nodiscard]] bool count_finished(std::uint64_t some, std::uint64_t size) noexcept {
    if (some == size) return true;
    if (finished_.fetch_add(some) + some != size) return false;
    finished_.store(0);
    return true;
  }

  /// Keeps an unused slice's epoch close enough to compare.
  void skip_to(std::uint64_t epoch) noexcept { unclaimed_.store(epoch << 32U); }

  /// The frame in which this seat works on the loop. Both halves may be stale: an id that is not
  /// its scope's own counts as ended. Pairs with frame().
  void show(scope_ref frame) noexcept {
    frame_.store(frame.address, std::memory_order_release);
    frame_id_.store(frame.id, std::memory_order_release);
  }
  [[nodiscard]] scope_ref frame() const noexcept { return {frame_.load(), frame_id_.load()}; }

  /// The node of the tree of completions that parts this slice from the one before. Returns true
  /// for the second of its two halves to arrive.
  [[nodiscard]] bool arrive() noexcept { return arrivals_.fetch_add(1) % 2 == 1; }

 private:
  static constexpr std::uint64_t most_units = 0xffff;

  /// A long slice is counted in units of several iterations.
  static int unit_shift(chunk whole) noexcept {
    return 64 - std::countl_zero((whole.size() - 1) / most_units);
  }

  /// About `wanted` units, so that the cut falls on a round index. That suits vector loops, and
  /// leaves a reduction few subtrees to fetch from other cores.
  static std::uint64_t round_off(chunk left, std::uint64_t wanted, std::uint64_t origin,
                                 bool from_front) noexcept {
    if (wanted >= left.size()) return left.size();
    const std::uint64_t step = std::bit_floor((wanted + 1) / 2);
    const std::uint64_t edge = from_front ? origin + left.first : -(origin + left.last);
    return std::min(((edge + wanted + (step / 2)) & -step) - edge, left.size());
  }

  /// The units that are left.
  static chunk decode(std::uint64_t word, std::uint64_t epoch, chunk whole) noexcept {
    const auto age = static_cast<std::int32_t>(epoch - (word >> 32U));
    if (age > 0) return {0, ((whole.size() - 1) >> unit_shift(whole)) + 1};
    return age == 0 ? chunk{(word >> 16U) & most_units, word & most_units} : chunk{};
  }

  atomic<std::uint64_t> unclaimed_{0};  // Epoch, front and back.
  atomic<std::uint64_t> finished_{0};
  atomic<scope*> frame_{nullptr};
  atomic<std::uint64_t> frame_id_{0};
  alignas(64) atomic<std::uint32_t> arrivals_{0};
};

}  // namespace numafork::detail
