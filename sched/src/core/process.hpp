// State that all pools share. None of it is ever freed, so a late ring or a stale reference is
// harmless.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "bell.hpp"
#include "spin_lock.hpp"
#include "system.hpp"

namespace numafork::detail {

class deque;
class inbox;

struct process_state {
  std::array<bell, bell_count> bells;

  alignas(cache_line) atomic<bool> has_membarrier{false};
  alignas(cache_line) atomic<std::uint64_t> fences_started{0};
  atomic<std::uint64_t> fences_finished{0};

  spin_lock spares_lock;
  deque* spare_deques = nullptr;
  std::uint64_t deques_made = 0;
  inbox* spare_inboxes = nullptr;
  atomic<unsigned> submitters{0};

  alignas(cache_line) atomic<int> closers{0};  ///< Pools that wait for their pins to go.
  atomic<std::int64_t> failed_rescues{0};      ///< Each needed a thread, and got none.
  atomic<int> stuck_pools{0};                  ///< Those with no seat taken back since theirs.
};

[[nodiscard]] process_state& this_process() noexcept;

/// Once set, it goes off for good if any pool's rescue fails. Every bell then rings.
class thread_alarm {
 public:
  void set() noexcept { failures_allowed_ = this_process().failed_rescues.load(); }
  /// For an earlier failure that still holds a pool up.
  void go_off_if_stuck() noexcept {
    if (failures_allowed_ != not_set && this_process().stuck_pools.load() > 0)
      failures_allowed_ = -1;
  }
  [[nodiscard]] bool has_gone_off() const noexcept {
    return this_process().failed_rescues.load() > failures_allowed_;
  }

 private:
  static constexpr std::int64_t not_set = INT64_MAX;
  std::int64_t failures_allowed_ = not_set;
};

/// The bell for events about an object. It is found by address, so it can be rung after the waiter
/// has destroyed the object. Sharing one costs only a needless wake-up.
[[nodiscard]] unsigned bell_number(const void* subject) noexcept;

[[nodiscard]] inline bell& bell_for(const void* subject) noexcept {
  return this_process().bells[bell_number(subject)];
}

/// Bells to ring later, once a lock is released.
class bell_set {
 public:
  [[nodiscard]] bool empty() const noexcept { return empty_; }
  void clear() noexcept { *this = {}; }

  void add(unsigned number) noexcept {
    words_[number / 64] |= std::uint64_t{1} << (number % 64);
    empty_ = false;
  }

  void take_from(bell_set& other) noexcept {
    other.for_each([this](unsigned number) { add(number); });
    if (!other.empty()) other.clear();
  }

  void ring() const noexcept {
    for_each([](unsigned number) { this_process().bells[number].ring(); });
  }

 private:
  void for_each(auto use) const noexcept {
    for (unsigned word = 0; !empty() && word < words_.size(); ++word) {
      for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) {
        use((word * 64) + static_cast<unsigned>(std::countr_zero(bits)));
      }
    }
  }

  bool empty_ = true;
  std::array<std::uint64_t, (bell_count + 63) / 64> words_{};
};

/// Acts as a full fence in every thread, wherever each has a light_fence. Callers that arrive
/// together share one membarrier; whoever issues it adds to `issued`. Returns false, for good, if
/// the kernel refuses.
[[nodiscard]] bool heavy_fence(atomic<std::uint64_t>* issued) noexcept;

}  // namespace numafork::detail
