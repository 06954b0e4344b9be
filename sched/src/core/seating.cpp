#include "seating.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>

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

void add_to_routes(std::vector<route>& routes, const seat& place) {
  if (routes.empty() || routes.back().group != place.group) routes.push_back({place.group, 0});
  routes.back().seats |= place.bit;
}

}  // namespace

// Layout.

seating::seating(const plan& placement, nanoseconds spin, bool has_threads, scheduler* owner)
    : placement_{placement},
      spin_{spin},
      crowded_{placement.crowded},
      has_threads_{has_threads},
      owner_{owner},
      jobs_{inbox::acquire(*this, nullptr)},
      seats_(placement.workers.size()),
      loops_{*this, seats_.size()} {
  group_seats(placement);
  group_nodes();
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

void seating::group_nodes() {
  std::map<int, std::vector<int>> members;
  for (int index = 0; const plan::worker& worker : placement_.workers) {
    members[worker.numa_node].push_back(index++);
  }
  nodes_ = std::vector<node_seats>(members.size());
  for (node_seats* node = nodes_.data(); auto& [number, indices] : members) {
    node->number = number;
    node->members = std::move(indices);
    node->jobs = inbox::acquire(*this, node);
    for (const int index : node->members) {
      (*this)[index].node = node;
      add_to_routes(node->routes, (*this)[index]);
    }
    ++node;
  }
}

node_seats& seating::node(int number) {
  const auto found = std::ranges::find(nodes_, number, &node_seats::number);
  if (found != nodes_.end()) return *found;
  throw std::invalid_argument{"numafork: the pool has no worker on NUMA node " +
                              std::to_string(number)};
}

seat* seating::find(const seat* any) noexcept {
  const auto found = std::ranges::find(seats_, any, [](const seat& place) { return &place; });
  return found != seats_.end() ? &*found : nullptr;
}

void seating::add_routes(seat& thief, const ring& victims) {
  std::vector<route> added;
  for (const auto [first, last] : victims) {
    for (int index = first; index < last; ++index) add_to_routes(added, (*this)[index]);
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
  return jobs_->listed() != 0 || std::ranges::any_of(summaries_, [](const summary& group) {
           return group.listed.load() != 0;
         });
}

bool seating::has_work_for(const seat& place) const noexcept {
  return any_listed() || place.node->jobs->listed() != 0;
}

void seating::pass_on(seat& near) noexcept {
  if (near.node->jobs->listed() != 0) summon(*near.node);
  if (any_listed() || loops_.wants_watcher() || loops_.is_loud()) summon(near);
}

void seating::announce_jobs(const node_seats* only_on) noexcept {
  seat& near = nearest();
  if (this_thread().current.outer == nullptr && !shares_core(near)) submitters_seat_.store(&near);
  if (only_on == nullptr) return summon(near);
  summon(*only_on);
  rescue();
}

bool seating::rouse(seat& place) noexcept {
  const std::uint64_t searching = place.flag(summary::searching);
  for (std::uint64_t word = place.group->word.load();;) {
    if ((word & (searching | place.flag(summary::lingering))) != 0) return true;
    if ((word & place.flag(summary::free)) == 0) return false;
    if (place.group->word.compare_exchange_weak(word, word | searching)) break;
  }
  place.pool->call_up(place);
  return true;
}

void seating::call_up(seat& sleeper) noexcept {
  // A hint. Many read its line, so it is written only for a change.
  if (is_hushed_.load(std::memory_order_relaxed))
    is_hushed_.store(false, std::memory_order_relaxed);
  sleeper.doorbell.ring();
}

bool seating::wants_seat(const seat& place) const noexcept {
  return has_work_for(place) || has_line_.load() || phase_.load() != 0 ||
         place.pending_errand.load() != nullptr;
}

void seating::wake(std::span<const route> ways, bool even_if_searched) noexcept {
  // The first comes last: it is the seat whose core the caller is on.
  for (std::size_t step = 1; step <= ways.size(); ++step) {
    const auto [group, seats] = ways[step < ways.size() ? step : 0];
    for (std::uint64_t word = group->word.load();;) {
      const seat_mask searching = summary::get(word, summary::searching) & seats;
      if (searching != 0 && !even_if_searched) return;
      const seat_mask asleep = summary::get(word, summary::free) & seats & ~searching;
      if (asleep == 0) break;
      seat& sleeper = first_of(*group, asleep);
      if (group->word.compare_exchange_weak(word, word | sleeper.flag(summary::searching))) {
        return call_up(sleeper);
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
  if (shares_core(place)) submitters_seat_.store(nullptr);
  tell_closer();
  if ((has_work_for(place) || loops_.wants_watcher() || loops_.has_news(place)) && !rouse(place)) {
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
  if (has_line_.load()) return nullptr;
  const seat* near = &nearest();
  // The caller may stay long, and would keep a task that left that seat from coming back.
  if (near->absentees.load() != 0) {
    if (const seat* const better = better_than(*near, near->routes)) near = better;
  }
  return take_free(near->routes);
}

seat& seating::take(const context& caller) noexcept {
  if (seat* const place = try_take()) return *place;
  request wanted{nearest().routes, nullptr, caller.place != nullptr};
  if (wanted.may_borrow) {
    wanted.loan = find(caller.scope.address->came_from);
  } else if (caller.outer != nullptr) {
    wanted.loan = find(caller.outer->place);
    wanted.may_borrow = wanted.loan == nullptr;
  }
  return wait_in_line(wanted);
}

void seating::take_own(seat& place) noexcept {
  request wanted{std::span{place.routes}.first(1), nullptr, false};
  wait_in_line(wanted);
}

void seating::return_to(seat& place) noexcept {
  if (!place.take_loan()) {
    request wanted{std::span{place.routes}.first(1), &place, false};
    wait_in_line(wanted);
  }
  set_stuck(false);
  sanitizer::acquire(&place);
  place.counts.set_idle(false);
}

void seating::vacate(seat& place, bool to_search) noexcept {
  place.counts.set_idle(true);
  if (place.lenders.load() == 0)
    return set_free(place, to_search && place.is_kept_by_this_thread());
  place.is_lent.store(true);
  serve_line();
  pass_on(place);
  rescue();
}

void seating::set_free(seat& place, bool searches) noexcept {
  place.group->word.fetch_add((std::uint64_t{1} << summary::vacancies) + place.flag(summary::free) +
                              (searches ? place.flag(summary::searching) : 0));
  serve_line();
  if (!searches) pass_on(place);
  tell_closer();
}

seat* seating::try_grant(const request& wanted) noexcept {
  if (seat* const place = take_free(wanted.ways)) return place;
  if (wanted.loan != nullptr && wanted.loan->take_loan()) return wanted.loan;
  // A lender may hold a lock that an unrelated caller needs, so this must be the only way forward.
  const auto is_lent = [](const seat& place) { return place.is_lent.load(); };
  const bool is_stuck = wanted.may_borrow && std::ranges::all_of(seats_, is_lent);
  return is_stuck && seats_.front().take_loan() ? &seats_.front() : nullptr;
}

seat& seating::wait_in_line(request& wanted) noexcept {
  {
    const std::lock_guard guard{line_lock_};
    *std::exchange(line_end_, &wanted.next) = &wanted;
    has_line_.store(true);
  }
  serve_line();
  const observed waiting{activity::wait};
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

}  // namespace numafork::detail
