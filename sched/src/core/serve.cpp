// A worker that runs jobs.
#include <algorithm>
#include <bit>

#include "deque.hpp"
#include "frame.hpp"
#include "inbox.hpp"
#include "search.hpp"

namespace numafork::detail {
namespace {

/// One turn at a lane. It is a few jobs, so that the other lanes get theirs, or many trifles.
class turn {
 public:
  turn(seat& self, lane& from) noexcept : self_{self}, from_{from} {}
  turn(const turn&) = delete;
  turn& operator=(const turn&) = delete;
  ~turn() {
    if (is_rushing_) from_.set_rushed({});
  }

  [[nodiscard]] job* next() noexcept {
    for (bool was_last = false;;) {
      if (job* const oldest = from_.take(was_last)) {
        // A lane that looks busy for nothing would wake another worker.
        if (was_last && !is_rushing_) from_.refill();
        return oldest;
      }
      // Each look at the back costs its submitter a cache miss, so let some jobs gather.
      while (is_rushing_ && now() < next_refill_) relax(self_.pool->shares_core(self_));
      const lane::supply found = from_.refill();
      if (found == lane::supply::none) return nullptr;
      const bool may_wait = is_rushing_ && found == lane::supply::from_others;
      next_refill_ = may_wait ? now() + gathering : nanoseconds{};
    }
  }

  /// Counts a job that has run.
  [[nodiscard]] bool goes_on() noexcept {
    if (self_.pool->has_line() || !self_.is_kept_by_this_thread()) return false;
    if (++ran_ % lap() != 0) return true;
    const nanoseconds start = std::exchange(lap_start_, now());
    if (lap_start_ - start > lap() * trifle || ran_ >= longest) return false;
    if (!is_rushing_ && from_.is_rushed()) return false;
    is_rushing_ = true;
    from_.set_rushed(lap_start_ + patience);
    return true;
  }

 private:
  static constexpr nanoseconds trifle{600};  // About what sharing a lane would add to each job.
  static constexpr nanoseconds gathering{3000};
  static constexpr unsigned longest = 1U << 14U;

  [[nodiscard]] unsigned lap() const noexcept { return is_rushing_ ? 64 : 4; }

  seat& self_;
  lane& from_;
  unsigned ran_ = 0;
  bool is_rushing_ = false;
  nanoseconds lap_start_ = now();
  nanoseconds next_refill_{};
};

void run_jobs(seat& self, lane& from) noexcept {
  turn jobs{self, from};
  scope* const runner = self.tasks->next_frame();
  job* next = runner != nullptr ? jobs.next() : nullptr;
  from.comers.fetch_sub(1);
  if (next == nullptr) return;
  self.pool->pass_on(self);
  // One searcher at a time would take linear time to wake a big pool.
  if (self.pool->jobs().listed() != 0) self.pool->recruit(self);
  self.counts.set_idle(false);
  runner->came_from = nullptr;
  const frame running{self, current_fp_mode(), frame::kind::root};
  do {
    if (listener* const ended = run_job(*next)) fire_all(ended);
  } while (jobs.goes_on() && (next = jobs.next()) != nullptr);
}

}  // namespace

outcome try_inboxes(seat& self) noexcept {
  seating& pool = *self.pool;
  const std::uint64_t listed =
      pool.jobs().listed() | (std::uint64_t{self.node->jobs->listed()} << 32U);
  // Lanes take turns, starting after the last that this seat served.
  const int first = self.next_lane;
  for (std::uint64_t rest = std::rotr(listed, first); rest != 0; rest &= rest - 1) {
    const auto position = static_cast<unsigned>(std::countr_zero(rest) + first) % 64;
    const bool is_local = position >= 32;
    lane& from = (is_local ? *self.node->jobs : pool.jobs())[position % 32];
    if (from.is_rushed()) continue;
    seat* const better = pool.better_than(self, is_local ? self.node->routes : self.routes);
    if (better != nullptr && seating::rouse(*better)) return outcome::not_yet;
    // A better seat may look busy only because it has come for this very job.
    if (self.absentees.load() != 0 && from.comers.load() != 0) return outcome::not_yet;
    from.comers.fetch_add(1);
    if (!seating::occupy(self)) {
      from.comers.fetch_sub(1);
      return outcome::not_yet;
    }
    self.next_lane = static_cast<int>(position + 1);
    run_jobs(self, from);
    pool.vacate(self, true);
    return outcome::ran;
  }
  return listed != 0 ? outcome::not_needed : outcome::no_work;
}

}  // namespace numafork::detail
