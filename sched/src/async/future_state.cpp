#include <numafork/async/future.hpp>

#include <algorithm>
#include <stdexcept>

#include "../core/deque.hpp"
#include "../core/frame.hpp"
#include "../core/time_off.hpp"

namespace numafork::detail {

namespace {

struct left_in_parent final : cancelled_error {
  [[nodiscard]] const char* what() const noexcept override {
    return "numafork: the task had not ended when the process forked, and stayed in the parent";
  }
};

}  // namespace

// Finishing.

bool future_state::fail_if_inherited() noexcept {
  if (has_pool(*this) || home == nullptr || is_ready()) return false;
  static_cast<void>(claim());  // Whoever had claimed it is not here.
  if ((word_.fetch_or(is_orphaned) & is_orphaned) != 0) return false;
  expect_cancellation();
  fail(std::make_exception_ptr(left_in_parent{}));
  fire_all(finish());
  return true;
}

/// Nothing keeps the state alive but what `before` counts.
listener* future_state::tell_others(future_state* finished, std::uint32_t before) noexcept {
  if ((before & has_sleepers) != 0) bell_for(finished).ring();
  if ((before & has_listeners) == 0) {
    if (before < one_reference) finished->destroy();
    return nullptr;
  }
  listener* const waiting = finished->take_listeners();
  sanitizer::release(&finished->word_);
  if (finished->word_.fetch_sub(one_reference) / one_reference == 1) {
    sanitizer::acquire(&finished->word_);
    finished->destroy();
  }
  return waiting;
}

listener* future_state::take_listeners() noexcept {
  listener* oldest = nullptr;
  for (listener* next = listeners_.exchange(nullptr); next != nullptr;) {
    sanitizer::acquire(next);
    oldest = std::exchange(next, std::exchange(next->next, oldest));
  }
  return oldest;
}

// A listener is added and then `ready` is read; `ready` is set and then the listeners are taken.
void future_state::listen(listener& next) noexcept {
  fail_if_inherited();
  sanitizer::release(&next);
  next.next = listeners_.load();
  while (!listeners_.compare_exchange_weak(next.next, &next)) {
  }
  for (std::uint32_t word = word_.load(); (word & ready) == 0;) {
    if ((word & has_listeners) != 0 ||
        word_.compare_exchange_weak(word, word + has_listeners + one_reference)) {
      return;
    }
  }
  sanitizer::acquire(&word_);
  fire_all(take_listeners());
}

void future_state::drop_spent_listeners() noexcept {
  for (listener* next = take_listeners(); next != nullptr;) {
    listener& each = *std::exchange(next, next->next);
    each.is_spent() ? fire_all(each.fire()) : listen(each);
  }
}

void future_state::report_if_unread() noexcept {
  const std::uint32_t word = word_.load();
  if ((word & was_read) != 0) return;
  try {
    std::rethrow_exception(error_);
  } catch (const cancelled_error&) {
    if ((word & expects_cancellation) == 0) report_unread(*this, error_);
  } catch (...) {
    report_unread(*this, error_);
  }
}

// Cancelling.

bool future_state::claim() noexcept { return has_pool(*this) && home->withdraw(*this); }

bool future_state::cancel() noexcept {
  fail_if_inherited();
  if (is_ready()) return false;
  const bool is_in_time = claim();
  is_in_time ? fire_all(abandon({})) : request_stop();
  return is_in_time;
}

// Waiting.

bool future_state::wait_until(nanoseconds deadline) {
  fail_if_inherited();
  const bool has_ended = is_ready() || wait_for_job(deadline);
  sanitizer::acquire(&word_);
  return has_ended;
}

bool future_state::wait_for_job(nanoseconds deadline) {
  const context& here = this_thread().current;
  // Jobs that each await the one before would nest, though in their own order they need no stack.
  constexpr int deepest = 128;
  int& depth = this_thread().awaited_jobs;
  if (has_pool(*this) && deadline == forever && here.place != nullptr && depth < deepest &&
      home->take(*this, *here.place)) {
    ++depth;
    fire_all(run_here(*this));
    --depth;
    return true;
  }
  // A thread with no seat may be on the core of the worker that it waits for.
  const bool yields = here.pool == nullptr || here.pool->is_crowded();
  for (const nanoseconds end = std::min(now() + patience, deadline); !is_ready() && now() < end;) {
    relax(yields);
  }
  if (is_ready() || now() >= deadline) return is_ready();

  const wait_for_pool away{deadline, this};
  for (bell& news = bell_for(this);;) {
    const bell::ticket heard = news.listen();
    if ((word_.fetch_or(has_sleepers) & ready) != 0) return true;
    away.throw_if_stuck();
    if (!news.sleep(heard, deadline)) return is_ready();
  }
}

void throw_empty_future() {
  throw std::logic_error{
      "numafork: this future is empty; it was moved from, or its result was already taken"};
}

}  // namespace numafork::detail
