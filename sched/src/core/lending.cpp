// Seats whose task is waiting. README.md gives the protocol.
#include <algorithm>

#include "seating.hpp"

namespace numafork::detail {

void seating::lend(seat& place) noexcept {
  place.counts.set_idle(true);
  place.lenders.fetch_add(1);
  if (place.is_kept_by_this_thread()) ++place.keeper_loans;
  place.is_lent.store(true);
  serve_line();
  static_cast<void>(rescue(*place.node));
}

void seating::take_back(seat& place) noexcept {
  return_to(place);
  place.lenders.fetch_sub(1);
  if (place.is_kept_by_this_thread()) --place.keeper_loans;
}

bool seating::step_away(seat& place) noexcept {
  place.absentees.fetch_add(1);
  absentees_.fetch_add(1);
  const bool keeps_seat = place.lenders.load() != 0 ||
                          (place.is_kept_by_this_thread() && !replace_keeper(place, false));
  if (keeps_seat) {
    place.node->blocked_seats.fetch_add(1);
    lend(place);
  } else {
    vacate(place, false);
  }
  return keeps_seat;
}

void seating::come_back(seat& place, bool kept_seat) noexcept {
  kept_seat ? take_back(place) : return_to(place);
  if (kept_seat) place.node->blocked_seats.fetch_sub(1);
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

/// Frees one of the node's seats if all are lent, since what they wait for may be queued. Whoever
/// changes one of the conditions calls this afterwards. Returns false if no thread could be made.
bool seating::rescue(node_seats& node) noexcept {
  const auto is_lent = [&](int index) { return (*this)[index].is_lent.load(); };
  // A blocking call ends by itself, and then its seat moves on.
  const auto is_stuck = [&] { return waiters_.load() != 0 && node.blocked_seats.load() == 0; };
  while ((absentees_.load() != 0 || waiters_.load() != 0) &&
         std::ranges::all_of(node.members, is_lent)) {
    seat& place = (*this)[node.members.front()];
    if (!place.take_loan()) break;
    const bool beyond_cap = is_stuck();
    if (place.keeper_loans == 0 || replace_keeper(place, beyond_cap)) {
      set_free(place, false);
      break;
    }
    place.is_lent.store(true);
    serve_line();
    if (beyond_cap) return false;
    if (!is_stuck()) break;
  }
  return true;
}

bool seating::rescue() noexcept {
  bool succeeded = true;
  for (node_seats& node : nodes_) succeeded &= rescue(node);
  return succeeded;
}

void seating::remove_waiter() noexcept {
  waiters_.fetch_sub(1);
  tell_closer();
}

}  // namespace numafork::detail
