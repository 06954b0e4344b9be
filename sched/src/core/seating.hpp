// Who is on which seat, and who must be woken. README.md gives the protocol.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <numafork/core/fork_path.hpp>
#include <numafork/topology/plan.hpp>

#include "board.hpp"
#include "seat.hpp"
#include "spin_lock.hpp"

namespace numafork::detail {

class seating {
 public:
  /// Every seat starts free, with its thread asleep. `placement` must outlive this.
  seating(const plan& placement, nanoseconds spin);
  seating(const seating&) = delete;
  seating& operator=(const seating&) = delete;

  [[nodiscard]] int size() const noexcept { return static_cast<int>(seats_.size()); }
  [[nodiscard]] seat& operator[](int index) noexcept {
    return seats_[static_cast<std::size_t>(index)];
  }
  [[nodiscard]] nanoseconds spin() const noexcept { return spin_; }
  [[nodiscard]] bool is_crowded() const noexcept { return crowded_; }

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
  /// Gives up a seat. With `to_search`, the caller is its own thread and looks for work next.
  void vacate(seat& place, bool to_search) noexcept;
  /// Leaves a seat with a task under way on it, until take_back.
  void lend(seat& place) noexcept;
  void take_back(seat& place) noexcept;

  // For a seat's own thread.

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
  void summon(seat& near) noexcept { wake(near, false); }
  /// Wakes the nearest sleeper, whoever is searching already.
  void recruit(seat& near) noexcept { wake(near, true); }
  /// Wakes this very seat if it sleeps. Returns false if it is busy, and will not read its mail.
  [[nodiscard]] static bool rouse(seat& place) noexcept;
  [[nodiscard]] bool any_listed() const noexcept;
  /// Summons, if any deque is listed or a loop needs workers.
  void pass_on(seat& near) noexcept;

  // Ending.

  /// Keeps the pool alive for a join that has seen a task here, and wants to enter.
  void pin() noexcept { pins_.fetch_add(1); }
  void unpin() noexcept;
  /// Waits until no task is left, then tells the seats' threads to return.
  void stop() noexcept;
  [[nodiscard]] bool is_closing() const noexcept { return phase_.load() != phase::open; }
  [[nodiscard]] bool is_stopped() const noexcept { return phase_.load() == phase::stopped; }

 private:
  struct request;
  enum class phase : std::uint8_t { open, closing, stopped };

  void group_seats(const plan& placement);
  void add_routes(seat& thief, const ring& victims);
  [[nodiscard]] seat& first_of(const summary& group, seat_mask some) noexcept;
  void wake(seat& near, bool even_if_searched) noexcept;
  [[nodiscard]] seat* take_free(std::span<const route> ways) noexcept;
  [[nodiscard]] seat* try_grant(const request& wanted) noexcept;
  seat& wait_in_line(request& wanted) noexcept;
  void serve_line() noexcept;
  void tell_closer() const noexcept;
  [[nodiscard]] std::optional<std::uint64_t> quiet_signature() const noexcept;

  const plan& placement_;
  nanoseconds spin_;
  bool crowded_;
  std::vector<summary> summaries_;
  std::vector<seat> seats_;
  std::vector<int> seat_on_cpu_;
  atomic<phase> phase_{phase::open};
  atomic<bool> has_line_{false};

  alignas(cache_line) spin_lock line_lock_;
  request* line_ = nullptr;  // Callers that wait for a seat, first come first.
  request** line_end_ = &line_;
  atomic<std::uint32_t> pins_{0};
  board loops_;
};

}  // namespace numafork::detail
