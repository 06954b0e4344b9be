#pragma once

#include <pthread.h>

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <optional>
#include <system_error>
#include <vector>

#include "configuration.hpp"
#include "seating.hpp"

namespace numafork::detail {

/// A pool's threads. Each seat has a keeper. One that blocks is replaced, and becomes a spare when
/// its task has ended. Spares retire when they are not needed.
class crew {
 public:
  crew(seating& seats, const configuration& config) noexcept : seats_{seats}, config_{config} {}

  /// Gives each seat a keeper, and returns the errors of those that could not be bound. Throws
  /// std::system_error, or what a start hook throws.
  std::vector<std::error_code> start();

  /// Sends a thread to be the seat's keeper. Returns false at the cap, or if none can be made.
  [[nodiscard]] bool appoint(seat& place, bool beyond_cap) noexcept;

  /// Threads beyond one for each seat.
  [[nodiscard]] std::size_t spares() noexcept;

  /// For a pool that has stopped: whether all its threads have run their stop hooks in time.
  bool wait_until_gone(nanoseconds deadline) noexcept;
  void join() noexcept;

 private:
  struct spare {
    seat* last_post;
    seat* post = nullptr;
    std::condition_variable called{};
  };

  static void* run_thread(void* first_post) noexcept;
  [[nodiscard]] int create_thread(seat& post);
  [[nodiscard]] std::error_code settle(const seat& post) const noexcept;
  bool report_for_duty(const seat& post) noexcept;
  [[nodiscard]] seat* next_post(seat& last) noexcept;
  void retire() noexcept;

  seating& seats_;
  const configuration& config_;

  std::mutex lock_;
  std::condition_variable changed_;
  std::size_t threads_ = 0;
  std::size_t on_duty_ = 0;  // Neither idle nor retiring.
  std::vector<spare*> idle_;
  std::optional<pthread_t> last_gone_;  // Each thread that ends joins the one before.

  std::size_t starting_ = 0;  // Threads that start() waits for, and what they tell it.
  std::vector<std::error_code> refusals_;
  std::exception_ptr start_error_;
};

}  // namespace numafork::detail
