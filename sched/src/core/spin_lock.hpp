#pragma once

#include "system.hpp"

namespace numafork::detail {

/// Guards a few dozen instructions. A waiter soon yields, in case the holder has lost its CPU.
class spin_lock {
 public:
  [[nodiscard]] bool try_lock() noexcept {
    return !locked_.exchange(true, std::memory_order_acquire);  // Pairs with unlock.
  }

  void lock() noexcept {
    for (unsigned spins = 0; !try_lock();) {
      // A hint: try_lock decides.
      while (locked_.load(std::memory_order_relaxed)) relax(++spins > spins_before_yield);
    }
  }

  void unlock() noexcept {
    locked_.store(false, std::memory_order_release);  // Pairs with try_lock.
  }

 private:
  static constexpr unsigned spins_before_yield = 200;
  atomic<bool> locked_{false};
};

}  // namespace numafork::detail
