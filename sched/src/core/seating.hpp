// Who is on which seat, and who must be woken. README.md gives the protocol.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <numafork/core/fork_path.hpp>
#include <numafork/topology/plan.hpp>

#include "board.hpp"
#include "process.hpp"
#include "seat.hpp"
#include "spin_lock.hpp"

namespace numafork::detail {

class scheduler;

/// Has the pool's crew send the seat a keeper. The model checker has its own version.
[[nodiscard]] bool appoint_spare(seat& place, bool beyond_cap) noexcept;

class seating {
 public:
  /// Every seat starts free, with its keeper asleep. `placement` must outlive this.
  seating(const plan& placement, nanoseconds spin, bool has_threads, scheduler* owner);
  seating(const seating&) = delete;
  seating& operator=(const seating&) = delete;

  [[nodiscard]] int size() const noexcept { return static_cast<int>(seats_.size()); }
  [[nodiscard]] seat& operator[](int index) noexcept {
    return seats_[static_cast<std::size_t>(index)];
  }
  [[nodiscard]] nanoseconds spin() const noexcept {
    return is_hushed_.load(std::memory_order_relaxed) ? nanoseconds{} : spin_;  // A hint.
  }
  /// Nobody spins from now until a sleeper is woken.
  void hush() noexcept { is_hushed_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool is_crowded() const noexcept { return crowded_; }
  [[nodiscard]] bool has_threads() const noexcept { return has_threads_; }
  [[nodiscard]] scheduler& owner() const noexcept { return *owner_; }
  /// The pool that takes this one's new work after it is shut down, if any.
  [[nodiscard]] seating* successor() const noexcept { return successor_.load(); }
  void set_successor(seating& next) noexcept { successor_.store(&next); }
  /// The pointer is compared and not followed, so its pool may be gone.
  [[nodiscard]] seat* find(const seat* any) noexcept;

  [[nodiscard]] inbox& jobs() noexcept { return *jobs_; }
  /// Throws std::invalid_argument if no worker is there.
  [[nodiscard]] node_seats& node(int number);
  [[nodiscard]] board& loops() noexcept { return loops_; }
  [[nodiscard]] const plan& placement() const noexcept { return placement_; }

  /// Where to halve two or more seats: between cache groups, if that is about even.
  [[nodiscard]] int middle(worker_range some) noexcept;
  /// The seat of the core that the caller is on.
  [[nodiscard]] seat& nearest() noexcept;

  // For callers.

  /// Takes the nearest free seat, if there is one and nobody is waiting.
  [[nodiscard]] seat* try_take() noexcept;
  /// Takes a seat, in turn. A caller that comes from another pool may also borrow one.
  [[nodiscard]] seat& take(const context& caller) noexcept;
  /// Gives up a seat. With `to_search`, a caller that is its keeper looks for work next.
  void vacate(seat& place, bool to_search) noexcept;
  [[nodiscard]] bool has_line() const noexcept { return has_line_.load(); }

  // For tasks that wait (lending.cpp). Each gets its own seat back.

  /// Leaves a seat with a task under way on it, until take_back. No new work starts there.
  void lend(seat& place) noexcept;
  void take_back(seat& place) noexcept;
  /// Frees a seat for any work, until come_back. Returns true if it was only lent.
  [[nodiscard]] bool step_away(seat& place, bool must_keep_seat) noexcept;
  void come_back(seat& place, bool kept_seat) noexcept;
  [[nodiscard]] std::size_t absentees() const noexcept { return absentees_.load(); }
  /// A free seat where long work would be less in the way: of a task that wants its seat back, or
  /// else of a thread that submits from that core. Null if there is none.
  [[nodiscard]] seat* better_than(const seat& place, std::span<const route> ways) noexcept;
  /// Counts a task, of any pool, that waits for what may be queued here.
  void add_waiter() noexcept { waiters_.fetch_add(1), rescue(); }
  void remove_waiter() noexcept { waiters_.fetch_sub(1); }
  /// Frees a seat if all are lent. If that takes a thread and none is made, tasks that wait
  /// for futures are woken to give up.
  void rescue() noexcept;

  // For a seat's keeper.

  /// Stops searching and takes the seat, unless a caller has. The duty to pass_on comes with it.
  [[nodiscard]] static bool occupy(seat& place) noexcept;
  /// Waits until it has its own seat.
  void take_own(seat& place) noexcept;
  /// Whether a lingerer should give up its seat.
  [[nodiscard]] bool wants_seat(const seat& place) const noexcept;
  /// Stops searching. If there turns out to be work, some seat is searching again on return.
  void give_up(seat& place) noexcept;

  // Waking.

  /// Makes sure that a seat is searching, if any is free.
  void summon(seat& near) noexcept { wake(near.routes, false); }
  void summon(const node_seats& node) noexcept { wake(node.routes, false); }
  /// Wakes the nearest sleeper, whoever is searching already.
  void recruit(seat& near) noexcept { wake(near.routes, true); }
  /// Summons for a lane that has become listed. `only_on` may be null.
  void announce_jobs(const node_seats* only_on) noexcept;
  /// Whether a thread with no seat has lately submitted from this seat's core. Only a hint.
  [[nodiscard]] bool shares_core(const seat& place) const noexcept {
    return submitters_seat_.load(std::memory_order_relaxed) == &place;
  }
  /// Wakes this very seat if it sleeps. Returns false if it is busy, and will not read its mail.
  [[nodiscard]] static bool rouse(seat& place) noexcept;
  /// Whether any deque is listed, or any lane whose jobs may run anywhere.
  [[nodiscard]] bool any_listed() const noexcept;
  /// Summons, if anything is listed or a loop needs workers.
  void pass_on(seat& near) noexcept;

  // Ending (ending.cpp).

  /// Keeps the pool's memory alive for a thread that is not in it.
  void pin() noexcept { pins_.fetch_add(1); }
  void unpin() noexcept;
  /// Keeps the pool from being idle, and so from stopping.
  void hold_on() noexcept { holds_.fetch_add(1); }
  void let_go() noexcept;
  /// Whoever may have left the pool idle calls this. It stops a pool that was shut down.
  void tell_closer() noexcept;
  /// Both return false at the deadline, or when the alarm goes off.
  bool wait_until_idle(nanoseconds deadline, thread_alarm alarm = {}) noexcept;
  bool wait_until_stopped(nanoseconds deadline, thread_alarm alarm = {}) noexcept;
  /// Refuses new work. The keepers return when the rest has run.
  void shut_down() noexcept;
  /// Cancels the jobs that have not started, and counts them.
  std::size_t abandon_jobs() noexcept;
  [[nodiscard]] std::size_t count_jobs() noexcept;
  /// Waits until the pool is idle, shuts it down, and waits until it may be destroyed.
  void stop() noexcept;
  [[nodiscard]] bool is_closing() const noexcept { return (phase_.load() & closing) != 0; }
  [[nodiscard]] bool is_refusing() const noexcept { return (phase_.load() & refusing) != 0; }
  [[nodiscard]] bool is_stopped() const noexcept { return (phase_.load() & stopped) != 0; }

 private:
  struct request;
  enum : std::uint32_t {
    closing = 1,        // Idle workers do not spin.
    refusing = 2,       // New work is refused.
    sealed = 4,         // All work that was not refused can be seen.
    stopped = 8,        // None is left.
    one_observer = 16,  // The rest counts threads that wait for news.
  };

  enum class urgency : std::uint8_t { none, within_cap, beyond_cap };

  void group_nodes();
  void group_seats(const plan& placement);
  void add_routes(seat& thief, const ring& victims);
  [[nodiscard]] seat& first_of(const summary& group, seat_mask some) noexcept;
  void call_up(seat& sleeper) noexcept;
  void wake(std::span<const route> ways, bool even_if_searched) noexcept;
  [[nodiscard]] seat* take_free(std::span<const route> ways) noexcept;
  [[nodiscard]] seat* try_grant(const request& wanted) noexcept;
  seat& wait_in_line(request& wanted) noexcept;
  void serve_line() noexcept;
  void return_to(seat& place) noexcept;
  void set_free(seat& place, bool searches) noexcept;
  [[nodiscard]] bool has_work_for(const seat& place) const noexcept;
  [[nodiscard]] static bool replace_keeper(seat& place, bool beyond_cap) noexcept;
  [[nodiscard]] bool has_time_off() const noexcept {
    return waiters_.load() != 0 || absentees_.load() != 0;
  }
  [[nodiscard]] urgency need_for_rescue(const node_seats& node) noexcept;
  [[nodiscard]] bool rescue(node_seats& node) noexcept;
  void set_stuck(bool is_stuck) noexcept;
  [[nodiscard]] bool is_idle() const noexcept;
  bool wait_until(auto condition, nanoseconds deadline, thread_alarm alarm) noexcept;
  void for_each_inbox(auto use) noexcept;
  [[nodiscard]] std::optional<std::uint64_t> quiet_signature() const noexcept;

  const plan& placement_;
  nanoseconds spin_;
  bool crowded_;
  bool has_threads_;
  scheduler* owner_;
  atomic<seating*> successor_{nullptr};
  inbox::handle jobs_;
  std::vector<node_seats> nodes_;
  std::vector<summary> summaries_;
  std::vector<seat> seats_;
  std::vector<int> seat_on_cpu_;
  atomic<std::uint32_t> phase_{0};
  atomic<bool> has_line_{false};
  atomic<bool> is_hushed_{false};
  atomic<const seat*> submitters_seat_{nullptr};

  alignas(cache_line) atomic<std::size_t> absentees_{0};
  atomic<std::size_t> waiters_{0};
  atomic<std::size_t> holds_{0};
  atomic<bool> is_stuck_{false};

  alignas(cache_line) spin_lock line_lock_;
  request* line_ = nullptr;  // Callers that wait for a seat, first come first.
  request** line_end_ = &line_;
  alignas(cache_line) atomic<std::uint32_t> pins_{0};
  board loops_;
};

}  // namespace numafork::detail
