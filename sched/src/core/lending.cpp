// Seats whose task is waiting. README.md gives the protocol.
#include <algorithm>

#include "process.hpp"
#include "seating.hpp"

namespace numafork::detail {

void seating::lend(seat& place) noexcept {
  sanitizer::release(&place);
  place.counts.set_idle(true);
  place.lenders.fetch_add(1);
  if (place.is_kept_by_this_thread()) ++place.keeper_loans;
  place.is_lent.store(true);
  serve_line();
  rescue();
}

void seating::take_back(seat& place) noexcept {
  return_to(place);
  place.lenders.fetch_sub(1);
  if (place.is_kept_by_this_thread()) --place.keeper_loans;
}

bool seating::step_away(seat& place, bool must_keep_seat) noexcept {
  place.absentees.fetch_add(1);
  absentees_.fetch_add(1);
  const bool keeps_seat = must_keep_seat || place.lenders.load() != 0 ||
                          (place.is_kept_by_this_thread() && !replace_keeper(place, false));
  if (keeps_seat) {
    place.blockers.fetch_add(1);
    lend(place);
  } else {
    sanitizer::release(&place);
    vacate(place, false);
  }
  return keeps_seat;
}

void seating::come_back(seat& place, bool kept_seat) noexcept {
  kept_seat ? take_back(place) : return_to(place);
  if (kept_seat) place.blockers.fetch_sub(1);
  absentees_.fetch_sub(1);
  place.absentees.fetch_sub(1);
}

seat* seating::better_than(const seat& place, std::span<const route> ways) noexcept {
  const auto claim_on = [&](const seat& any) {
    return any.absentees.load() != 0 ? 2 : static_cast<int>(shares_core(any));
  };
  const int own = claim_on(place);
  if (own == 0) return nullptr;
  for (const auto [group, seats] : ways) {
    const seat_mask free = summary::get(group->word.load(), summary::free) & seats;
    for (seat_mask rest = free; rest != 0; rest &= rest - 1) {
      if (seat& other = first_of(*group, rest); claim_on(other) < own) return &other;
    }
  }
  return nullptr;
}

/// The caller holds the seat, and its keeper is not looking for work.
bool seating::replace_keeper(seat& place, bool beyond_cap) noexcept {
  const thread_state* const replaced = place.keeper.exchange(nullptr);
  const int loans = std::exchange(place.keeper_loans, 0);
  if (appoint_spare(place, beyond_cap)) {
    place.group->word.fetch_and(~place.flag(summary::lingering));
    return true;
  }
  place.keeper.store(replaced);
  place.keeper_loans = loans;
  return false;
}

/// A lender may hold a lock that new work needs, so a rescue must be the only way forward.
seating::urgency seating::need_for_rescue(const node_seats& node) noexcept {
  if (!has_time_off()) return urgency::none;
  const bool has_waiters = waiters_.load() != 0;
  // Other nodes' seats cannot run this one's jobs.
  const bool is_on_its_own = node.jobs->listed() != 0;
  bool blocks = false;
  bool calls_out = false;
  for (const seat& place : seats_) {
    if (is_on_its_own && place.node != &node) continue;
    if (!place.is_lent.load()) return urgency::none;
    blocks = blocks || place.blockers.load() != 0;
    calls_out = calls_out || place.calls_out.load() != 0;
  }
  // Blocking calls end by themselves, and so do calls into other pools that wait for no future.
  if (has_waiters && !blocks) return urgency::beyond_cap;
  return has_waiters || !calls_out ? urgency::within_cap : urgency::none;
}

/// Frees one of the node's seats if need be, since what the lenders wait for may be queued. Whoever
/// changes one of the conditions calls this afterwards. Returns false if no thread could be made.
bool seating::rescue(node_seats& node) noexcept {
  seat& place = (*this)[node.members.front()];
  for (urgency tried = urgency::none;;) {
    const urgency need = need_for_rescue(node);
    if (need <= tried) return need != urgency::beyond_cap;
    if (!place.take_loan()) return true;
    if (place.keeper_loans == 0 || replace_keeper(place, need == urgency::beyond_cap)) {
      set_stuck(false);
      set_free(place, false);
      return true;
    }
    // Meanwhile the seat did not look lent, so a change may have been left to us.
    place.is_lent.store(true);
    serve_line();
    tried = need;
  }
}

void seating::rescue() noexcept {
  if (!has_time_off()) return;
  bool has_failed = false;
  for (node_seats& node : nodes_) has_failed = !rescue(node) || has_failed;
  if (!has_failed) return;
  // A lender takes its seat back and then clears this; we set it and then look at the seats.
  set_stuck(true);
  const auto is_stuck = [&](const node_seats& node) {
    return need_for_rescue(node) == urgency::beyond_cap;
  };
  if (std::ranges::none_of(nodes_, is_stuck)) {
    set_stuck(false);
    return rescue();  // The seat may be lent again, and we may have cleared what its lender set.
  }
  this_process().failed_rescues.fetch_add(1);
  for (bell& each : this_process().bells) each.ring();
}

void seating::set_stuck(bool is_stuck) noexcept {
  if (is_stuck_.load() == is_stuck || is_stuck_.exchange(is_stuck) == is_stuck) return;
  this_process().stuck_pools.fetch_add(is_stuck ? 1 : -1);
}

}  // namespace numafork::detail
