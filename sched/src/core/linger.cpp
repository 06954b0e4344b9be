// A worker between loops. It keeps its seat, so that the next loop costs it no shared write.
#include <optional>

#include "board.hpp"
#include "deque.hpp"
#include "frame.hpp"
#include "search.hpp"
#include "seating.hpp"

namespace numafork::detail {
namespace {

/// Each look at the board costs the caller a cache miss, so it is rare.
constexpr nanoseconds between_looks{5000};

class lingerer {
 public:
  explicit lingerer(seat& self) noexcept : self_{self}, pool_{*self.pool}, loops_{pool_.loops()} {}

  void run() noexcept {
    if (loops_.has_news(self_)) take_part(true);
    while (self_.is_kept_by_this_thread()) {
      if (self_.has_mail()) {
        take_part(false);
      } else if (!wait_a_moment()) {
        break;
      }
    }
    if (is_watcher_) loops_.stop_watching(self_);
  }

 private:
  void take_part(bool was_searching) noexcept {
    const nanoseconds start = last_look_;
    unfinished_ = loops_.take_part(self_, was_searching);
    self_.counts.set_idle(true);
    last_look_ = idle_since_ = now();
    steal_at_ = idle_since_ + board::grace(idle_since_ - start);
  }

  /// Returns false when the seat is wanted for something else, or no loop has come in time.
  bool wait_a_moment() noexcept {
    const nanoseconds time = now();
    const bool is_wanted = pool_.wants_seat(self_);
    if (unfinished_ && (time >= steal_at_ || is_wanted)) {
      loops_.steal(*unfinished_, self_);
      unfinished_.reset();
      self_.counts.set_idle(true);
      idle_since_ = now();
      return true;
    }
    is_watcher_ = is_watcher_ || loops_.start_watching();
    if (is_wanted) return false;
    if (time - last_look_ >= between_looks) {
      last_look_ = time;
      if (is_watcher_ && loops_.keep_watch(seen_, self_)) idle_since_ = time;
      if (loops_.has_news(self_)) {
        take_part(false);
      } else if (!unfinished_ && time - idle_since_ > pool_.spin()) {
        return false;
      }
    }
    // Another runtime's thread may need the core, and after a long gap the call costs little.
    relax(pool_.is_crowded() || time - idle_since_ > patience);
    return true;
  }

  seat& self_;
  seating& pool_;
  board& loops_;
  std::optional<board::posting> unfinished_;  // A loop whose other slices we have not looked at.
  nanoseconds idle_since_ = now();
  nanoseconds last_look_ = idle_since_;
  nanoseconds steal_at_{};
  std::uint64_t seen_ = 0;
  bool is_watcher_ = false;
};

}  // namespace

void linger(seat& self) noexcept {
  seating& pool = *self.pool;
  if (!seating::occupy(self)) return;
  self.group->word.fetch_or(self.flag(summary::lingering));
  if (pool.any_listed()) pool.summon(self);
  lingerer{self}.run();
  self.group->word.fetch_and(~self.flag(summary::lingering));
  pool.vacate(self, true);
}

}  // namespace numafork::detail
