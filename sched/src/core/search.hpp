// What a seat's keeper does when it has no task.
#pragma once

#include <cstdint>

#include "seat.hpp"

namespace numafork::detail {

enum class outcome : std::uint8_t {
  no_work,
  not_yet,     ///< There is work, or may be, but we did not get it.
  not_needed,  ///< Another worker does it faster alone.
  ran,
  ran_trifle,  ///< The task was cheaper than stealing it.
};

/// Makes this thread the seat's keeper. It searches, steals and sleeps until the pool stops, or a
/// spare thread has taken its place.
void work(seat& place) noexcept;

/// Takes a turn at the next lane that has jobs.
[[nodiscard]] outcome try_inboxes(seat& self) noexcept;

/// Takes part in loops, for as long as they keep coming and nothing else needs the seat.
void linger(seat& self) noexcept;

}  // namespace numafork::detail
