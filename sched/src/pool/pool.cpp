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

pool::pool(const pool_options& options)
    : owned_{std::make_unique<detail::scheduler>(options)},
      scheduler_{owned_.get()},
      seats_{&owned_->seats()} {}

pool::pool(detail::scheduler& common) noexcept : scheduler_{&common}, seats_{&common.seats()} {}

pool::~pool() = default;

void pool::shutdown() {
  if (!owned_) throw std::logic_error{"numafork: the common pool cannot be shut down"};
  seats_->shut_down();
}

std::size_t pool::shutdown_now() {
  shutdown();
  const std::size_t cancelled = seats_->abandon_jobs();
  scheduler_->stopper().request_stop();
  return cancelled;
}

bool pool::is_shutdown() const noexcept { return seats_->is_refusing(); }

bool pool::is_terminated() const noexcept {
  return seats_->is_stopped() && scheduler_->threads().wait_until_gone({});
}

bool pool::wait_until_terminated(std::chrono::nanoseconds deadline) {
  refuse_own_tasks(*seats_);
  const detail::wait_for_pool away;
  return seats_->wait_until_stopped(deadline) && scheduler_->threads().wait_until_gone(deadline);
}

bool pool::wait_until_idle(std::chrono::nanoseconds deadline) {
  refuse_own_tasks(*seats_);
  const detail::wait_for_pool away;
  return seats_->wait_until_idle(deadline);
}

int pool::size() const noexcept { return seats_->size(); }

const std::string& pool::name() const noexcept { return scheduler_->config().name; }

const plan& pool::plan() const noexcept { return scheduler_->config().placement; }

pool_stats pool::stats() const { return scheduler_->stats(); }

pool& common_pool() {
  static pool* const common = new pool{detail::common_scheduler()};
  return *common;
}

void configure_common_pool(const pool_options& options) {
  detail::configure_common_scheduler(options);
}

plan plan_for(const pool_options& options) { return detail::configuration{options}.placement; }

}  // namespace numafork
