// The scheduler behind the common pool.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <stdexcept>

#include "frame.hpp"
#include "scheduler.hpp"

namespace numafork::detail {
namespace {

/// Never destroyed: static destructors and other threads may use the pool until the process ends.
struct common_setup {
  spin_lock lock;  // Not a mutex, which a fork could leave held.
  pool_options options;
  std::vector<scheduler*> replaced;  // Kept for their futures, where a leak checker sees them.
};

constinit std::atomic<scheduler*> common_instance{nullptr};

common_setup& setup() {
  static auto* const only = [] {
    const sanitizer::unseen hidden;
    return new common_setup;
  }();
  return *only;
}

}  // namespace

void configure_common_scheduler(const pool_options& options) {
  const configuration checked{options};
  const std::lock_guard guard{setup().lock};
  if (common_instance.load() != nullptr) {
    throw std::logic_error{
        "numafork: the common pool has started; configure it before its first use"};
  }
  setup().options = options;
}

scheduler* started_common_scheduler() noexcept { return common_instance.load(); }

scheduler& common_scheduler() {
  if (scheduler* const started = common_instance.load()) return started->running();
  const std::lock_guard guard{setup().lock};
  if (common_instance.load() == nullptr) {
    common_instance = scheduler::start(setup().options);
    std::atexit([] { common_instance.load()->report_stats(); });
  }
  return *common_instance.load();
}

seating& common_seating() { return common_scheduler().seats(); }

void replan_common_pool() {
  std::unique_lock guard{setup().lock};
  if (common_instance.load() == nullptr) return;
  const pool_options options = setup().options;
  guard.unlock();
  scheduler& old = common_scheduler();
  if (std::ranges::equal(configuration{options}.placement.workers, old.config().placement.workers,
                         {}, &plan::worker::cpus, &plan::worker::cpus)) {
    return;
  }
  // Tasks of the two would have the same indices.
  const bool is_inside = works_for(old.seats(), this_thread().current);
  if (!is_inside) old.seats().wait_until_idle(forever);
  scheduler* const fresh = scheduler::start(options);
  old.seats().set_successor(fresh->seats());
  common_instance = fresh;
  old.shut_down();
  setup().replaced.push_back(&old);
  if (!is_inside) old.threads().wait_until_gone(forever);
}

}  // namespace numafork::detail
