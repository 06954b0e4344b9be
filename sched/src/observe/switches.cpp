// Starts recording if the environment asks for it, and reports as the process ends.
#include <pthread.h>

#include <cstdio>
#include <exception>
#include <optional>

#include <numafork/topology/allowance.hpp>
#include <numafork/topology/settings.hpp>

#include "profile.hpp"
#include "recorder.hpp"
#include "trace_file.hpp"

namespace numafork::detail {
namespace {

struct reports {
  std::optional<int> rank;
  std::optional<trace_file> trace;
  recorder logs;
};

constinit reports* wanted_reports = nullptr;  // Never destroyed, since workers may go on recording.

std::optional<setting> trace_path() {
  constexpr const char* variable = "NUMAFORK_TRACE";
  auto given = setting::from_environment(variable);
  const std::optional<bool> is_on = given ? given->try_boolean() : false;
  if (!is_on) return given;
  return *is_on ? std::optional{setting{variable, "numafork.json"}} : std::nullopt;
}

void read_switches() {
  const sanitizer::unseen hidden;
  const auto profile = setting::from_environment("NUMAFORK_PROFILE");
  const bool profiles = profile && profile->boolean();
  const std::optional<setting> path = trace_path();
  if (!profiles && !path) return;
  const std::optional<int> rank = this_launch().rank;
  wanted_reports = new reports{rank,
                               path ? std::optional{trace_file{*path, rank}} : std::nullopt,
                               {path.has_value(), profiles}};
  // The child of a fork would report the parent's run again, into the parent's file.
  pthread_atfork(nullptr, nullptr, [] { the_observer = nullptr, follows_forks = false; });
  follows_forks = profiles;
  the_observer = &wanted_reports->logs;
}

/// After the program's static destructors, which may run loops.
[[gnu::destructor]] void report_at_exit() noexcept try {
  if (the_observer == nullptr) return;
  const sanitizer::unseen hidden;
  const recording all = wanted_reports->logs.so_far();
  if (wanted_reports->trace) wanted_reports->trace->write(all);
  // In one write, so that ranks do not interleave.
  if (follows_forks) std::fputs(profile_of(all, wanted_reports->rank).c_str(), stderr);
} catch (const std::exception& error) {
  std::fprintf(stderr, "numafork: cannot report the trace or profile: %s\n", error.what());
}

}  // namespace

void start_observing() { [[maybe_unused]] static const bool is_read = (read_switches(), true); }

}  // namespace numafork::detail
