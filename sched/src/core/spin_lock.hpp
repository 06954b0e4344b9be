#pragma once

#include <cstdint>

#include "sanitizer.hpp"
#include "system.hpp"

namespace numafork::detail {

/// Guards a few dozen instructions. A waiter soon yields, in case the holder has lost its CPU. In
/// the child of a fork it is free, since whoever held it is not there.
class spin_lock {
 public:
  [[nodiscard]] bool try_lock() noexcept {
    const std::uint16_t held = process_generation;
    if (word_.exchange(held, std::memory_order_acquire) == held)
      return false;  // Pairs with unlock.
    sanitizer::look_away();
    return true;
  }

  void lock() noexcept {
    for (unsigned spins = 0; !try_lock();) {
      // A hint: try_lock decides.
      while (word_.load(std::memory_order_relaxed) != 0) relax(++spins > spins_before_yield);
    }
  }

  void unlock() noexcept {
    sanitizer::look_back();
    word_.store(0, std::memory_order_release);  // Pairs with try_lock.
  }

 private:
  static constexpr unsigned spins_before_yield = 200;
  atomic<std::uint16_t> word_{0};
};

}  // namespace numafork::detail
