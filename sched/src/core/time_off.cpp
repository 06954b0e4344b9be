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
wait_for_pool::wait_for_pool(nanoseconds deadline, seating* other)
    : away_{deadline != forever}, other_{other} {
  bool can_go_on = true;
  for_each_pool_left([&](seating& left) {
    left.add_waiter();
    can_go_on &= left.rescue();
  });
  if (other != nullptr) {
    other->add_waiter();
    can_go_on &= other->rescue();
  }
  if (can_go_on) return;
  end();
  throw std::system_error{
      std::make_error_code(std::errc::resource_unavailable_try_again),
      "numafork: every worker waits for a future, and no spare thread can be created (lower "
      "NUMAFORK_STACK, or raise ulimit -u or -v)"};
}

void wait_for_pool::end() noexcept {
  for_each_pool_left([](seating& left) { left.remove_waiter(); });
  if (other_ == nullptr) return;
  other_->remove_waiter();
  other_->unpin();
}

}  // namespace numafork::detail
