#pragma once

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <system_error>
#include <vector>

#include <numafork/core/enter.hpp>
#include <numafork/core/options.hpp>
#include <numafork/core/stats.hpp>

#include "bell.hpp"
#include "configuration.hpp"
#include "seating.hpp"

namespace numafork::detail {

/// A pool's seats, and a thread for each.
class scheduler {
 public:
  explicit scheduler(const pool_options& options);
  ~scheduler();
  scheduler(const scheduler&) = delete;
  scheduler& operator=(const scheduler&) = delete;

  [[nodiscard]] const configuration& config() const noexcept { return config_; }
  [[nodiscard]] seating& seats() noexcept { return seats_; }
  [[nodiscard]] std::mutex& errand_lock() noexcept { return errand_lock_; }
  [[nodiscard]] pool_stats stats();

  /// Prints the statistics if NUMAFORK_REPORT is on.
  void report_stats() noexcept;

 private:
  struct worker {
    scheduler* pool;
    int index;
    std::string name;
    pthread_t thread{};
    std::error_code refusal{};  // Of its binding.
  };

  static void* run_worker(void* argument) noexcept;
  void start_workers();
  void stop_workers() noexcept;
  void note_refusals();
  void report(const std::string& what, const std::string& table) const;
  void warn_of_lost_cores() const;

  configuration config_;
  seating seats_;
  std::vector<worker> workers_;
  std::atomic<std::size_t> ready_{0};
  bell all_ready_;
  std::mutex errand_lock_;
};

}  // namespace numafork::detail
