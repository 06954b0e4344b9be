#pragma once

#include <atomic>
#include <cstdint>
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
  /// Throws as pool's constructor does.
  [[nodiscard]] static scheduler* start(const pool_options& options);
  /// Runs what is left, and frees it. For one of its own tasks, another thread does so later.
  static void dispose(scheduler* unused) noexcept;

  scheduler(const scheduler&) = delete;
  scheduler& operator=(const scheduler&) = delete;

  /// Itself, with new seats and threads if a fork has left it none. Throws as start does.
  [[nodiscard]] scheduler& running() {
    if (is_inherited()) [[unlikely]] {
      restart();
    }
    return *this;
  }

  // These are safe after a fork.

  [[nodiscard]] const configuration& config() const noexcept { return config_; }
  [[nodiscard]] bool is_shut_down() const noexcept {
    return is_inherited() ? is_shut_down_.load() : seats_.is_refusing();
  }
  [[nodiscard]] bool is_terminated() noexcept;
  void hush() noexcept;
  /// Prints the statistics if NUMAFORK_REPORT is on.
  void report_stats() noexcept;

  // The rest are for one that is running.

  [[nodiscard]] seating& seats() noexcept { return seats_; }
  [[nodiscard]] crew& threads() noexcept { return threads_; }
  [[nodiscard]] std::stop_source& stopper() noexcept { return stopper_; }
  [[nodiscard]] std::mutex& errand_lock() noexcept { return errand_lock_; }
  [[nodiscard]] pool_stats stats();
  void shut_down() noexcept;

  /// Passes an exception that has nowhere to go to the pool's handler.
  void report_error(const std::exception_ptr& error) const noexcept;

 private:
  explicit scheduler(const pool_options& options);
  ~scheduler();

  [[nodiscard]] bool is_inherited() const noexcept { return generation_ != process_generation; }
  void restart();
  void stop_workers() noexcept;
  void note_refusals(const std::vector<std::error_code>& refusals);
  void report(const std::string& what, const std::string& table) const;
  void warn_of_lost_cores() const;

  std::atomic<std::uint16_t> generation_{process_generation};
  std::atomic<bool> is_shut_down_{false};
  spin_lock restart_lock_;
  configuration config_;
  seating seats_;
  crew threads_{seats_, config_};
  std::stop_source stopper_;
  std::mutex errand_lock_;
};

/// The scheduler behind the common pool, running. Starts it, or throws, on first use.
[[nodiscard]] scheduler& common_scheduler();

/// The same as it is, or null.
[[nodiscard]] scheduler* started_common_scheduler() noexcept;

/// Throws std::logic_error if the common pool has started, or as configuration's constructor does.
void configure_common_scheduler(const pool_options& options);

void print_error(const char* origin, const std::exception_ptr& error) noexcept;

}  // namespace numafork::detail
