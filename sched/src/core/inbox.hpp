// Where jobs wait. README.md gives the protocol.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <numafork/core/job.hpp>

#include "process.hpp"
#include "spin_lock.hpp"
#include "system.hpp"

namespace numafork::detail {

class inbox;
class seating;
struct node_seats;
struct seat;

/// A ring of jobs, so that one can be taken out with no word of which list has it.
class job_list : job_links {
 public:
  job_list() noexcept : job_links{this, this} {}
  job_list(const job_list&) = delete;
  job_list& operator=(const job_list&) = delete;

  [[nodiscard]] bool empty() const noexcept { return newer == this; }
  void append(job& work) noexcept { append(work, work); }

  void take_all(job_list& other) noexcept {
    if (other.empty()) return;
    append(*other.newer, *other.older);
    other.older = other.newer = &other;
  }

  [[nodiscard]] job* pop() noexcept {
    job* const oldest = empty() ? nullptr : static_cast<job*>(newer);
    if (oldest != nullptr) remove(*oldest);
    return oldest;
  }

  static void remove(job& work) noexcept {
    work.older->newer = work.newer;
    work.newer->older = work.older;
  }

 private:
  void append(job_links& first, job_links& last) noexcept {
    first.older = older;
    older->newer = &first;
    last.newer = this;
    older = &last;
  }
};

/// A queue with a lock at each end, so that a submitter and a worker seldom share a line. Whoever
/// needs both takes the front's first.
class alignas(cache_line) lane {
 public:
  // For any thread.

  /// Both throw rejected_error. `generation` is the lane's when the caller learnt of it.
  void push(job& work);
  void hold(job& work, std::uint32_t generation);
  [[nodiscard]] std::uint32_t generation() const noexcept { return generation_; }

  /// Whether it served the parent of a fork. Its jobs will never run here.
  [[nodiscard]] bool is_inherited() const noexcept { return born_in_ != process_generation; }

  /// Queues a held job. A pool with no threads is returned instead, pinned and held on to.
  [[nodiscard]] seating* deliver(job& work) noexcept;
  [[nodiscard]] bool withdraw(job& work) noexcept;
  /// The pool of that generation, pinned, or null if that is gone.
  [[nodiscard]] seating* pin_pool(std::uint32_t generation) noexcept;

  // For a thread on a seat.

  /// Takes this very job, if it is queued and may run on `place`.
  [[nodiscard]] bool take(job& work, const seat& place) noexcept;
  /// Takes the oldest job at the front.
  [[nodiscard]] job* take(bool& was_last) noexcept;

  enum class supply : std::uint8_t { none, from_others, from_this_thread };
  /// Moves what has arrived to the front. Unlists the lane if it is empty.
  supply refill() noexcept;

  /// Whether one worker runs its jobs so fast that a second would only be in the way.
  [[nodiscard]] bool is_rushed() const noexcept;
  void set_rushed(nanoseconds until) noexcept;

  /// Workers that have chosen this lane, and not yet taken a job.
  alignas(cache_line) atomic<int> comers{0};

 private:
  friend class inbox;
  class back_end;

  void accept(job& work, job::stage first) const;
  void append(job& work, back_end& locked) noexcept;
  void remove(job& work, back_end& locked) noexcept;

  atomic<std::int64_t> rushed_until_{0};

  alignas(cache_line) spin_lock back_lock_;
  bool is_listed_ = false;
  std::uint16_t born_in_ = process_generation;
  std::uint32_t generation_ = 0;
  job_list arriving_;
  std::uint64_t accepted_ = 0;
  const thread_state* last_submitter_ = nullptr;
  seating* pool_ = nullptr;  // Only for a job of this generation.
  inbox* owner_ = nullptr;
  std::uint64_t bit_ = 0;
  job_list held_;

  alignas(cache_line) spin_lock front_lock_;
  job_list leaving_;
  std::uint64_t taken_ = 0;
};

struct recycle_inbox {
  void operator()(inbox* unused) const noexcept;
};

/// The jobs for a whole pool, or for one NUMA node of it. A thread always uses the same lane.
class inbox {
 public:
  using handle = std::unique_ptr<inbox, recycle_inbox>;
  [[nodiscard]] static handle acquire(seating& pool, const node_seats* only_on);
  /// From now on, its jobs count as those of a pool that is gone.
  void disown() noexcept;

  [[nodiscard]] lane& own_lane() noexcept {
    unsigned& number = this_thread().submitter;
    if (number == 0) number = (this_process().submitters.fetch_add(1) % lane_count) + 1;
    return lanes_[number - 1];
  }
  [[nodiscard]] lane& operator[](unsigned index) noexcept { return lanes_[index]; }

  /// One bit for each lane that may have a queued job.
  [[nodiscard]] std::uint32_t listed() const noexcept {
    return static_cast<std::uint32_t>(lanes_in_use_.load());
  }
  /// Nor does it hold any.
  [[nodiscard]] bool is_empty() const noexcept { return lanes_in_use_.load() == 0; }
  /// Queued and held jobs. Every submission that began earlier has been accepted or refused.
  [[nodiscard]] std::size_t count() noexcept;
  void withdraw_all(job_list& into) noexcept;

 private:
  friend class lane;
  friend struct recycle_inbox;
  friend struct model_access;

  // The low half has the listed lanes, and the high half those that hold jobs.
  alignas(cache_line) atomic<std::uint64_t> lanes_in_use_{0};
  const node_seats* only_on_ = nullptr;
  inbox* next_spare_ = nullptr;
  std::array<lane, lane_count> lanes_;
};

}  // namespace numafork::detail
