#include "recorder.hpp"

#include <unistd.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <new>

#include "../core/scheduler.hpp"

namespace numafork::detail {
namespace {

constinit thread_local thread_log* this_log = nullptr;

/// Counts the time since the last call as work, if the user's code was running. Returns the time.
std::int64_t catch_up(thread_log& log) noexcept {
  const std::int64_t time = read_clock();
  const std::int64_t passed = time - std::exchange(log.since, time);
  if (!log.is_running) return time;
  log.path += passed;
  log.work.add(passed);
  if (log.is_away) log.away.add(passed);
  if (log.is_main && log.calls == 0) log.serial.add(passed);
  return time;
}

bool is_any_of(activity what, auto... some) noexcept { return ((what == some) || ...); }

bool is_part_of_more(activity what) noexcept {
  using enum activity;
  return is_any_of(what, task, own_task, job, chunk);
}

/// If not, all that the workers do meanwhile is done for it.
bool is_in_task(const thread_log& log) noexcept { return log.is_worker || log.tasks != 0; }

void add_to_tally(thread_log& log, const label* name, const auto& change) noexcept try {
  if (name == nullptr) return;
  const std::lock_guard guard{log.tallies_lock};
  if (log.tallies.size() <= name->number) log.tallies.resize(name->number + 1);
  change(log.tallies[name->number]);
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the call goes uncounted.
}

/// The seat whose slice of a loop holds an iteration.
int home_of(std::uint64_t iteration, std::uint64_t count, int seats) noexcept {
  __extension__ using wide = unsigned __int128;
  return static_cast<int>((((wide{iteration} + 1) * static_cast<unsigned>(seats)) - 1) / count);
}

/// How many of iterations [first, last) have their home on another node than `here`.
std::uint64_t count_away(std::uint64_t first, std::uint64_t last, std::uint64_t count,
                         const seat& here) noexcept {
  seating& pool = *here.pool;
  std::uint64_t away = 0;
  while (first < last) {
    const int home = home_of(first, count, pool.size());
    const std::uint64_t end =
        std::min(last, slice_start(count, static_cast<std::uint64_t>(pool.size()),
                                   static_cast<std::uint64_t>(home) + 1));
    if (pool[home].node != here.node) away += end - first;
    first = end;
  }
  return away;
}

}  // namespace

recorder::recorder(bool traces, bool profiles) : traces_{traces}, profiles_{profiles} {
  const auto give_back = [](void* log) {
    this_log = nullptr;
    static_cast<thread_log*>(log)->is_taken = false;
  };
  if (pthread_key_create(&at_thread_exit_, give_back) != 0) throw std::bad_alloc{};
}

recording recorder::so_far() {
  recording all{newest_log_, labels_.all(), {}};
  all.source_lines = source_lines(all.labels);
  return all;
}

// Logs.

thread_log* recorder::own_log(const seat* kept) noexcept try {
  if (this_log != nullptr) return this_log;
  const std::lock_guard guard{logs_lock_};
  const bool is_main = gettid() == getpid();
  std::string name = is_main ? "main" : "caller";
  if (kept != nullptr) name = kept->pool->owner().config().name + '-' + std::to_string(kept->index);
  thread_log* log = newest_log_;
  while (log != nullptr && (log->name != name || log->is_taken.exchange(true))) log = log->older;
  if (log == nullptr) {
    log = new thread_log;
    log->name = std::move(name);
    log->is_worker = kept != nullptr;
    log->is_main = is_main;
    log->older = newest_log_;
    log->number = log->older != nullptr ? log->older->number + 1 : 0;
    newest_log_ = log;
  }
  log->path = 0;
  pthread_setspecific(at_thread_exit_, log);
  return this_log = log;
} catch (const std::bad_alloc&) {
  return nullptr;
}

void recorder::keep(seat& place) noexcept {
  thread_log* const log = own_log(&place);
  if (log != nullptr && log->numa_node < 0) log->numa_node = place.node->number;
}

const label* recorder::label_for(thread_log& log, activity what, std::string_view name,
                                 origin from) noexcept try {
  const sanitizer::unseen hidden;
  return &labels_.find(what, name, from, log.known);
} catch (const std::bad_alloc&) {
  return nullptr;
}

trace_event* recorder::add_event(thread_log& log, const episode& next) noexcept {
  log.last_chunk = nullptr;
  event_block* block = log.last_block;
  if (block == nullptr || block->used == block->events.size()) {
    const sanitizer::unseen hidden;
    const bool has_room = blocks_.load() < most_blocks && blocks_.fetch_add(1) < most_blocks;
    block = has_room ? new (std::nothrow) event_block : nullptr;
    if (block != nullptr) {
      (log.last_block != nullptr ? log.last_block->next : log.first_block) = block;
      log.last_block = block;
    }
  }
  if (block == nullptr || next.name == nullptr) return log.dropped.add(1), nullptr;
  trace_event& event = block->events[block->used];
  event.name = next.name;
  event.start = next.start;
  event.victim = next.victim != nullptr ? next.victim->last_log.load() : nullptr;
  if (event.victim == &log) event.victim = nullptr;
  block->used.store(block->used + 1, std::memory_order_release);  // Pairs with write_track.
  return &event;
}

// Episodes.

void recorder::open(thread_log& log, episode& next) noexcept {
  using enum activity;
  next.log = &log;
  next.start = catch_up(log);
  next.outer_path = log.path;
  next.was_away = log.is_away;
  next.was_running = std::exchange(log.is_running, !is_any_of(next.what, steal, loop, wait, sleep));
  log.calls += next.what != region ? 1 : 0;
  log.tasks += is_part_of_more(next.what) ? 1 : 0;
  if (seat* const place = this_thread().current.place) {
    log.workers = place->pool->size();
    if (log.numa_node < 0) log.numa_node = place->node->number;
    if (place->last_log.load() != &log) place->last_log.store(&log);
    if (next.what == steal) log.is_away = next.victim->node != place->node;
  }
}

void recorder::begin(episode& next, std::string_view name, origin from) noexcept {
  using enum activity;
  const bool is_fork = is_any_of(next.what, task, own_task);
  thread_log* const log = is_fork && !profiles_ ? nullptr : own_log();
  if (log == nullptr) return;
  open(*log, next);
  if (is_fork) {
    log->path = next.forked->path;
    return;
  }
  if (next.what == job) log->path = next.first_path;
  if (traces_ || is_any_of(next.what, loop, region, portion)) {
    next.name = label_for(*log, next.what, name, from);
  }
  if (traces_) next.event = add_event(*log, next);
  if (profiles_ && is_any_of(next.what, region, portion)) {
    next.work_before = total(&thread_log::work, *log);
    next.away_before = total(&thread_log::away, *log);
  }
}

void recorder::end(episode& last) noexcept {
  using enum activity;
  if (last.log == nullptr) return;
  thread_log& log = *last.log;
  const std::int64_t time = catch_up(log);
  if (last.event != nullptr) last.event->end.set(time);
  log.calls -= last.what != region ? 1 : 0;
  log.tasks -= is_part_of_more(last.what) ? 1 : 0;
  log.is_away = last.was_away;
  // What the main thread does between calls is work that nobody shares.
  log.is_running = last.was_running || (log.is_main && log.calls == 0);
  if (!profiles_) return;
  if (is_any_of(last.what, loop, region, portion)) count_call(log, last);
  settle_path(log, last);
}

std::int64_t recorder::total(gauge thread_log::* figure, const thread_log& own) const noexcept {
  if (is_in_task(own)) return (own.*figure).get();
  std::int64_t sum = 0;
  for (const thread_log* log = newest_log_; log != nullptr; log = log->older) {
    sum += (log->*figure).get();
  }
  return sum;
}

void recorder::count_call(thread_log& log, const episode& last) noexcept {
  const bool is_loop = last.what == activity::loop;  // Its chunks count the rest.
  const std::int64_t busy = is_loop ? 0 : total(&thread_log::work, log) - last.work_before;
  const std::int64_t away = is_loop ? 0 : total(&thread_log::away, log) - last.away_before;
  add_to_tally(log, last.name, [&](tally& sums) {
    ++sums.calls;
    sums.calls_in_tasks += is_in_task(log) ? 1 : 0;
    sums.time += log.since - last.start;
    sums.capacity += (log.since - last.start) * log.workers;
    sums.busy += busy;
    sums.away += away;
  });
}

// Paths.

void recorder::settle_path(thread_log& log, const episode& last) noexcept {
  using enum activity;
  const std::int64_t outer = last.outer_path;
  std::int64_t reached = log.path;
  if (last.what == portion)
    reached = outer + ((reached - outer) / static_cast<std::int64_t>(last.iterations));
  if (last.what == own_task) reached = std::max(reached, outer);
  if (last.what == wait && last.forked != nullptr) reached = std::max(reached, last.forked->path);

  if (last.group != nullptr) {
    raise_to(last.group->path, reached);
  } else if (last.what == task) {
    last.forked->path = reached;
  } else if (is_any_of(last.what, job, portion)) {
    raise_to(jobs_ended_, reached);
  }
  // After those that ran for somebody else, the thread goes on from where it was.
  log.path = is_any_of(last.what, task, job, portion) ? outer : reached;
  const bool is_whole = last.what != chunk && (log.tasks == 0 || last.what == portion);
  if (is_whole) log.longest.set(std::max(log.longest.get(), reached));
}

std::int64_t recorder::own_path() noexcept {
  thread_log* const log = own_log();
  if (log == nullptr) return 0;
  catch_up(*log);
  if (log->is_main && log->calls == 0) log->is_running = true;
  return log->path;
}

void recorder::follow_path(std::int64_t path) noexcept {
  thread_log* const log = own_log();
  if (log == nullptr) return;
  catch_up(*log);
  log->path = std::max(log->path, path);
  if (log->tasks == 0) log->longest.set(std::max(log->longest.get(), log->path));
}

// Loops.

struct recorder::watched_loop {
  recorder* owner;
  const loop_job* job;
  const episode* whole;
  const label* chunks;
  mutable std::atomic<std::int64_t> longest;  // Path.
};

namespace {

using closing = std::unique_ptr<void, void (*)(void*)>;

/// Calls `last_step` when the result is destroyed.
template <class Step>
closing finally(Step& last_step) noexcept {
  return {&last_step, call_erased<Step>};
}

}  // namespace

void recorder::run_loop(const loop_job& job, void (*share_out)(const loop_job&)) {
  episode whole{};
  whole.what = activity::loop;
  begin(whole, {}, job.from);
  if (whole.log == nullptr) return share_out(job);
  const watched_loop loop{this, &job, &whole,
                          traces_ ? label_for(*whole.log, activity::chunk, {}, job.from) : nullptr,
                          whole.outer_path};
  auto finish = [&] {
    follow_path(loop.longest);
    end(whole);
  };
  const closing at_end = finally(finish);
  loop_job watched = job;
  watched.body = &loop;
  watched.copyable_size = 0;
  watched.run = [](const void* erased, std::uint64_t first, std::uint64_t last) {
    const auto& self = *static_cast<const watched_loop*>(erased);
    self.owner->run_chunk(self, first, last);
  };
  share_out(watched);
}

void recorder::run_chunk(const watched_loop& loop, std::uint64_t first, std::uint64_t last) {
  const loop_job& job = *loop.job;
  thread_log* const log = own_log();
  if (log == nullptr) return job.run(job.body, first, last);
  const seat& here = *this_thread().current.place;
  const std::uint64_t size = last - first;
  episode part{};
  part.what = activity::chunk;
  part.name = loop.chunks;
  // A shorter loop has no fixed slices, and a nested one is stolen as forks are.
  const bool has_slices =
      std::cmp_greater_equal(job.count, here.pool->size()) && here.pool->loops().is_sharing(&loop);
  const seat& home = (*here.pool)[home_of(first, job.count, here.pool->size())];
  if (has_slices && &home != &here) part.victim = &home;
  open(*log, part);
  log->path = loop.whole->outer_path;
  log->is_away = false;

  if (traces_) {
    // One after another, a thread's own chunks of a loop make one slice.
    const bool goes_on =
        log->last_chunk != nullptr && log->last_loop == loop.whole->start && part.victim == nullptr;
    part.event = goes_on ? log->last_chunk : add_event(*log, part);
    if (goes_on) part.event->end.set(0);
    log->last_chunk = part.victim == nullptr ? part.event : nullptr;
    log->last_loop = loop.whole->start;
  }
  auto finish = [&] {
    end(part);
    if (!profiles_) return;
    // Iterations are not timed one by one, so each is taken to be the chunk's mean.
    const std::int64_t start = loop.whole->outer_path;
    raise_to(loop.longest, start + static_cast<std::int64_t>(
                                       static_cast<std::uint64_t>(log->path - start) / size));
    log->path = part.outer_path;
    const std::int64_t busy = log->since - part.start;
    __extension__ using wide = __int128;
    const auto away =
        static_cast<std::int64_t>(wide{busy} * count_away(first, last, job.count, here) / size);
    log->away.add(away);
    add_to_tally(*log, loop.whole->name, [&](tally& sums) {
      sums.busy += busy;
      sums.away += away;
    });
  };
  const closing at_end = finally(finish);
  job.run(job.body, first, last);
}

}  // namespace numafork::detail
