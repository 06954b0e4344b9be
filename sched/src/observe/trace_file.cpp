#include "trace_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <set>

#include <nlohmann/json.hpp>

namespace numafork::detail {
namespace {

constexpr std::int64_t seconds_in_a_day = 86400;
constexpr int most_nodes = 1024;  // Linux's limit.

std::string as_json(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string microseconds(std::int64_t time) {
  return std::to_string(time / 1000) + '.' + std::to_string(1000 + (time % 1000)).substr(1);
}

std::string with_number(std::filesystem::path path, int number) {
  return path.replace_extension(std::to_string(number) + path.extension().string());
}

/// Null on failure. The error is EWOULDBLOCK if another process is tracing into the file.
std::FILE* claim(const std::string& path) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return nullptr;
  // Some file systems have no locks, and a device cannot be cut.
  const bool is_ours = flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
  if (is_ours && (ftruncate(file, 0) == 0 || errno == EINVAL)) return fdopen(file, "w");
  const int error = errno;
  close(file);
  errno = error;
  return nullptr;
}

int node_of(const thread_log& log) { return std::max(log.numa_node.load(), 0); }

/// The fields that all events with this label share.
std::string head_of(const label& each, const std::string& line) {
  constexpr std::array kinds{"call", "steal", "task",    "task",   "job",  "graph task",
                             "loop", "chunk", "cluster", "region", "wait", "sleep"};
  const std::string kind = kinds.at(static_cast<std::size_t>(each.what));
  std::string name = each.name;
  if (name.empty()) name = each.what == activity::steal ? "stolen task" : kind;
  if (each.name.empty() && !line.empty()) name.append(" ").append(line);
  std::string head = R"("ph":"X","name":)" + as_json(name) + R"(,"cat":)" + as_json(kind) + ',';
  if (!line.empty()) head.append(R"("args":)").append(as_json({{"source", line}})).append(",");
  return head;
}

}  // namespace

trace_file::trace_file(const setting& path, std::optional<int> rank)
    : path_{path.text()},
      rank_{rank.value_or(0)},
      origin_{read_clock(CLOCK_REALTIME) / std::nano::den / seconds_in_a_day * seconds_in_a_day},
      offset_{read_clock(CLOCK_REALTIME) - read_clock() - (origin_ * std::nano::den)},
      last_arrow_{std::int64_t{rank_} << 24U} {
  if (std::error_code ignored;
      path_.ends_with('/') || std::filesystem::is_directory(path_, ignored)) {
    path.reject("a file, not a folder");
  }
  if (rank) path_ = with_number(path_, *rank);
  file_ = claim(path_);
  // A program that ours has started, say, which inherited the variable.
  if (file_ == nullptr && errno == EWOULDBLOCK) file_ = claim(path_ = with_number(path_, getpid()));
  if (file_ == nullptr) {
    path.reject("a file that can be written; " + path_ + ": " + std::strerror(errno));
  }
}

std::string trace_file::ids_of(const thread_log& log) const {
  return R"("pid":)" + std::to_string((std::int64_t{rank_} * most_nodes) + node_of(log) + 1) +
         R"(,"tid":)" + std::to_string(log.number + 1);
}

std::string trace_file::stamp(std::int64_t time) const {
  return R"(,"ts":)" + microseconds(time + offset_);
}

void trace_file::put(const std::string& fields) {
  std::fprintf(file_, "%s{%s}", std::exchange(separator_, ",\n"), fields.c_str());
}

void trace_file::write(const recording& all) {
  std::int64_t dropped = 0;
  for (const thread_log* log = all.newest_log; log != nullptr; log = log->older) {
    dropped += log->dropped.get();
  }
  const nlohmann::json about{{"origin", origin_}, {"rank", rank_}, {"dropped_events", dropped}};
  std::fprintf(file_, R"({"otherData":%s,"traceEvents":[)", as_json(about).c_str());

  std::vector<std::string> heads;
  heads.reserve(all.labels.size());
  for (const label* each : all.labels)
    heads.push_back(head_of(*each, all.source_lines[each->number]));
  std::set<int> nodes;
  for (const thread_log* log = all.newest_log; log != nullptr; log = log->older) {
    const auto name = [&](const std::string& what, const std::string& text) {
      put(R"("ph":"M","name":")" + what + R"(_name",)" + ids_of(*log) + R"(,"args":)" +
          as_json({{"name", text}}));
    };
    if (nodes.insert(node_of(*log)).second) {
      name("process",
           "rank " + std::to_string(rank_) + ", NUMA node " + std::to_string(node_of(*log)));
    }
    name("thread", log->name);
    write_track(*log, heads);
  }
  std::fputs("\n]}\n", file_);

  const bool has_failed = std::ferror(file_) != 0;
  if (std::fclose(file_) != 0 || has_failed) {
    std::fprintf(stderr, "numafork: cannot write %s: %s\n", path_.c_str(), std::strerror(errno));
  } else if (dropped != 0) {
    std::fprintf(stderr, "numafork: %s is full, and lacks the last %s events\n", path_.c_str(),
                 std::to_string(dropped).c_str());
  }
}

void trace_file::write_track(const thread_log& log, const std::vector<std::string>& heads) {
  const std::string ids = ids_of(log);
  const std::int64_t closing_time = read_clock();
  for (const event_block* block = log.first_block; block != nullptr; block = block->next) {
    for (const trace_event& event : std::span{block->events}.first(block->used)) {
      // Other threads may still be recording.
      if (event.start > closing_time || event.name->number >= heads.size()) return;
      const std::int64_t end =
          event.end.get() != 0 ? std::min(event.end.get(), closing_time) : closing_time;
      const std::string when = stamp(event.start);
      std::string slice = heads[event.name->number] + ids;
      put(slice.append(when).append(R"(,"dur":)").append(microseconds(end - event.start)));
      if (event.victim == nullptr) continue;
      // An arrow must start on a slice.
      const std::string source = ids_of(*event.victim) + stamp(event.start - 2);
      const std::string arrow =
          R"("name":"steal","cat":"steal","id":)" + std::to_string(++last_arrow_) + ',';
      put(R"("ph":"X","name":"robbed","cat":"steal","dur":0.001,)" + source);
      put(std::string{R"("ph":"s",)"}.append(arrow).append(source));
      put(std::string{R"("ph":"f","bp":"e",)"}.append(arrow).append(ids).append(when));
    }
  }
}

}  // namespace numafork::detail
