// A task that leaves its seat to block. README.md gives the protocol.
#pragma once

#include <numafork/core/fork_path.hpp>

#include "frame.hpp"
#include "seating.hpp"

namespace numafork::detail {

/// Gives up the thread's seat, if it has one, and takes the same one back at the end. Meanwhile
/// the thread is outside the pool, but what it forks goes there.
class time_off {
 public:
  explicit time_off(bool keeps_seat = false) noexcept;
  ~time_off();
  time_off(const time_off&) = delete;
  time_off& operator=(const time_off&) = delete;

 private:
  context saved_ = this_thread().current;
};

/// Time off for a wait that only other tasks can end, so it may take threads beyond the cap.
class wait_for_pool {
 public:
  /// A wait with a deadline keeps its seat unless all are waiting, since long work there would make
  /// it late. The pool of any `awaited` job is kept going too.
  explicit wait_for_pool(nanoseconds deadline, const job* awaited = nullptr);
  ~wait_for_pool();
  wait_for_pool(const wait_for_pool&) = delete;
  wait_for_pool& operator=(const wait_for_pool&) = delete;

  /// Only a task's is set: it may hold the thread that is needed.
  [[nodiscard]] thread_alarm alarm() const noexcept { return alarm_; }
  /// Throws std::system_error if that has gone off, since the wait may never end.
  void throw_if_stuck() const;

 private:
  thread_alarm alarm_;  // First, since leaving the seat may set it off.
  time_off away_;
  absence not_blocking_;
  observed waiting_{activity::wait};
  pool_watch other_;
};

}  // namespace numafork::detail
