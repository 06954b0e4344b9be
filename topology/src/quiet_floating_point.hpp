#pragma once

#include <cfenv>

namespace numafork::detail {

/// Turns floating-point traps off for a scope, then restores the caller's mode and flags.
/// Simulation codes run with traps on, and libxml2, under hwloc, divides by zero as it starts.
class quiet_floating_point {
 public:
  quiet_floating_point() noexcept {
    std::feholdexcept(&saved_);
    std::fesetround(FE_TONEAREST);
  }
  ~quiet_floating_point() { std::fesetenv(&saved_); }
  quiet_floating_point(const quiet_floating_point&) = delete;
  quiet_floating_point& operator=(const quiet_floating_point&) = delete;

 private:
  std::fenv_t saved_{};
};

}  // namespace numafork::detail
