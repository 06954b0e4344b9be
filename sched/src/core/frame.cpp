#include "frame.hpp"

#include <new>

#include <numafork/core/errors.hpp>

#include "deque.hpp"

namespace numafork::detail {
namespace {

void run_member(group_task& member) noexcept {
  const observed running{activity::task, {.forked = &member, .group = member.group}};
  member.consume(member);
}

/// Runs a stolen group task. If that took less time than a steal is worth, goes back for more.
void run_members(seat& place, group_task& first, int victim) noexcept {
  constexpr nanoseconds worth_a_steal = std::chrono::microseconds{20};
  group_state& group = *first.group;
  const nanoseconds start = now();
  run_member(first);
  drain(group);
  const auto wanted = worth_a_steal / (now() - start + nanoseconds{1});
  if (wanted < 2 || follows_forks) return;

  const deque::batch more =
      (*place.pool)[victim].tasks->steal_more(group, static_cast<std::size_t>(wanted));
  if (more.size == 0) return;
  place.counts.count_steals(victim, more.size);
  place.counts.count_tasks(more.size);
  this_thread().top.store(more.first, std::memory_order_relaxed);  // No thief reads an open top.
  drain(group);
}

/// In a pool with no threads, the last caller to leave runs the forks that nobody has joined.
void run_leftovers(seat& place) noexcept {
  if (place.lenders.load() != 0 || place.absentees.load() != 0) return;
  while (place.tasks->nudge(place)) {
    scope* const runner = place.tasks->next_frame();
    if (runner == nullptr) return;
    if (task* const left = place.tasks->steal(*runner)) run_taken(place, *left, place.index);
  }
}

seat& seat_or_throw(const guest& stay) {
  seat* const place = stay.prepare();
  if (place == nullptr) throw std::bad_alloc{};
  return *place;
}

}  // namespace

frame::frame(seat& place, fp_mode mode, kind what, group_state* group) noexcept
    : outer_{this_thread().current}, own_mode_{what == kind::root ? mode : current_fp_mode()} {
  sanitizer::acquire(&place);
  deque& tasks = *place.tasks;
  this_thread().current = {&place,
                           place.pool,
                           &tasks,
                           tasks.begin_frame(),
                           group,
                           mode,
                           static_cast<std::int16_t>(place.index),
                           what == kind::root,
                           false,
                           &outer_};
  if (mode != own_mode_) set_fp_mode(mode);
}

frame::~frame() {
  context& current = this_thread().current;
  sanitizer::release(current.place);
  current.tasks->end_frame(*current.scope.address);
  current = outer_;
  set_fp_mode(own_mode_);
}

void run_taken(seat& place, task& taken, int victim) noexcept {
  place.counts.count_steals(victim, 1);
  place.counts.count_tasks(1);
  place.counts.set_idle(false);
  if (group_task* const member = as_group_task(&taken)) {
    group_state& group = *member->group;
    {
      const frame running{place, taken.mode, frame::kind::helper, &group};
      const observed theft{activity::steal, {.victim = &(*place.pool)[victim]}};
      run_members(place, *member, victim);
    }
    leave(group);
  } else {
    bell& joiner = bell_for(&taken);
    {
      const frame running{place, taken.mode, frame::kind::helper};
      const observed theft{activity::steal, {.victim = &(*place.pool)[victim]}};
      const observed run{activity::task, {.forked = &taken}};
      taken.run(taken);
      sanitizer::release(&taken);
    }
    joiner.ring();
  }
}

void drain(group_state& group) noexcept {
  for (thread_state& self = this_thread();;) {
    group_task* next = pop(self, group);
    if (next == nullptr) next = self.current.tasks->reclaim(group);
    if (next == nullptr) return;
    run_member(*next);
  }
}

void leave(group_state& group) noexcept {
  bell& joiner = bell_for(&group);
  sanitizer::release(&group);
  if (group.pending.fetch_sub(1) == 1) joiner.ring();
}

nested_call::nested_call() noexcept : outer_mode_{adopt_fp_mode(own_mode_)} {}

nested_call::~nested_call() {
  adopt_fp_mode(outer_mode_);
  set_fp_mode(own_mode_);
}

fp_mode adopt_fp_mode(fp_mode mode) noexcept {
  context& current = this_thread().current;
  if (current.mode == mode) return mode;
  current.tasks->open();
  return std::exchange(current.mode, mode);
}

absence::absence() noexcept : lent_{this_thread().current.place} {
  if (lent_ != nullptr) {
    lent_->tasks->open();
    lent_->calls_out.fetch_add(1);
    lent_->pool->lend(*lent_);
  } else if (context& here = this_thread().current; std::exchange(here.blocks_seat, false)) {
    blocked_ = here.outer->place;
    blocked_->blockers.fetch_sub(1);
    blocked_->pool->rescue();
  }
}

absence::~absence() {
  if (lent_ != nullptr) {
    lent_->pool->take_back(*lent_);
    lent_->calls_out.fetch_sub(1);
  }
  if (blocked_ != nullptr) {
    blocked_->blockers.fetch_add(1);
    this_thread().current.blocks_seat = true;
  }
}

guest::guest(seating& pool, if_full policy) noexcept
    : taken_{policy == if_full::wait ? &pool.take(this_thread().current) : pool.try_take()} {}

guest::~guest() {
  if (taken_ == nullptr) return;
  if (!taken_->pool->has_threads()) run_leftovers(*taken_);
  taken_->pool->vacate(*taken_, false);
}

seat* guest::prepare() const noexcept {
  scope* const root = taken_ != nullptr ? taken_->tasks->next_frame() : nullptr;
  if (root == nullptr) return nullptr;
  root->came_from = this_thread().current.place;
  return taken_;
}

bool works_for(seating& pool, const context& thread) noexcept {
  for (const context* running = &thread; running != nullptr; running = running->outer) {
    if (running->pool == nullptr) continue;
    if (running->pool == &pool || pool.find(running->scope.address->came_from) != nullptr) {
      return true;
    }
  }
  return false;
}

void run_seated(seating& pool, void (*function)(void*), void* argument) {
  if (const seat* const own = this_thread().current.place; own != nullptr && own->pool == &pool) {
    const nested_call call;
    function(argument);
    return;
  }
  const auto refuse_strangers = [&](const context& caller) {
    if (pool.is_refusing() && !works_for(pool, caller)) throw rejected_error{};
  };
  refuse_strangers(this_thread().current);
  const root_call call{pool};
  // The pool cannot stop while a seat is taken, but it may have before.
  refuse_strangers(*this_thread().current.outer);
  seat_counts& counts = this_thread().current.place->counts;
  counts.set_idle(false);
  counts.count_tasks(1);
  const observed stay{activity::call};
  function(argument);
}

root_call::root_call(seating& pool)
    : stay_{pool, guest::if_full::wait},
      root_{seat_or_throw(stay_), current_fp_mode(), frame::kind::root} {}

void run_errand(seat& place) noexcept {
  const errand& job = *place.pending_errand.exchange(nullptr);
  sanitizer::acquire(&job);
  place.pool->take_own(place);
  place.counts.set_idle(false);
  try {
    scope* const root = place.tasks->next_frame();
    if (root == nullptr) throw std::bad_alloc{};
    root->came_from = nullptr;
    const frame running{place, job.mode, frame::kind::helper};
    const observed visit{activity::job,
                         {.group = job.outcome, .path = job.path, .name = "on_each_worker"}};
    job.function(job.argument);
  } catch (...) {
    job.outcome->fail(std::current_exception());
  }
  group_state& outcome = *job.outcome;
  place.pool->vacate(place, true);
  leave(outcome);
}

}  // namespace numafork::detail
