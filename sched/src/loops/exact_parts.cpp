#include <algorithm>
#include <span>

#include <numafork/core/this_worker.hpp>
#include <numafork/loops/reduce.hpp>

#include "../core/frame.hpp"

namespace numafork::detail {

/// Its seat makes the sum, and says which bins to read, so that most lines stay in that core's
/// cache.
struct exact_parts::part {
  part() noexcept {}  // NOLINT(modernize-use-equals-default): the union would delete it.

  bool is_used = false;
  exact_sum::wide bins;
  union {
    exact_sum sum;
  };
  std::array<std::byte, cache_line> apart;
};

exact_parts::exact_parts()
    : seats_{keeps_loops_to_itself() ? 1 : static_cast<std::size_t>(current_seating().size())},
      parts_{new part[seats_]} {}

exact_parts::~exact_parts() { delete[] parts_; }

exact_parts::part& exact_parts::own_part() noexcept {
  return parts_[std::max(this_worker::index(), 0)];
}

exact_sum& exact_parts::own() noexcept {
  part& own = own_part();
  if (!std::exchange(own.is_used, true)) new (&own.sum) exact_sum;
  return own.sum;
}

void exact_parts::note_bins() noexcept {
  part& own = own_part();
  own.bins = own.sum.bins_in_use();
}

exact_sum exact_parts::total() const noexcept {
  exact_sum all;
  for (const part& each : std::span{parts_, seats_}) {
    if (each.is_used) all.merge(each.sum, each.bins);
  }
  return all;
}

}  // namespace numafork::detail
