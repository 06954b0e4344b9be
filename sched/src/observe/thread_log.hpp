// What one thread has recorded. Other threads may read it while that goes on. Times are
// nanoseconds.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <string>
#include <vector>

#include "labels.hpp"

namespace numafork::detail {

[[nodiscard]] inline std::int64_t read_clock(clockid_t clock = CLOCK_BOOTTIME) noexcept {
  timespec time{};
  clock_gettime(clock, &time);
  return (time.tv_sec * std::nano::den) + time.tv_nsec;
}

/// A figure that one thread changes, and any may read. It orders nothing.
class gauge {
 public:
  [[nodiscard]] std::int64_t get() const noexcept { return value_.load(std::memory_order_relaxed); }
  void set(std::int64_t value) noexcept { value_.store(value, std::memory_order_relaxed); }
  void add(std::int64_t more) noexcept { set(get() + more); }

 private:
  std::atomic<std::int64_t> value_{0};
};

struct trace_event {
  const label* name;
  const thread_log* victim;
  std::int64_t start;
  gauge end;  ///< 0 while it goes on.
};

struct event_block {
  std::array<trace_event, 256> events{};
  std::atomic<std::size_t> used{0};
  std::atomic<event_block*> next{nullptr};
};

/// One label's totals.
struct tally {
  std::int64_t calls = 0;
  std::int64_t calls_in_tasks = 0;
  std::int64_t time = 0;
  std::int64_t capacity = 0;  ///< Each call's time, times its pool's workers.
  std::int64_t busy = 0;
  std::int64_t away = 0;
};

/// Logs are never freed. A thread takes over that of an ended one with the same name.
struct alignas(cache_line) thread_log {
  std::string name;
  int number = 0;
  thread_log* older = nullptr;
  bool is_worker = false;
  bool is_main = false;
  std::atomic<bool> is_taken{true};
  std::atomic<int> numa_node{-1};

  gauge work;
  gauge away;     ///< The part of it that was at home on another node.
  gauge serial;   ///< The part of it that the main thread did between calls.
  gauge longest;  ///< Of the paths that have ended here.
  gauge dropped;  ///< Events.
  std::atomic<event_block*> first_block{nullptr};
  mutable spin_lock tallies_lock;
  std::vector<tally> tallies;  ///< By the labels' numbers.

  // Only its thread touches the rest.
  label_table::cache known;
  event_block* last_block = nullptr;
  trace_event* last_chunk = nullptr;  ///< If that is its latest event.
  std::int64_t last_loop = 0;         ///< When that chunk's loop began.
  std::int64_t since = 0;
  std::int64_t path = 0;
  int calls = 0;  ///< Open episodes, but for regions.
  int tasks = 0;  ///< Those of them that are part of something parallel.
  int workers = 1;
  bool is_running = false;
  bool is_away = false;
};

/// All that has been recorded, for the reports.
struct recording {
  const thread_log* newest_log;
  std::vector<const label*> labels;
  std::vector<std::string> source_lines;
};

}  // namespace numafork::detail
