#pragma once

#include <chrono>

namespace numafork::detail {

/// A time of std::chrono::steady_clock. It does not overflow, even for duration::max().
template <class Rep, class Period>
[[nodiscard]] std::chrono::nanoseconds deadline_after(std::chrono::duration<Rep, Period> timeout) {
  using namespace std::chrono;
  const nanoseconds start = steady_clock::now().time_since_epoch();
  const duration<double> seconds = timeout;
  if (!(seconds.count() > 0)) return start;
  return start + (seconds < years{100} ? ceil<nanoseconds>(seconds) : nanoseconds{years{100}});
}

}  // namespace numafork::detail
