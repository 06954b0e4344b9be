#include "board.hpp"

#include <bit>
#include <cstring>

#include "deque.hpp"
#include "frame.hpp"
#include "seating.hpp"
#include "wait.hpp"

namespace numafork::detail {
namespace {

// The state word holds the loop's serial number, the first slice that is open, and one of these.
enum volume : std::uint8_t { off, quiet, loud };

constexpr std::uint64_t state_word(std::uint64_t serial, int first_open, volume how) noexcept {
  return (serial << 16U) | (static_cast<std::uint64_t>(first_open) << 2U) | how;
}
constexpr volume volume_of(std::uint64_t state) noexcept { return static_cast<volume>(state % 4); }
constexpr std::uint64_t serial_of(std::uint64_t state) noexcept { return state >> 16U; }
constexpr int first_open_of(std::uint64_t state) noexcept {
  return static_cast<int>((state & 0xffffU) >> 2U);
}

// Mail holds the low half of the epoch, and the seats that its reader must reach.
constexpr std::uint64_t mail_word(std::uint64_t epoch, worker_range seats) noexcept {
  return (epoch << 32U) | static_cast<std::uint64_t>((seats.first << 16) | seats.last);
}

// Pairs with board::read: one who sees a field of a new loop also sees that the state has changed.
constexpr auto posted = std::memory_order_release;

std::uint64_t start_of(const board::posting& loop, int slice) noexcept {
  return slice_start(loop.count, static_cast<std::uint64_t>(loop.slices),
                     static_cast<std::uint64_t>(slice));
}

int slices_for(std::uint64_t count, std::size_t seats) noexcept {
  return static_cast<int>(std::min<std::uint64_t>(count, seats));
}

/// What it costs to signal the seats and hear back, times the two or so that share the saving.
nanoseconds worth_signalling(int slices) noexcept {
  return nanoseconds{1200 + (300 * (31 - std::countl_zero(static_cast<unsigned>(slices))))};
}

}  // namespace

// The caller.

bool board::try_run(const loop_job& job, seat& self) {
  const std::uint64_t rate = job.site->rate(job.count);
  const int slices = slices_for(job.count, slices_.size());
  const bool is_cheap = takes_under(worth_signalling(slices), job.count, rate);
  std::uint64_t vacant = tenant_.load();
  const std::uint64_t serial = serial_of(vacant) + 1;
  if (volume_of(vacant) != off ||
      !tenant_.compare_exchange_strong(vacant, state_word(serial, 0, is_cheap ? quiet : loud))) {
    return false;
  }
  sanitizer::acquire(&tenant_);
  // Before the mail, so that a seat which turns out busy finds the loop when it is free.
  if (!is_cheap) announced_.store(next_epoch_);
  state_.store(state_word(serial, 0, off), posted);
  posting loop = post(job, rate, slices, self);
  std::optional<nanoseconds> serial_time;
  if (!is_cheap) {
    state_.store(state_word(serial, 0, loud), posted);
    fan_out(loop.epoch, {loop.first_seat, loop.first_seat + loop.slices}, self);
    // Rounding up keeps a loop near the limit from changing back and forth.
    serial_time = run_loudly(loop, self) * 9 / 8;
  } else if (const auto start = should_sample() ? now() : nanoseconds{};
             !run_quietly(loop, serial, self)) {
    serial_time = patience + run_loudly(loop, self);
  } else if (start != nanoseconds{}) {
    serial_time = now() - start;
  } else if (overran_.load() == serial) {
    serial_time = patience;
  }

  sanitizer::release(&tenant_);
  std::exception_ptr error = outcome_.status.load() != 0 ? outcome_.take_error() : nullptr;
  tenant_.store(state_word(serial, 0, off), std::memory_order_release);  // Pairs with the above.
  // A loop that was cut short would look cheap, and its next run would take huge chunks.
  if (error) std::rethrow_exception(std::move(error));
  if (serial_time) job.site->record(job.count, rate_of(*serial_time, job.count));
  return true;
}

board::posting board::post(const loop_job& job, std::uint64_t rate, int slices,
                           const seat& self) noexcept {
  const context& caller = this_thread().current;
  const void* body = job.body;
  // A copy beside the state reaches a worker with it, and not one cache miss later.
  if (job.copyable_size != 0) body = std::memcpy(body_copy_.data(), body, job.copyable_size);
  const int first_seat =
      slices == pool_.size() ? 0 : std::min(self.index / slices * slices, pool_.size() - slices);
  const posting loop{job.run,
                     body,
                     caller.scope.address->came_from,
                     job.count,
                     rate,
                     next_epoch_,
                     caller.mode,
                     first_seat,
                     slices,
                     0};
  sanitizer::release(&state_);
  run_.store(loop.run, posted);
  body_.store(loop.body, posted);
  came_from_.store(loop.came_from, posted);
  count_.store(loop.count, posted);
  rate_.store(loop.rate, posted);
  epoch_.store(loop.epoch, posted);
  mode_.store(loop.mode, posted);
  first_seat_.store(loop.first_seat, posted);
  return loop;
}

std::optional<board::posting> board::read() const noexcept {
  const std::uint64_t state = state_.load();
  const int first_open = first_open_of(state);
  const std::uint64_t count = count_.load();
  // A loop that started quietly and then turned loud was mispredicted.
  const posting loop{run_.load(),
                     body_.load(),
                     came_from_.load(),
                     count,
                     first_open == 0 ? rate_.load() : 0,
                     epoch_.load(),
                     mode_.load(),
                     first_seat_.load(),
                     slices_for(count, slices_.size()),
                     first_open};
  if (volume_of(state) != loud || state_.load() != state) return std::nullopt;
  return loop;
}

/// Takes slices in order, twice as many each time. Returns false if the watcher has stepped in.
bool board::run_quietly(posting& loop, std::uint64_t serial, seat& self) noexcept {
  std::uint64_t state = state_word(serial, 1, quiet);
  state_.store(state, posted);
  if (watch absent = watch::none;
      watch_.load() == absent && watch_.compare_exchange_strong(absent, watch::wanted)) {
    pool_.summon(self);
  }
  chunk part{};
  for (int last = 1;;) {
    part = {part.last, start_of(loop, last)};
    run_chunk(loop, part.first, part.last);
    if (last == loop.slices) return true;
    const int first = std::exchange(last, std::min(2 * last, loop.slices));
    const std::uint64_t next = state_word(serial, last, last == loop.slices ? off : quiet);
    if (!state_.compare_exchange_strong(state, next)) {
      loop.first_open_slice = first;
      loop.rate = 0;
      for (int index = 0; index < first; ++index) finish_slice(loop, index);
      return false;
    }
    state = next;
  }
}

/// Returns an estimate of the time that the loop would take on one thread.
nanoseconds board::run_loudly(const posting& loop, seat& self) noexcept {
  self.counts.set_idle(false);
  const nanoseconds start = now();
  work_on(loop, self.index - loop.first_seat, self);
  const nanoseconds busy = now() - start;

  const auto ends_within = [&](nanoseconds limit) {
    for (const nanoseconds deadline = now() + limit; !is_over(loop.epoch);) {
      if (now() >= deadline) return false;
      relax(pool_.is_crowded());
    }
    return true;
  };
  nanoseconds work = busy * loop.slices;
  if (!ends_within(grace(busy))) {
    steal(loop, self);
    if (!ends_within(grace(busy))) {
      self.tasks->open();
      arrivals_.fetch_or(1);
      await(*this, loop.epoch);
      arrivals_.fetch_and(~std::uint64_t{1});
    }
    work = std::max(work, now() - start);
  }

  sanitizer::acquire(&arrivals_);
  if (constexpr std::uint64_t period = 1U << 29U; ++next_epoch_ % period == 0) {
    for (slice& each : slices_) each.skip_to(loop.epoch);
  }
  return work;
}

// Signalling.

void board::promote(std::uint64_t state, seat& self) noexcept {
  if (!state_.compare_exchange_strong(state, state - quiet + loud)) return;
  const std::optional<posting> loop = read();
  if (!loop) return;
  // By now the caller may have finished this loop, and announced its next.
  for (std::uint64_t last = announced_.load(); last < loop->epoch;) {
    if (announced_.compare_exchange_weak(last, loop->epoch)) break;
  }
  fan_out(loop->epoch, {loop->first_seat, loop->first_seat + loop->slices}, self);
}

void board::fan_out(std::uint64_t epoch, worker_range seats, seat& self) noexcept {
  if (self.index < seats.first || self.index >= seats.last) return mail(epoch, seats, self);
  while (seats.last - seats.first > 1) {
    const int half = pool_.middle(seats);
    if (self.index < half) {
      mail(epoch, {half, std::exchange(seats.last, half)}, self);
    } else {
      mail(epoch, {std::exchange(seats.first, half), half}, self);
    }
  }
}

/// Asks the first of these seats that is not busy to reach the rest.
void board::mail(std::uint64_t epoch, worker_range seats, seat& self) noexcept {
  for (; seats.first < seats.last; ++seats.first) {
    seat& reader = pool_[seats.first];
    reader.mail.store(mail_word(epoch, seats));
    if (seating::rouse(reader)) return;
    pool_.recruit(self);  // Somebody else may be free to take that seat's slice.
  }
}

bool board::has_news(const seat& self) const noexcept {
  return self.has_mail() || announced_.load() > self.last_loop;
}

// Taking part.

std::optional<board::posting> board::take_part(seat& self, bool was_searching) noexcept {
  __builtin_prefetch(body_copy_.data());
  const std::uint64_t letter = self.mail.load();
  const bool has_mail = letter != std::exchange(self.last_mail, letter);
  const std::uint64_t announced = has_mail ? 0 : announced_.load();
  const std::optional<posting> loop = read();
  if (!loop) {
    // Otherwise it is about to be posted, and is still news.
    if (!has_mail && is_over(announced)) self.last_loop = std::max(self.last_loop, announced);
    return std::nullopt;
  }
  self.last_loop = loop->epoch;

  const bool is_mailed = has_mail && (letter >> 32U) == (loop->epoch & 0xffffffffU);
  if (is_mailed) {
    fan_out(loop->epoch,
            {static_cast<int>((letter >> 16U) & 0xffffU), static_cast<int>(letter & 0xffffU)},
            self);
  }
  // A sleeper that the mail has missed is reached along this chain.
  const bool may_be_missed = !is_mailed || (was_searching && loop->slices == pool_.size());
  if (may_be_missed && !is_over(loop->epoch)) pool_.recruit(self);
  work_on(*loop, self.index - loop->first_seat, self);
  return loop;
}

void board::steal(const posting& loop, seat& self) noexcept {
  for (const auto [group, seats] : self.routes) {
    if (is_over(loop.epoch)) return;
    self.for_each_victim({group, seats}, [&](int victim) {
      if (work_on(loop, victim - loop.first_seat, self)) self.counts.count_probe();
    });
  }
}

/// Runs all that it can get of a slice. Returns false if the loop has no such open slice.
bool board::work_on(const posting& loop, int index, seat& self) noexcept {
  if (index < loop.first_open_slice || index >= loop.slices) return false;
  const chunk whole{start_of(loop, index), start_of(loop, index + 1)};
  slice& part = slice_of(loop.first_seat + index);
  if (!part.has_work(loop.epoch, whole)) return true;

  std::uint64_t ran = 0;
  if (this_thread().current.place != nullptr) {
    ran = take_chunks(loop, index, whole, self);
  } else if (scope* const runner = self.tasks->next_frame()) {
    // The frame ends before the iterations are counted, so that what they forked is public.
    runner->came_from = loop.came_from;
    const frame running{self, loop.mode, frame::kind::helper};
    slice_of(self.index).show(this_thread().current.scope);
    self.counts.set_idle(false);
    ran = take_chunks(loop, index, whole, self);
  }
  if (ran != 0) sanitizer::release(&arrivals_);
  if (ran != 0 && part.count_finished(ran, whole.size())) finish_slice(loop, index);
  return true;
}

std::uint64_t board::take_chunks(const posting& loop, int index, chunk whole, seat& self) noexcept {
  const int owner = loop.first_seat + index;
  pace speed{loop.rate, true};
  std::uint64_t ran = 0;
  nanoseconds clock{};
  for (bool was_last = false; !was_last;) {
    const chunk next =
        slice_of(owner).claim(loop.epoch, whole, speed, owner == self.index, was_last);
    if (next.size() == 0) break;
    sanitizer::acquire(&state_);
    if (owner != self.index) self.counts.count_steals(owner, 1);
    if (ran == 0 && !was_last) clock = now();
    run_chunk(loop, next.first, next.last);
    ran += next.size();
    if (outcome_.status.load() != 0) {
      speed = pace{1, true};  // The rest is only counted off.
    } else if (!was_last) {
      const nanoseconds before = std::exchange(clock, now());
      speed.record(next.size(), clock - before);
    }
  }
  return ran;
}

void board::run_chunk(const posting& loop, std::uint64_t first, std::uint64_t last) noexcept {
  try {
    if (outcome_.status.load() == 0) loop.run(loop.body, first, last);
  } catch (...) {
    outcome_.fail(std::current_exception());
  }
}

/// Climbs the tree that fan_out descends. At each node, the second half to end goes on.
void board::finish_slice(const posting& loop, int index) noexcept {
  std::array<int, 48> nodes;  // Each halving leaves at most 3/4 of 8192 seats.
  std::size_t depth = 0;
  worker_range seats{loop.first_seat, loop.first_seat + loop.slices};
  while (seats.last - seats.first > 1) {
    const int half = nodes[depth++] = pool_.middle(seats);
    (loop.first_seat + index < half ? seats.last : seats.first) = half;
  }
  while (--depth > 0) {
    if (!slice_of(nodes[depth]).arrive()) return;
  }
  if (arrivals_.fetch_add(2) % 2 == 1) bell_for(this).ring();
}

void board::add_frames(walk& join) const noexcept {
  for (const slice& each : slices_) {
    if (const scope_ref use = each.frame(); use.address != nullptr && !has_ended(use))
      join.add(use);
  }
}

// Watching. The caller takes the board and then looks for a watcher; a watcher stops and then looks
// at who has the board.

bool board::start_watching() noexcept {
  watch wanted = watch::wanted;
  return wants_watcher() && watch_.compare_exchange_strong(wanted, watch::kept);
}

void board::stop_watching(seat& self) noexcept {
  if (const std::uint64_t state = state_.load(); volume_of(state) == quiet) promote(state, self);
  watch_.store(watch::none);
  const std::uint64_t tenant = tenant_.load();
  const std::uint64_t state = state_.load();
  const bool is_past_help = serial_of(state) == serial_of(tenant) && first_open_of(state) != 0 &&
                            volume_of(state) != quiet;
  if (watch absent = watch::none; volume_of(tenant) == quiet && !is_past_help) {
    watch_.compare_exchange_strong(absent, watch::wanted);
  }
}

bool board::keep_watch(std::uint64_t& seen, seat& self) noexcept {
  std::uint64_t state = state_.load();
  if (state != std::exchange(seen, state)) return true;
  if (volume_of(state) != quiet) {
    // It is too late for a loop in its last part, but not for the next from that call site.
    if (tenant_.load() == state_word(serial_of(state), 0, quiet)) overran_.store(serial_of(state));
    return false;
  }
  promote(state, self);
  return true;
}

}  // namespace numafork::detail
