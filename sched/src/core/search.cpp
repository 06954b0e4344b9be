// An idle worker: it may take any task, and tries the nearest first.
#include "search.hpp"

#include <algorithm>

#include "deque.hpp"
#include "frame.hpp"
#include "seating.hpp"

namespace numafork::detail {
namespace {

constexpr nanoseconds trifle{1000};
constexpr nanoseconds nap{50'000};

outcome steal_from(seat& self, seat& victim) noexcept {
  seating& pool = *self.pool;
  if (!seating::occupy(self)) return outcome::not_yet;
  scope* const runner = self.tasks->next_frame();
  task* const stolen = runner != nullptr ? victim.tasks->steal(*runner) : nullptr;
  outcome result = outcome::not_yet;
  if (stolen != nullptr) {
    pool.pass_on(self);
    // One searcher at a time would take linear time to wake a big pool.
    if (victim.tasks->public_tasks() != 0) pool.recruit(victim);
    const nanoseconds start = now();
    run_taken(self, *stolen, victim.index);
    result = now() - start < trifle ? outcome::ran_trifle : outcome::ran;
  }
  pool.vacate(self, true);
  return result;
}

/// One pass over the rings. A polite thief leaves far work to nearer thieves and to its group's
/// first searcher, and waits for a near victim that has been asked.
outcome try_rings(seat& self, bool polite) noexcept {
  const seat_mask searchers = summary::get(self.group->word.load(), summary::searching);
  const bool is_scout = (searchers & (self.bit - 1)) == 0;
  outcome result = outcome::no_work;

  for (const auto [group, seats] : self.routes) {
    const bool is_far = group != self.group;
    const seat_mask listed = group->listed.load() & seats;
    if (listed == 0) continue;
    if (polite && is_far &&
        (!is_scout || summary::get(group->word.load(), summary::searching) != 0)) {
      return outcome::not_yet;
    }
    // The longest deque's oldest task is likely the largest.
    seat* richest = nullptr;
    std::size_t most = 0;
    self.for_each_victim({group, listed}, [&](int index) {
      seat& victim = (*self.pool)[index];
      self.counts.count_probe();
      if (const std::size_t count = victim.tasks->public_tasks(); count > most) {
        richest = &victim;
        most = count;
      } else if (count == 0 && victim.tasks->nudge(self)) {
        result = outcome::not_yet;
      }
    });
    if (richest != nullptr) return steal_from(self, *richest);
    if (polite && result == outcome::not_yet) break;
  }
  return result;
}

/// Work that has begun comes first.
outcome try_everywhere(seat& self, bool polite) noexcept {
  const outcome forks = try_rings(self, polite);
  if (forks == outcome::ran || (forks == outcome::ran_trifle && !self.is_kept_by_this_thread())) {
    return outcome::ran;
  }
  const outcome jobs = try_inboxes(self);
  return forks == outcome::no_work || jobs == outcome::ran ? jobs : forks;
}

void search(seat& self) noexcept {
  seating& pool = *self.pool;
  nanoseconds idle_since = forever;
  nanoseconds work_seen_at = forever;
  nanoseconds pause{};
  for (bool polite = true; self.is_searching();) {
    if (self.pending_errand.load() != nullptr) return;
    if (pool.loops().has_news(self)) return linger(self);
    const outcome result = try_everywhere(self, polite);
    if (result == outcome::ran) return;
    if (result == outcome::not_needed) {
      // The submitter has no seat, and may want this core.
      self.doorbell.sleep(self.doorbell.listen(), now() + nap);
      return;
    }
    if (result == outcome::no_work && pool.loops().wants_watcher()) return linger(self);
    const nanoseconds time = now();
    if (result == outcome::ran_trifle) {
      // Such steals only slow the owner. Let its tasks pile up, or let it run them itself.
      pause = std::clamp(2 * pause, trifle, patience / 2);
      while (now() - time < pause) relax(pool.is_crowded());
      idle_since = work_seen_at = forever;
      continue;
    }
    idle_since = std::min(idle_since, time);
    if (result == outcome::not_yet) {
      work_seen_at = std::min(work_seen_at, time);
    } else if (time - idle_since >= pool.spin() || pool.is_closing()) {
      pool.give_up(self);
    } else {
      work_seen_at = forever;
    }
    polite = time - work_seen_at < patience;
    relax(pool.is_crowded() || !polite || pool.shares_core(self) || time - idle_since > patience);
  }
}

}  // namespace

void work(seat& place) noexcept {
  place.last_loop = 0;  // The keeper before may have left a loop half done.
  if (the_observer != nullptr) the_observer->keep(place);
  place.keeper.store(&this_thread());
  while (place.is_kept_by_this_thread()) {
    const bell::ticket heard = place.doorbell.listen();
    if (place.pool->is_stopped()) return;
    if (place.pending_errand.load() != nullptr) {
      run_errand(place);
    } else if (place.is_searching()) {
      search(place);
    } else {
      const observed asleep{activity::sleep};
      place.doorbell.sleep(heard);
    }
  }
}

}  // namespace numafork::detail
