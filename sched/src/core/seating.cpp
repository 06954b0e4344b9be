#include "seating.hpp"

#include <algorithm>
#include <bit>
#include <mutex>

#include "deque.hpp"
#include "process.hpp"

namespace numafork::detail {
namespace {

/// The index of each summary's first seat.
std::vector<int> summary_starts(const plan& placement) {
  std::vector<int> starts;
  const auto& workers = placement.workers;
  for (std::size_t i = 0; i < workers.size(); ++i) {
    if (i == 0 || workers[i].cache_group != workers[i - 1].cache_group ||
        static_cast<int>(i) - starts.back() == summary::capacity) {
      starts.push_back(static_cast<int>(i));
    }
  }
  return starts;
}

bool take_loan(seat& place) noexcept { return place.is_lent.exchange(false); }

}  // namespace

// Layout.

seating::seating(const plan& placement, nanoseconds spin)
    : placement_{placement},
      spin_{spin},
      crowded_{placement.crowded},
      seats_(placement.workers.size()),
      loops_{*this, seats_.size()} {
  group_seats(placement);
  for (seat& place : seats_) {
    const plan::worker& worker = placement.workers[static_cast<std::size_t>(place.index)];
    place.counts.reset(worker.steal_order);
    place.routes.push_back({place.group, place.bit});
    for (const ring& victims : worker.steal_order) add_routes(place, victims);

    const auto cpus = static_cast<std::size_t>(worker.cpus.back()) + 1;
    seat_on_cpu_.resize(std::max(seat_on_cpu_.size(), cpus));
    for (const int cpu : worker.cpus) seat_on_cpu_[static_cast<std::size_t>(cpu)] = place.index;
    place.tasks.reset(&deque::acquire(place));
  }
}

void seating::group_seats(const plan& placement) {
  const std::vector<int> starts = summary_starts(placement);
  summaries_ = std::vector<summary>(starts.size());
  for (std::size_t group = 0; group < starts.size(); ++group) {
    summaries_[group].first_seat = starts[group];
    const int end = group + 1 < starts.size() ? starts[group + 1] : size();
    for (int index = starts[group]; index < end; ++index) {
      seat& place = (*this)[index];
      place.pool = this;
      place.index = index;
      place.group = &summaries_[group];
      place.bit = seat_mask{1} << (index - starts[group]);
      place.group->word.fetch_or(place.flag(summary::free));
    }
  }
}

void seating::add_routes(seat& thief, const ring& victims) {
  std::vector<route> added;
  for (const auto [first, last] : victims) {
    for (int index = first; index < last; ++index) {
      const seat& victim = (*this)[index];
      if (added.empty() || added.back().group != victim.group) added.push_back({victim.group, 0});
      added.back().seats |= victim.bit;
    }
  }
  // Thieves of different groups start at different places in the ring: their own, if it is there.
  auto start = std::ranges::find(added, thief.group, &route::group);
  if (start == added.end()) {
    start = added.begin() + ((thief.group - summaries_.data()) % std::ssize(added));
  }
  std::ranges::rotate(added, start);
  thief.routes.insert(thief.routes.end(), added.begin(), added.end());
}

int seating::middle(worker_range some) noexcept {
  const int half = (some.first + some.last) / 2;
  const int boundary = (*this)[half].group->first_seat;
  return 4 * (boundary - some.first) >= some.last - some.first ? boundary : half;
}

seat& seating::nearest() noexcept {
  const auto cpu = static_cast<std::size_t>(current_cpu());
  return (*this)[cpu < seat_on_cpu_.size() ? seat_on_cpu_[cpu] : 0];
}

seat& seating::first_of(const summary& group, seat_mask some) noexcept {
  return (*this)[group.first_seat + std::countr_zero(some)];
}

// Waking. Every access to a summary is sequentially consistent: a publisher lists and then looks
// for searchers, while a searcher stops and then looks for lists.

bool seating::any_listed() const noexcept {
  return std::ranges::any_of(summaries_,
                             [](const summary& group) { return group.listed.load() != 0; });
}

void seating::pass_on(seat& near) noexcept {
  if (any_listed() || loops_.wants_watcher() || loops_.is_loud()) summon(near);
}

bool seating::rouse(seat& place) noexcept {
  const std::uint64_t searching = place.flag(summary::searching);
  for (std::uint64_t word = place.group->word.load();;) {
    if ((word & (searching | place.flag(summary::lingering))) != 0) return true;
    if ((word & place.flag(summary::free)) == 0) return false;
    if (place.group->word.compare_exchange_weak(word, word | searching)) break;
  }
  place.doorbell.ring();
  return true;
}

bool seating::wants_seat(const seat& place) const noexcept {
  return any_listed() || has_line_.load() || is_closing() || place.pending_errand.load() != nullptr;
}

void seating::wake(seat& near, bool even_if_searched) noexcept {
  // The seat itself comes last: the caller is on its core.
  for (std::size_t step = 1; step <= near.routes.size(); ++step) {
    const auto [group, seats] = near.routes[step < near.routes.size() ? step : 0];
    for (std::uint64_t word = group->word.load();;) {
      const seat_mask searching = summary::get(word, summary::searching) & seats;
      if (searching != 0 && !even_if_searched) return;
      const seat_mask asleep = summary::get(word, summary::free) & seats & ~searching;
      if (asleep == 0) break;
      seat& sleeper = first_of(*group, asleep);
      if (group->word.compare_exchange_weak(word, word | sleeper.flag(summary::searching))) {
        sleeper.doorbell.ring();
        return;
      }
    }
  }
}

bool seating::occupy(seat& place) noexcept {
  const std::uint64_t flags = place.flag(summary::free) | place.flag(summary::searching);
  for (std::uint64_t word = place.group->word.load(); (word & flags) == flags;) {
    if (place.group->word.compare_exchange_weak(word, word & ~flags)) return true;
  }
  return false;
}

void seating::give_up(seat& place) noexcept {
  place.group->word.fetch_and(~place.flag(summary::searching));
  tell_closer();
  if ((any_listed() || loops_.wants_watcher() || loops_.has_news(place)) && !rouse(place)) {
    pass_on(place);
  }
}

// Callers.

struct seating::request {
  std::span<const route> ways;  // To the free seats that will do.
  seat* loan;       // A seat that was lent by this thread, or by the call that it works for.
  bool may_borrow;  // Any other seat, as a last resort.
  request* next = nullptr;
  atomic<seat*> granted{nullptr};
};

seat* seating::take_free(std::span<const route> ways) noexcept {
  for (const auto [group, seats] : ways) {
    for (std::uint64_t word = group->word.load();;) {
      const seat_mask free = summary::get(word, summary::free) & seats;
      if (free == 0) break;
      seat& place = first_of(*group, free);
      const std::uint64_t searching = place.flag(summary::searching);
      if (group->word.compare_exchange_weak(word, word & ~place.flag(summary::free) & ~searching)) {
        if ((word & searching) != 0) pass_on(place);  // Someone may count on the thread we ousted.
        return &place;
      }
    }
  }
  return nullptr;
}

seat* seating::try_take() noexcept {
  return has_line_.load() ? nullptr : take_free(nearest().routes);
}

seat& seating::take(const context& caller) noexcept {
  if (seat* const place = try_take()) return *place;
  request wanted{nearest().routes, nullptr, caller.place != nullptr};
  if (wanted.may_borrow) {
    // That seat's pool may be gone, so it is compared and not followed.
    const seat* const lender = caller.scope.address->came_from;
    const auto ours = std::ranges::find(seats_, lender, [](const seat& place) { return &place; });
    if (ours != seats_.end()) wanted.loan = &*ours;
  }
  return wait_in_line(wanted);
}

void seating::take_own(seat& place) noexcept {
  request wanted{std::span{place.routes}.first(1), nullptr, false};
  wait_in_line(wanted);
}

void seating::vacate(seat& place, bool to_search) noexcept {
  place.counts.set_idle(true);
  const bool searches = to_search && place.lenders == 0;
  if (place.lenders > 0) {
    place.is_lent.store(true);
  } else {
    place.group->word.fetch_add((std::uint64_t{1} << summary::vacancies) +
                                place.flag(summary::free) +
                                (searches ? place.flag(summary::searching) : 0));
  }
  serve_line();
  if (!searches) pass_on(place);
  tell_closer();
}

void seating::lend(seat& place) noexcept {
  place.counts.set_idle(true);
  ++place.lenders;
  place.is_lent.store(true);
  serve_line();
}

void seating::take_back(seat& place) noexcept {
  if (!take_loan(place)) {
    request wanted{{}, &place, false};
    wait_in_line(wanted);
  }
  --place.lenders;
  place.counts.set_idle(false);
}

seat* seating::try_grant(const request& wanted) noexcept {
  if (seat* const place = take_free(wanted.ways)) return place;
  if (wanted.loan != nullptr && take_loan(*wanted.loan)) return wanted.loan;
  // A lender may hold a lock that an unrelated caller needs, so this must be the only way forward.
  const auto is_lent = [](const seat& place) { return place.is_lent.load(); };
  const bool is_stuck = wanted.may_borrow && std::ranges::all_of(seats_, is_lent);
  return is_stuck && take_loan(seats_.front()) ? &seats_.front() : nullptr;
}

seat& seating::wait_in_line(request& wanted) noexcept {
  {
    const std::lock_guard guard{line_lock_};
    *std::exchange(line_end_, &wanted.next) = &wanted;
    has_line_.store(true);
  }
  serve_line();
  for (bell& turn = bell_for(&wanted);;) {
    const bell::ticket heard = turn.listen();
    if (seat* const place = wanted.granted.load()) return *place;
    turn.sleep(heard);
  }
}

// A caller joins the line and then looks for a seat; a holder frees one and then looks at the line.
void seating::serve_line() noexcept {
  if (!has_line_.load()) return;
  bell_set served;
  {
    const std::lock_guard guard{line_lock_};
    for (line_end_ = &line_; *line_end_ != nullptr;) {
      request& wanted = **line_end_;
      if (seat* const place = try_grant(wanted)) {
        *line_end_ = wanted.next;
        served.add(bell_number(&wanted));
        wanted.granted.store(place);  // The request may now vanish.
      } else {
        line_end_ = &wanted.next;
      }
    }
    has_line_.store(line_ != nullptr);
  }
  served.ring();
}

// Ending.

void seating::unpin() noexcept {
  bell& closer = bell_for(this);
  if (pins_.fetch_sub(1) == 1) closer.ring();
}

void seating::tell_closer() const noexcept {
  if (is_closing()) bell_for(this).ring();
}

/// Empty while there is work. Two equal values mean that there was none at any time between them.
std::optional<std::uint64_t> seating::quiet_signature() const noexcept {
  std::uint64_t signature = 0;
  for (const seat& place : seats_) {
    const std::uint64_t word = place.group->word.load();
    if ((word & place.flag(summary::free)) == 0 || (place.group->listed.load() & place.bit) != 0) {
      return std::nullopt;
    }
    signature += word >> summary::vacancies;
  }
  return signature;
}

void seating::stop() noexcept {
  phase_.store(phase::closing);
  for (bell& news = bell_for(this);;) {
    const bell::ticket heard = news.listen();
    const auto before = quiet_signature();
    if (before && before == quiet_signature() && pins_.load() == 0) break;
    news.sleep(heard);
  }
  phase_.store(phase::stopped);
  for (seat& place : seats_) place.doorbell.ring();
}

}  // namespace numafork::detail
