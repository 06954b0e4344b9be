// What the core tells the trace and the profile. While both are off, each event costs one test.
#pragma once

#include <cstdint>
#include <string_view>

#include <numafork/core/episode.hpp>
#include <numafork/core/loop_job.hpp>
#include <numafork/core/primitives.hpp>

namespace numafork::detail {

class observer {
 public:
  /// The thread has become this seat's keeper.
  virtual void keep(seat& place) noexcept = 0;
  virtual void begin(episode& next, std::string_view name, origin from) noexcept = 0;
  virtual void end(episode& last) noexcept = 0;
  /// Runs a loop by `share_out`, in the pool that the thread is in.
  virtual void run_loop(const loop_job& job, void (*share_out)(const loop_job&)) = 0;

  [[nodiscard]] virtual std::int64_t own_path() noexcept = 0;
  virtual void follow_path(std::int64_t path) noexcept = 0;
  /// The thread has waited for all jobs.
  virtual void follow_jobs() noexcept = 0;

 protected:
  ~observer() = default;
};

/// It and follows_forks are set before the first pool starts.
inline constinit observer* the_observer = nullptr;

inline void raise_to(atomic<std::int64_t>& most, std::int64_t value) noexcept {
  for (std::int64_t old = most.load(); old < value && !most.compare_exchange_weak(old, value);) {
  }
}

/// Sets them from the environment, once. Throws std::invalid_argument. observe/ defines it.
void start_observing();

/// An episode for a scope.
class observed {
 public:
  struct subject {
    task* forked = nullptr;
    group_state* group = nullptr;
    const seat* victim = nullptr;
    std::int64_t path = 0;
    std::string_view name{};
  };

  explicit observed(activity what) noexcept : observed{what, subject{}} {}
  [[gnu::always_inline]] observed(activity what, const subject& of) noexcept {
    if (watcher_ == nullptr) [[likely]] {
      return;
    }
    record_ = {};
    record_.what = what;
    record_.forked = of.forked;
    record_.group = of.group;
    record_.victim = of.victim;
    record_.first_path = of.path;
    watcher_->begin(record_, of.name, std::source_location{});
  }
  [[gnu::always_inline]] ~observed() {
    if (watcher_ != nullptr) [[unlikely]] {
      watcher_->end(record_);
    }
  }
  observed(const observed&) = delete;
  observed& operator=(const observed&) = delete;

 private:
  observer* watcher_ = the_observer;
  episode record_;
};

}  // namespace numafork::detail
