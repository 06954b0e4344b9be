#pragma once

#include <cstdint>

#include "system.hpp"

namespace numafork::detail {

/// An event count. A waiter listens, checks its condition, then waits with the ticket; a waker
/// makes the condition true, then rings. A ring after the listen ends the wait, so none is lost.
class alignas(64) bell {
 public:
  using ticket = std::uint32_t;

  [[nodiscard]] ticket listen() const noexcept { return word_.load() | has_sleepers; }

  /// Returns true if it rang in time.
  [[nodiscard]] bool spin(ticket heard, nanoseconds limit, bool yield) const noexcept {
    const nanoseconds deadline = now() + limit;
    while (listen() == heard) {
      if (now() >= deadline) return false;
      relax(yield);
    }
    return true;
  }

  /// Returns true if it rang in time.
  bool sleep(ticket heard, nanoseconds deadline = forever) noexcept {
    while ((word_.fetch_or(has_sleepers) | has_sleepers) == heard) {
      if (!futex_wait(word_, heard, deadline)) return false;
    }
    return true;
  }

  void ring() noexcept {
    std::uint32_t old = word_.load(std::memory_order_relaxed);  // A guess for the exchange.
    while (!word_.compare_exchange_weak(old, (old | has_sleepers) + 1)) {
    }
    if ((old & has_sleepers) != 0) futex_wake_all(word_);
  }

 private:
  static constexpr std::uint32_t has_sleepers = 1;  // The other bits count the rings.
  atomic<std::uint32_t> word_{0};
};

}  // namespace numafork::detail
