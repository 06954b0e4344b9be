#pragma once

#include <exception>
#include <mutex>
#include <stop_token>
#include <system_error>
#include <vector>

#include <numafork/core/enter.hpp>
#include <numafork/core/options.hpp>
#include <numafork/core/stats.hpp>

#include "configuration.hpp"
#include "crew.hpp"
#include "seating.hpp"

namespace numafork::detail {

/// A pool's settings, seats and threads.
class scheduler {
 public:
  explicit scheduler(const pool_options& options);
  ~scheduler();
  scheduler(const scheduler&) = delete;
  scheduler& operator=(const scheduler&) = delete;

  [[nodiscard]] const configuration& config() const noexcept { return config_; }
  [[nodiscard]] seating& seats() noexcept { return seats_; }
  [[nodiscard]] crew& threads() noexcept { return threads_; }
  [[nodiscard]] std::stop_source& stopper() noexcept { return stopper_; }
  [[nodiscard]] std::mutex& errand_lock() noexcept { return errand_lock_; }
  [[nodiscard]] pool_stats stats();

  /// Prints the statistics if NUMAFORK_REPORT is on.
  void report_stats() noexcept;

  /// Passes an exception that has nowhere to go to the pool's handler.
  void report_error(const std::exception_ptr& error) const noexcept;

 private:
  void stop_workers() noexcept;
  void note_refusals(const std::vector<std::error_code>& refusals);
  void report(const std::string& what, const std::string& table) const;
  void warn_of_lost_cores() const;

  configuration config_;
  seating seats_;
  crew threads_{seats_, config_};
  std::stop_source stopper_;
  std::mutex errand_lock_;
};

/// The scheduler behind the common pool. Starts it, or throws, on first use.
[[nodiscard]] scheduler& common_scheduler();

/// Throws std::logic_error if the common pool has started, or as configuration's constructor does.
void configure_common_scheduler(const pool_options& options);

[[nodiscard]] bool is_common(const seating& seats) noexcept;

/// Replaces a common pool that has started, if it would now have another plan.
void replan_common_scheduler(void (*announce)(scheduler&));

void print_error(const char* origin, const std::exception_ptr& error) noexcept;

}  // namespace numafork::detail
