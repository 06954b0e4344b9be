// One rank's share of a call, as the balancer sees it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>

#include <numafork/mpi/codec.hpp>
#include <numafork/pool/pool.hpp>

#include "channel.hpp"

namespace numafork::mpi::detail {

/// Runs tasks on the pool, in jobs called *runners*. The public members are for the thread that
/// does MPI, and those that are not noexcept may throw what the user's code does.
class workload {
 public:
  struct status {
    bool is_hungry;   ///< It has an idle worker, and nothing for it.
    bool is_settled;  ///< It has nothing to do unless it steals, and awaits no results.
  };

  explicit workload(pool& workers) noexcept : pool_{workers} {}
  virtual ~workload() = default;
  workload(const workload&) = delete;
  workload& operator=(const workload&) = delete;

  virtual void start() = 0;
  /// Also hands back the results of stolen work that has ended.
  [[nodiscard]] virtual status look(channel& link) = 0;
  /// Writes about half of the waiting tasks for a thief. Returns false if there are none.
  [[nodiscard]] virtual bool give(writer& out) = 0;
  virtual void take(message work) = 0;
  virtual void take_results(reader& /*in*/) {}
  [[nodiscard]] virtual std::uint64_t tasks_run() noexcept = 0;
  /// Its part of all ranks' count, which is exact once all are settled.
  [[nodiscard]] virtual std::uint64_t tasks_done() noexcept { return tasks_run(); }
  /// Whether only counting the messages that carry work can show that none is left.
  [[nodiscard]] virtual bool may_grow() const noexcept = 0;

  /// Skips the tasks that have not started.
  virtual void stop() noexcept { is_stopped_ = true; }
  /// Keeps the first error. Any thread may call.
  void fail(std::exception_ptr cause) noexcept;
  [[nodiscard]] std::exception_ptr error() noexcept;

  /// A failure in the user's code must not take this rank out of the protocol.
  void attempt(const auto& step) noexcept {
    try {
      step();
    } catch (...) {
      fail(std::current_exception());
    }
  }

  [[nodiscard]] virtual bool is_busy() noexcept;
  /// Waits only while it is busy. Returns early, with true, if a runner has had news since the last
  /// call.
  virtual bool pause(seconds longest) noexcept;

 protected:
  [[nodiscard]] pool& workers() const noexcept { return pool_; }
  [[nodiscard]] const std::atomic<bool>& is_stopped() const noexcept { return is_stopped_; }
  void launch(std::function<void()> runner);
  void announce() noexcept;

 private:
  pool& pool_;
  std::mutex lock_;
  std::condition_variable changed_;
  bool has_news_ = false;
  std::exception_ptr error_;
  int runners_ = 0;
  std::atomic<bool> is_stopped_{false};
};

}  // namespace numafork::mpi::detail
