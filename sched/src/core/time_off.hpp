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
  /// it late. `other` is a pinned pool that must also keep going, or null. This unpins it. Throws
  /// std::system_error if every seat would be waiting, and no thread can be made.
  explicit wait_for_pool(nanoseconds deadline, seating* other = nullptr);
  ~wait_for_pool() { end(); }
  wait_for_pool(const wait_for_pool&) = delete;
  wait_for_pool& operator=(const wait_for_pool&) = delete;

 private:
  void end() noexcept;

  time_off away_;
  absence not_blocking_;
  observed waiting_{activity::wait};
  seating* other_;
};

}  // namespace numafork::detail
