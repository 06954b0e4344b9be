#include "inbox.hpp"

#include <mutex>

#include <numafork/core/errors.hpp>

#include "process.hpp"
#include "seating.hpp"

namespace numafork::detail {
namespace {

/// Returns the stage that it was at.
job::stage mark_taken(job& work) noexcept {
  sanitizer::acquire(&work);
  return std::exchange(work.at, job::stage::taken);
}

}  // namespace

/// Holds the back lock, and tells the pool of any news after it. The job may run, and its pool be
/// destroyed, as soon as the lock is free; hence the pin.
class lane::back_end {
 public:
  explicit back_end(lane& locked) noexcept : lane_{locked} { locked.back_lock_.lock(); }
  back_end(const back_end&) = delete;
  back_end& operator=(const back_end&) = delete;

  ~back_end() {
    if (!has_news) {
      lane_.back_lock_.unlock();
      return;
    }
    seating& pool = *lane_.pool_;
    const bool has_jobs = lane_.is_listed_;
    const node_seats* const only_on = lane_.owner_->only_on_;
    pool.pin();
    lane_.back_lock_.unlock();
    if (has_jobs) pool.announce_jobs(only_on);
    pool.tell_closer();
    pool.unpin();
  }

  bool has_news = false;

 private:
  lane& lane_;
};

// Submitting.

void lane::accept(job& work, job::stage first) const {
  if (pool_->is_refusing()) throw rejected_error{};
  work.generation = generation_;
  work.at = first;
  sanitizer::release(&work);
}

void lane::push(job& work) {
  work.home = this;
  back_end locked{*this};
  accept(work, job::stage::queued);
  ++accepted_;
  append(work, locked);
}

void lane::hold(job& work, std::uint32_t generation) {
  work.home = this;
  const back_end locked{*this};
  if (generation != generation_) throw rejected_error{};
  accept(work, job::stage::held);
  ++accepted_;
  if (held_.empty()) owner_->lanes_in_use_.fetch_or(bit_ << 32U);
  held_.append(work);
}

void lane::append(job& work, back_end& locked) noexcept {
  arriving_.append(work);
  last_submitter_ = &this_thread();
  if (is_listed_) return;
  is_listed_ = locked.has_news = true;
  owner_->lanes_in_use_.fetch_or(bit_);
}

seating* lane::deliver(job& work) noexcept {
  if (is_inherited()) return nullptr;
  sanitizer::release(&work);
  back_end locked{*this};
  if (work.at != job::stage::held) return nullptr;
  job_list::remove(work);
  // Either way, the pool is seen to be busy before it is seen to hold nothing.
  if (pool_->has_threads()) {
    work.at = job::stage::queued;
    append(work, locked);
  } else {
    mark_taken(work);
    --accepted_;
    pool_->pin();
    pool_->hold_on();
  }
  if (held_.empty()) owner_->lanes_in_use_.fetch_and(~(bit_ << 32U));
  return pool_->has_threads() ? nullptr : pool_;
}

seating* lane::pin_pool(std::uint32_t generation) noexcept {
  const back_end locked{*this};
  if (generation != generation_ || is_inherited()) return nullptr;
  pool_->pin();
  return pool_;
}

// Taking.

void lane::remove(job& work, back_end& locked) noexcept {
  job_list::remove(work);
  ++taken_;
  if (mark_taken(work) == job::stage::held && held_.empty()) {
    owner_->lanes_in_use_.fetch_and(~(bit_ << 32U));
    locked.has_news = true;
  }
}

bool lane::withdraw(job& work) noexcept {
  std::unique_lock front{front_lock_};
  if (back_end locked{*this}; work.at != job::stage::taken) {
    remove(work, locked);
    front.unlock();  // The news may take a system call.
    return true;
  }
  return false;
}

bool lane::take(job& work, const seat& place) noexcept {
  const std::lock_guard front{front_lock_};
  back_end locked{*this};
  if (work.at != job::stage::queued || pool_ != place.pool) return false;
  if (owner_->only_on_ != nullptr && owner_->only_on_ != place.node) return false;
  remove(work, locked);
  return true;
}

job* lane::take(bool& was_last) noexcept {
  const std::lock_guard front{front_lock_};
  job* const oldest = leaving_.pop();
  was_last = leaving_.empty();
  if (oldest != nullptr) {
    mark_taken(*oldest);
    ++taken_;
  }
  return oldest;
}

lane::supply lane::refill() noexcept {
  const std::lock_guard front{front_lock_};
  const std::lock_guard back{back_lock_};
  leaving_.take_all(arriving_);
  if (!leaving_.empty()) {
    return last_submitter_ == &this_thread() ? supply::from_this_thread : supply::from_others;
  }
  if (std::exchange(is_listed_, false)) owner_->lanes_in_use_.fetch_and(~bit_);
  return supply::none;
}

// A hint, which orders nothing.

bool lane::is_rushed() const noexcept {
  const nanoseconds until{rushed_until_.load(std::memory_order_relaxed)};
  return until != nanoseconds{} && now() < until;
}

void lane::set_rushed(nanoseconds until) noexcept {
  rushed_until_.store(until.count(), std::memory_order_relaxed);
}

// The inbox.

std::size_t inbox::count() noexcept {
  std::size_t total = 0;
  for (lane& each : lanes_) {
    const std::lock_guard front{each.front_lock_};
    const std::lock_guard back{each.back_lock_};
    total += each.accepted_ - each.taken_;
  }
  return total;
}

void inbox::withdraw_all(job_list& into) noexcept {
  for (lane& each : lanes_) {
    const std::lock_guard front{each.front_lock_};
    const std::lock_guard back{each.back_lock_};
    for (job_list* const jobs : {&each.leaving_, &each.arriving_, &each.held_}) {
      while (job* const work = jobs->pop()) {
        mark_taken(*work);
        into.append(*work);
      }
    }
    each.taken_ = each.accepted_;
    lanes_in_use_.fetch_and(~(each.bit_ << 32U));
  }
}

// Recycling.

inbox::handle inbox::acquire(seating& pool, const node_seats* only_on) {
  process_state& process = this_process();
  inbox* found = nullptr;
  if (const std::lock_guard guard{process.spares_lock}; process.spare_inboxes != nullptr) {
    found = std::exchange(process.spare_inboxes, process.spare_inboxes->next_spare_);
  }
  if (found == nullptr) found = new inbox;
  found->only_on_ = only_on;
  for (unsigned index = 0; index < lane_count; ++index) {
    lane& each = found->lanes_[index];
    const std::lock_guard back{each.back_lock_};
    each.pool_ = &pool;
    each.owner_ = found;
    each.bit_ = std::uint64_t{1} << index;
  }
  return handle{found};
}

void inbox::disown() noexcept {
  for (lane& each : lanes_) {
    const std::lock_guard back{each.back_lock_};
    ++each.generation_;
  }
}

void recycle_inbox::operator()(inbox* unused) const noexcept {
  process_state& process = this_process();
  const std::lock_guard guard{process.spares_lock};
  unused->next_spare_ = std::exchange(process.spare_inboxes, unused);
}

}  // namespace numafork::detail
