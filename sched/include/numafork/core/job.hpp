// A job is a task that nobody joins. It waits in a lane of a pool's inbox, first in, first out.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <stop_token>

#include <numafork/core/episode.hpp>
#include <numafork/core/fork_path.hpp>
#include <numafork/topology/api.hpp>

namespace numafork::detail {

class lane;

/// Something to do when a job has ended. Each hands back those that it has set off in turn, so
/// that a long chain needs no stack.
class listener {
 public:
  [[nodiscard]] virtual listener* fire() noexcept = 0;
  /// If so, it may be fired early, and only cleans up.
  [[nodiscard]] virtual bool is_spent() const noexcept { return false; }
  listener* next = nullptr;

 protected:
  ~listener() = default;
};

NUMAFORK_API void fire_all(listener* first) noexcept;

struct job_links {
  job_links* older;
  job_links* newer;
};

/// Exactly one of run and abandon is called, and either may free the job.
class job : public job_links, public block_allocated {
 public:
  enum class stage : std::uint8_t { held, queued, taken };

  virtual ~job() = default;
  [[nodiscard]] virtual listener* run() noexcept = 0;
  /// With no cause, it was cancelled.
  [[nodiscard]] virtual listener* abandon(const std::exception_ptr& cause) noexcept = 0;

  std::int64_t path = 0;         ///< For the profile, as a task's is.
  lane* home = nullptr;          ///< Lanes are recycled and never freed, so this outlasts the pool.
  std::uint32_t generation = 0;  ///< The lane's, for as long as it serves that pool.
  fp_mode mode{};
  stage at = stage::taken;  ///< The lane's locks guard it.
};

/// False if it was never queued, or was queued in the parent of a fork.
[[nodiscard]] NUMAFORK_API bool has_pool(const job& work) noexcept;

// If these two throw, the job is still the caller's.

/// Queues a job; a pool with no workers runs it here. Throws rejected_error, or
/// std::invalid_argument if the node has no worker.
NUMAFORK_API void enqueue(seating& pool, job& work, std::optional<int> numa_node);

/// Has the pool of `leader` accept a job, but not run it before deliver. Throws rejected_error.
NUMAFORK_API void hold(job& follower, const job& leader);

/// Queues a held job, unless it was withdrawn.
[[nodiscard]] NUMAFORK_API listener* deliver(job& follower) noexcept;

/// Passes an exception that nobody will read to the handler of the job's pool.
NUMAFORK_API void report_unread(const job& work, const std::exception_ptr& error) noexcept;

/// Tells a job's pool that something waits for the job, so that it frees a seat if all are lent.
class NUMAFORK_API pool_watch {
 public:
  void start(const job& awaited) noexcept;
  /// The pool may be gone by now.
  void stop() noexcept;

 private:
  lane* home_ = nullptr;
  std::uint32_t generation_ = 0;
};

/// Stopped by shutdown_now of the pool that the caller runs in.
[[nodiscard]] NUMAFORK_API std::stop_token pool_stop_token() noexcept;

}  // namespace numafork::detail
