#include "time_off.hpp"

#include <system_error>

#include "deque.hpp"

namespace numafork::detail {
namespace {

void for_each_pool_left(auto use) noexcept {
  for (const context* each = &this_thread().current; each->outer != nullptr; each = each->outer) {
    if (each->pool != nullptr) use(*each->pool);
  }
}

thread_alarm alarm_for_caller() noexcept {
  thread_alarm alarm;
  if (this_thread().current.outer != nullptr) alarm.set();
  return alarm;
}

}  // namespace

time_off::time_off(bool keeps_seat) noexcept {
  if (saved_.place == nullptr) return;
  saved_.tasks->open();
  this_thread().current = {.outer = &saved_};
  this_thread().current.blocks_seat = saved_.pool->step_away(*saved_.place, keeps_seat);
}

time_off::~time_off() {
  if (saved_.place == nullptr) return;
  saved_.pool->come_back(*saved_.place, this_thread().current.blocks_seat);
  this_thread().current = saved_;
}

// The wait may be inside calls from other pools, which then depend on it too.
wait_for_pool::wait_for_pool(nanoseconds deadline, const job* awaited)
    : alarm_{alarm_for_caller()}, away_{deadline != forever} {
  for_each_pool_left([](seating& left) { left.add_waiter(); });
  // A task's own call into another pool may be what holds up the job's.
  if (awaited != nullptr && this_thread().current.outer != nullptr) other_.start(*awaited);
  alarm_.go_off_if_stuck();
}

wait_for_pool::~wait_for_pool() {
  for_each_pool_left([](seating& left) { left.remove_waiter(); });
  other_.stop();
}

void wait_for_pool::throw_if_stuck() const {
  if (!alarm_.has_gone_off()) return;
  throw std::system_error{
      std::make_error_code(std::errc::resource_unavailable_try_again),
      "numafork: every worker waits for a future, and no spare thread can be created (lower "
      "NUMAFORK_STACK, or raise ulimit -u or -v)"};
}

void pool_watch::start(const job& awaited) noexcept {
  seating* const pool = has_pool(awaited) ? awaited.home->pin_pool(awaited.generation) : nullptr;
  if (pool == nullptr) return;
  home_ = awaited.home;
  generation_ = awaited.generation;
  pool->add_waiter();
  pool->unpin();
}

void pool_watch::stop() noexcept {
  lane* const home = std::exchange(home_, nullptr);
  if (seating* const pool = home != nullptr ? home->pin_pool(generation_) : nullptr) {
    pool->remove_waiter();
    pool->unpin();
  }
}

}  // namespace numafork::detail
