#include "wait.hpp"

#include <array>
#include <memory_resource>
#include <new>

#include "deque.hpp"
#include "frame.hpp"

namespace numafork::detail {

void walk::add(scope_ref use) noexcept {
  try {
    to_visit.push_back(use);
  } catch (const std::bad_alloc&) {
    found.unsure = true;
  }
}

void walk::add_lanes(const group_state& group, const scope* except) noexcept {
  // Pairs with deque::add_lane.
  for (scope* lane = group.lanes.load(std::memory_order_acquire); lane != nullptr;
       lane = lane->next) {
    if (lane != except) add(lane->ref());
  }
}

namespace {

class awaited_task {
 public:
  awaited_task(task& forked, deque& home) noexcept : forked_{forked}, home_{home} {}

  [[nodiscard]] const void* address() const noexcept { return &forked_; }

  [[nodiscard]] bool is_done() noexcept {
    if (runner_.address == nullptr) runner_ = home_.visit(forked_, nullptr);
    return runner_.address != nullptr && has_ended(runner_);
  }

  void start(walk& join) noexcept {
    if (runner_.address == nullptr) runner_ = home_.visit(forked_, &join);
    if (runner_.address != nullptr) join.add(runner_);
  }

 private:
  task& forked_;
  deque& home_;
  scope_ref runner_{};
};

class awaited_group {
 public:
  explicit awaited_group(group_state& group) noexcept : group_{group} {}
  [[nodiscard]] const void* address() const noexcept { return &group_; }
  [[nodiscard]] bool is_done() const noexcept { return group_.pending.load() == 0; }
  void start(walk& join) const noexcept { join.add_lanes(group_, nullptr); }

 private:
  group_state& group_;
};

class awaited_loop {
 public:
  awaited_loop(const board& loops, std::uint64_t epoch) noexcept : loops_{loops}, epoch_{epoch} {}
  [[nodiscard]] const void* address() const noexcept { return &loops_; }
  [[nodiscard]] bool is_done() const noexcept { return loops_.is_over(epoch_); }
  void start(walk& join) const noexcept { loops_.add_frames(join); }

 private:
  const board& loops_;
  std::uint64_t epoch_;
};

/// Walks down the tree of steals, oldest work first. Out of line, so that its buffer is not on the
/// stack under the task that it finds.
template <class Awaited>
[[gnu::noinline]] finding look(Awaited& awaited, seat* self) noexcept {
  std::array<std::byte, 64 * sizeof(scope_ref)> buffer;
  std::pmr::monotonic_buffer_resource memory{buffer.data(), buffer.size(),
                                             std::pmr::new_delete_resource()};
  walk join{self, self != nullptr ? self->tasks->next_frame() : nullptr, awaited.address(),
            std::pmr::vector<scope_ref>{&memory}};
  awaited.start(join);
  for (std::size_t next = 0; next < join.to_visit.size(); ++next) {
    if (join.found.taken != nullptr || join.found.other_pool != nullptr) break;
    const scope_ref use = join.to_visit[next];
    if (self != nullptr) self->counts.count_probe();
    use.address->home->visit(use, join);
  }
  return join.found;
}

template <class Awaited>
void help_in(seating& pool, guest::if_full policy, Awaited& awaited) noexcept;

/// Runs descendants on `self` until the wait is over. A visitor returns as soon as it is no use.
template <class Awaited>
void help(Awaited& awaited, seat& self, bool is_visitor) noexcept {
  seating& pool = *self.pool;
  for (bell& news = bell_for(awaited.address());;) {
    const bell::ticket heard = news.listen();
    if (awaited.is_done()) break;
    const finding found = look(awaited, &self);
    if (found.taken != nullptr) {
      run_taken(self, *found.taken, found.victim);
    } else if (found.other_pool != nullptr && is_visitor) {
      found.other_pool->unpin();
      break;
    } else if (found.other_pool != nullptr) {
      help_in(*found.other_pool, guest::if_full::wait, awaited);
    } else {
      self.counts.set_idle(true);
      if (news.spin(heard, found.unsure ? patience : pool.spin(), pool.is_crowded())) continue;
      if (found.unsure) {
        relax(true);
        continue;
      }
      if (is_visitor) break;
      pool.lend(self);
      news.sleep(heard);
      pool.take_back(self);
    }
  }
  self.counts.set_idle(false);
}

/// Tasks run in the pool where they were forked, so a join from elsewhere must go there to help.
template <class Awaited>
[[gnu::noinline]] void help_in(seating& pool, guest::if_full policy, Awaited& awaited) noexcept {
  {
    const guest stay{pool, policy};
    if (seat* const place = stay.prepare()) {
      const frame visiting{*place, current_fp_mode(), frame::kind::helper};
      help(awaited, *place, true);
    }
  }
  pool.unpin();
}

template <class Awaited>
void wait_until_done(Awaited awaited) noexcept {
  if (seat* const self = this_thread().current.place) {
    help(awaited, *self, false);
    return;
  }
  // With no seat to keep busy, a thread helps if a seat is free, and else leaves it to the workers.
  if (awaited.is_done()) return;
  if (seating* const pool = look(awaited, nullptr).other_pool) {
    // During time off, the only seat may be the one that this thread has kept.
    const bool is_off = this_thread().current.outer != nullptr;
    help_in(*pool, is_off ? guest::if_full::wait : guest::if_full::give_up, awaited);
  }
  const absence not_blocking;
  for (bell& news = bell_for(awaited.address());;) {
    const bell::ticket heard = news.listen();
    if (awaited.is_done()) return;
    if (!news.spin(heard, patience, true)) news.sleep(heard);
  }
}

}  // namespace

void await(task& forked, deque& home) noexcept {
  const observed waiting{activity::wait, {.forked = &forked}};
  wait_until_done(awaited_task{forked, home});
  sanitizer::acquire(&forked);
}

void await(const board& loops, std::uint64_t epoch) noexcept {
  const observed waiting{activity::wait};
  wait_until_done(awaited_loop{loops, epoch});
}

void await(group_state& group) noexcept {
  if (group.pending.load() != 0) {
    const observed waiting{activity::wait};
    wait_until_done(awaited_group{group});
  }
  if (follows_forks) follow_path(group.path.load());
  sanitizer::acquire(&group);
}

}  // namespace numafork::detail
