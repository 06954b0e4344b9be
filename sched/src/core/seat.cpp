#include "seat.hpp"

#include <algorithm>

namespace numafork::detail {

void seat_counts::reset(const std::vector<ring>& steal_order) {
  rings_ = &steal_order;
  steals_ = decltype(steals_)(steal_order.size());
  set_idle(true);
}

void seat_counts::count_steals(int victim, std::uint64_t tasks) noexcept {
  const auto holds_victim = [&](worker_range some) {
    return some.first <= victim && victim < some.last;
  };
  for (std::size_t i = 0; i < steals_.size(); ++i) {
    if (std::ranges::any_of((*rings_)[i], holds_victim)) {
      steals_[i].fetch_add(tasks, unordered);
      return;
    }
  }
}

void seat_counts::set_idle(bool idle) noexcept {
  const std::int64_t doubled = idle_.load(unordered);
  if (idle == ((doubled & 1) != 0)) return;
  const std::int64_t clock = (2 * now().count()) - 1;
  idle_.store(idle ? doubled - clock : doubled + clock, unordered);
}

worker_stats seat_counts::read() const {
  worker_stats stats;
  for (const auto& count : steals_) stats.steals_by_ring.push_back(count.load(unordered));
  stats.tasks = tasks_.load(unordered);
  stats.probes = probes_.load(unordered);
  stats.membarriers = membarriers.load(unordered);
  const std::int64_t doubled = idle_.load(unordered);
  stats.idle = nanoseconds{doubled >> 1} + ((doubled & 1) != 0 ? now() : nanoseconds{});
  return stats;
}

}  // namespace numafork::detail
