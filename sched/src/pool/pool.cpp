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
  seats_.load()->shut_down();
}

std::size_t pool::shutdown_now() {
  shutdown();
  const std::size_t cancelled = seats_.load()->abandon_jobs();
  scheduler_.load()->stopper().request_stop();
  return cancelled;
}

bool pool::is_shutdown() const noexcept { return seats_.load()->is_refusing(); }

bool pool::is_terminated() const noexcept {
  return seats_.load()->is_stopped() && scheduler_.load()->threads().wait_until_gone({});
}

bool pool::wait_until_terminated(std::chrono::nanoseconds deadline) {
  refuse_own_tasks(*seats_);
  const detail::wait_for_pool away{deadline};
  return seats_.load()->wait_until_stopped(deadline) &&
         scheduler_.load()->threads().wait_until_gone(deadline);
}

bool pool::wait_until_idle(std::chrono::nanoseconds deadline) {
  refuse_own_tasks(*seats_);
  const detail::wait_for_pool away{deadline};
  return seats_.load()->wait_until_idle(deadline);
}

int pool::size() const noexcept { return seats_.load()->size(); }

const std::string& pool::name() const noexcept { return scheduler_.load()->config().name; }

const plan& pool::plan() const noexcept { return scheduler_.load()->config().placement; }

pool_stats pool::stats() const { return scheduler_.load()->stats(); }

pool& common_pool() {
  static pool* const common = new pool{detail::common_scheduler()};
  return *common;
}

void detail::replan_common_pool() {
  replan_common_scheduler([](scheduler& fresh) {
    common_pool().scheduler_ = &fresh;
    common_pool().seats_ = &fresh.seats();
  });
}

void configure_common_pool(const pool_options& options) {
  detail::configure_common_scheduler(options);
}

plan plan_for(const pool_options& options) { return detail::configuration{options}.placement; }

}  // namespace numafork
