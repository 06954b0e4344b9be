// What the trace and the profile are made of.
#pragma once

#include <cstdint>
#include <source_location>
#include <string_view>

#include <numafork/topology/api.hpp>

namespace numafork::detail {

struct foreign_site;
struct group_state;
struct label;
struct seat;
struct task;
struct thread_log;
struct trace_event;

/// Where a call is written. As a default argument, it is the caller's line.
struct origin {
  constexpr origin(std::source_location at = std::source_location::current()) noexcept : line{at} {}
  explicit constexpr origin(foreign_site& site) noexcept : foreign{&site} {}

  std::source_location line;
  foreign_site* foreign = nullptr;  ///< For a call from C or Fortran.
};

enum class activity : std::uint8_t {
  call,        ///< A caller is in a pool.
  steal,       ///< A thief runs what it took from `victim`.
  task,        ///< The task `forked` runs. It may be one of `group`'s.
  own_task,    ///< The same, by its joiner.
  job,         ///< A submitted task runs.
  graph_task,  ///< One of a graph's runs.
  loop,        ///< A loop's caller shares it out.
  chunk,       ///< Some of its iterations run.
  portion,     ///< Some of a cluster's tasks run.
  region,      ///< The user has named it.
  wait,        ///< Nothing runs until something ends: `forked`, if given.
  sleep,       ///< A worker sleeps.
};

/// A stretch of one thread's time. A thread's episodes nest.
struct episode {
  activity what;
  task* forked;
  group_state* group;
  const seat* victim;
  std::int64_t first_path;   ///< Of a task or job.
  std::uint64_t iterations;  ///< Of a chunk or portion.

  // The observer's notes.
  const label* name;
  thread_log* log;
  trace_event* event;
  std::int64_t start;
  std::int64_t outer_path;
  std::int64_t work_before;
  std::int64_t away_before;
  bool was_running;
  bool was_away;
};

/// Whether the profile is on. Every fork is then public, and runs in an episode.
NUMAFORK_API extern constinit bool follows_forks;

// For the profile. A *path* is the longest chain of work that leads to some point, in nanoseconds.

[[nodiscard]] NUMAFORK_API std::int64_t own_path() noexcept;
/// What the thread does from now on comes after that path.
NUMAFORK_API void follow_path(std::int64_t path) noexcept;

/// An episode for a scope. Throws as a pool's constructor does for NUMAFORK_TRACE and
/// NUMAFORK_PROFILE.
class NUMAFORK_API named_episode {
 public:
  named_episode(activity what, std::string_view name, origin from, std::uint64_t iterations = 1);
  ~named_episode() {
    if (record_.log != nullptr) end();
  }
  named_episode(const named_episode&) = delete;
  named_episode& operator=(const named_episode&) = delete;

 private:
  void end() noexcept;

  episode record_;
};

}  // namespace numafork::detail
