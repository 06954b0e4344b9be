#pragma once

#include <cstdio>
#include <optional>
#include <string>

#include <numafork/topology/settings.hpp>

#include "thread_log.hpp"

namespace numafork::detail {

/// A timeline in the Trace Event format, which is written in one go.
class trace_file {
 public:
  /// Creates the file, with any rank in its name. Throws std::invalid_argument.
  trace_file(const setting& path, std::optional<int> rank);

  /// Closes it. Errors, and dropped events, are reported on stderr.
  void write(const recording& all);

 private:
  void write_track(const thread_log& log, const std::vector<std::string>& heads);
  [[nodiscard]] std::string ids_of(const thread_log& log) const;
  [[nodiscard]] std::string stamp(std::int64_t time) const;
  void put(const std::string& fields);

  std::string path_;
  std::FILE* file_;
  int rank_;
  std::int64_t origin_;  // The start of the UTC day, in seconds. Unix time has too many digits.
  std::int64_t offset_;  // From the logs' clock to the time since then.
  std::int64_t last_arrow_;
  const char* separator_ = "\n";
};

}  // namespace numafork::detail
