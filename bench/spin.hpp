#pragma once

#include <cstddef>
#include <cstdint>

namespace bench {

/// Takes about `steps` / 2 nanoseconds, and returns `steps`.
inline std::ptrdiff_t spin(std::ptrdiff_t steps) {
  std::uint32_t state = 1;
  for (std::ptrdiff_t step = 0; step < steps; ++step) {
    state = (state * 3) + 1;
    asm volatile("" : "+r"(state));
  }
  return steps;
}

}  // namespace bench
