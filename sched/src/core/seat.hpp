#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <vector>

#include <numafork/core/stats.hpp>
#include <numafork/topology/plan.hpp>

#include "bell.hpp"
#include "events.hpp"
#include "inbox.hpp"
#include "system.hpp"

namespace numafork::detail {

class deque;
class seating;
struct errand;

struct recycle_deque {
  void operator()(deque* unused) const noexcept;
};

/// One bit for each seat of a summary.
using seat_mask = std::uint64_t;

/// The state of up to 16 seats that share a cache, so that a thief can skip them all.
struct alignas(cache_line) summary {
  static constexpr int capacity = 16;
  static constexpr seat_mask all = (1U << capacity) - 1;

  /// Where each field's 16 bits lie in the word.
  enum field : std::uint8_t {
    free = 0,                  ///< No task is under way on the seat.
    searching = capacity,      ///< It is free, and its keeper is looking for work.
    lingering = 2 * capacity,  ///< It is not free, but its keeper reads its mail.
    vacancies = 3 * capacity,  ///< Not a mask: how often a seat has become free.
  };

  [[nodiscard]] static seat_mask get(std::uint64_t word, field which) noexcept {
    return (word >> which) & all;
  }

  atomic<seat_mask> listed{0};  ///< The deques that may have a task.
  int first_seat = 0;
  /// Apart, since each call from outside writes it while lingerers poll `listed`.
  alignas(cache_line) atomic<std::uint64_t> word{0};
};

/// The seats of one summary that lie in one of a thief's rings.
struct route {
  summary* group;
  seat_mask seats;
};

/// The seats on one NUMA node, and the jobs that must run there.
struct node_seats {
  int number = 0;
  std::vector<int> members;
  std::vector<route> routes;
  inbox::handle jobs;
};

/// Counters that any thread may read at any time. They order nothing.
class seat_counts {
 public:
  void reset(const std::vector<ring>& steal_order);
  void count_probe() noexcept { probes_.fetch_add(1, unordered); }
  void count_steals(int victim, std::uint64_t tasks) noexcept;
  /// These two are for the thread on the seat.
  void count_tasks(std::uint64_t some) noexcept {
    tasks_.store(tasks_.load(unordered) + some, unordered);
  }
  void set_idle(bool idle) noexcept;
  [[nodiscard]] bool is_idle() const noexcept { return (idle_.load(unordered) & 1) != 0; }
  [[nodiscard]] worker_stats read() const;

  atomic<std::uint64_t> membarriers{0};

 private:
  static constexpr auto unordered = std::memory_order_relaxed;

  const std::vector<ring>* rings_ = nullptr;
  std::vector<atomic<std::uint64_t>> steals_;
  atomic<std::uint64_t> tasks_{0};
  atomic<std::uint64_t> probes_{0};
  // Twice the idle time, so that a reader gets it in one load. If odd, add twice the clock.
  atomic<std::int64_t> idle_{0};
};

/// The right to run tasks: an index, a place in the plan and a deque.
struct alignas(cache_line) seat {
  [[nodiscard]] std::uint64_t flag(summary::field which) const noexcept { return bit << which; }
  [[nodiscard]] bool is_searching() const noexcept {
    return (group->word.load() & flag(summary::searching)) != 0;
  }
  void list() const noexcept { group->listed.fetch_or(bit); }
  void unlist() const noexcept { group->listed.fetch_and(~bit); }
  [[nodiscard]] bool take_loan() noexcept { return is_lent.exchange(false); }
  [[nodiscard]] bool is_kept_by_this_thread() const noexcept {
    return keeper.load() == &this_thread();
  }
  /// For its keeper.
  [[nodiscard]] bool has_mail() const noexcept { return mail.load() != last_mail; }

  /// Calls `visit` with the index of each of those seats. Neighbours start at different ones.
  void for_each_victim(route some, auto visit) const noexcept {
    const int own_position = std::countr_zero(bit);
    for (seat_mask rest = std::rotr(some.seats, own_position); rest != 0; rest &= rest - 1) {
      visit(some.group->first_seat + ((std::countr_zero(rest) + own_position) % 64));
    }
  }

  seating* pool = nullptr;
  int index = 0;
  node_seats* node = nullptr;
  summary* group = nullptr;
  seat_mask bit = 0;
  std::unique_ptr<deque, recycle_deque> tasks;
  std::vector<route> routes;  ///< Itself, then its rings.

  alignas(cache_line) bell doorbell;  ///< Its keeper sleeps on this.
  atomic<const errand*> pending_errand{nullptr};

  alignas(cache_line) atomic<std::uint64_t> mail{0};  ///< A hint that a loop has begun.

  alignas(cache_line) std::uint64_t last_mail = 0;  ///< Only its keeper touches these three.
  std::uint64_t last_loop = 0;
  int next_lane = 0;
  atomic<const thread_state*> keeper{nullptr};  ///< The thread that looks for work when it is free.

  alignas(cache_line) atomic<bool> is_lent{false};
  // Only its holder changes these three.
  atomic<int> lenders{0};    ///< Threads that have lent it, and will want it back.
  int keeper_loans = 0;      ///< Those of the loans that are its keeper's.
  atomic<int> absentees{0};  ///< Tasks that have left it for time off.
  atomic<int> blockers{0};   ///< Lenders that are in a blocking call.
  atomic<int> calls_out{0};  ///< Lenders that are in another pool.
  atomic<const thread_log*> last_log{nullptr};  ///< For the trace: whom a thief robs.
  seat_counts counts;
};

}  // namespace numafork::detail
