#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>

#include "../core/events.hpp"
#include "thread_log.hpp"

namespace numafork::detail {

/// Turns the core's events into each thread's log. What finds no memory goes unrecorded.
class recorder final : public observer {
 public:
  recorder(bool traces, bool profiles);

  [[nodiscard]] recording so_far();

  void keep(seat& place) noexcept override;
  void begin(episode& next, std::string_view name, origin from) noexcept override;
  void end(episode& last) noexcept override;
  void run_loop(const loop_job& job, void (*share_out)(const loop_job&)) override;
  [[nodiscard]] std::int64_t own_path() noexcept override;
  void follow_path(std::int64_t path) noexcept override;
  void follow_jobs() noexcept override { follow_path(jobs_ended_); }

 private:
  struct watched_loop;
  static constexpr int most_blocks = 8192;  // 64 MiB, for 2^21 events.

  [[nodiscard]] thread_log* own_log(const seat* kept = nullptr) noexcept;
  [[nodiscard]] const label* label_for(thread_log& log, activity what, std::string_view name,
                                       origin from) noexcept;
  [[nodiscard]] trace_event* add_event(thread_log& log, const episode& next) noexcept;
  static void open(thread_log& log, episode& next) noexcept;
  void run_chunk(const watched_loop& loop, std::uint64_t first, std::uint64_t last);
  void settle_path(thread_log& log, const episode& last) noexcept;
  void count_call(thread_log& log, const episode& last) noexcept;
  [[nodiscard]] std::int64_t total(gauge thread_log::* figure,
                                   const thread_log& own) const noexcept;

  bool traces_;
  bool profiles_;
  pthread_key_t at_thread_exit_{};
  label_table labels_;
  spin_lock logs_lock_;
  std::atomic<thread_log*> newest_log_{nullptr};
  std::atomic<int> blocks_{0};
  alignas(cache_line) std::atomic<std::int64_t> jobs_ended_{0};  // The longest of their paths.
};

}  // namespace numafork::detail
