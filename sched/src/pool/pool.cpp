#include <numafork/pool/pool.hpp>

#include <stdexcept>

#include "../core/configuration.hpp"
#include "../core/frame.hpp"
#include "../core/scheduler.hpp"
#include "../core/time_off.hpp"

namespace numafork {
namespace {

void refuse_own_tasks(detail::seating& seats) {
  if (works_for(seats, detail::this_thread().current)) {
    throw std::logic_error{"numafork: a task cannot wait for its own pool to be idle or to end"};
  }
}

}  // namespace

pool::pool(const pool_options& options) : owned_{detail::scheduler::start(options)} {}

pool::~pool() {
  if (owned_ != nullptr) detail::scheduler::dispose(owned_);
}

detail::scheduler& pool::as_it_is() const noexcept {
  return owned_ != nullptr ? *owned_ : *detail::started_common_scheduler();
}

detail::scheduler& pool::running() const { return as_it_is().running(); }

detail::seating& pool::seats() const { return running().seats(); }

void pool::shutdown() {
  if (owned_ == nullptr) throw std::logic_error{"numafork: the common pool cannot be shut down"};
  running().shut_down();
}

std::size_t pool::abandon_jobs() { return seats().abandon_jobs(); }

std::stop_source& pool::stopper() { return running().stopper(); }

bool pool::is_shutdown() const noexcept { return as_it_is().is_shut_down(); }

bool pool::is_terminated() const noexcept { return as_it_is().is_terminated(); }

bool pool::wait_until_terminated(std::chrono::nanoseconds deadline) {
  refuse_own_tasks(seats());
  const detail::wait_for_pool away{deadline};
  if (seats().wait_until_stopped(deadline, away.alarm())) {
    return running().threads().wait_until_gone(deadline);
  }
  away.throw_if_stuck();
  return false;
}

bool pool::wait_until_idle(std::chrono::nanoseconds deadline) {
  refuse_own_tasks(seats());
  const detail::wait_for_pool away{deadline};
  if (seats().wait_until_idle(deadline, away.alarm())) return true;
  away.throw_if_stuck();
  return false;
}

void pool::sleep_now() noexcept { as_it_is().hush(); }

int pool::size() const noexcept { return static_cast<int>(plan().workers.size()); }

const std::string& pool::name() const noexcept { return as_it_is().config().name; }

const plan& pool::plan() const noexcept { return as_it_is().config().placement; }

pool_stats pool::stats() const { return running().stats(); }

pool& common_pool() {
  static_cast<void>(detail::common_scheduler());
  // Never destroyed, since static destructors may use it.
  static pool* const common = [] {
    const detail::sanitizer::unseen hidden;
    return new pool{pool::common_tag{}};
  }();
  return *common;
}

void configure_common_pool(const pool_options& options) {
  detail::configure_common_scheduler(options);
}

plan plan_for(const pool_options& options) { return detail::configuration{options}.placement; }

}  // namespace numafork
