// Joins the ranks' traces into one.
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

namespace {

using nlohmann::json;

constexpr const char* usage = R"(Usage: numafork-merge TRACE... > ALL.json
Joins the files that NUMAFORK_TRACE wrote for the ranks of one job.
)";

struct trace {
  std::string path;
  std::int64_t origin;
  std::int64_t dropped;
};

/// Passes on each event as it is read, so that memory does not grow. Returns the rest of the file.
json read_trace(const std::string& path, const std::function<void(json&)>& use) {
  std::ifstream file{path};
  if (!file) throw std::runtime_error{std::strerror(errno)};
  return json::parse(file, [&](int depth, json::parse_event_t step, json& value) {
    if (depth != 2 || step != json::parse_event_t::object_end) return true;
    use(value);
    return false;
  });
}

/// All are checked before anything is written.
std::map<int, trace> check(const std::vector<std::string>& paths) {
  std::map<int, trace> by_rank;
  for (const std::string& path : paths) {
    try {
      const auto has_time = [](json& event) { static_cast<void>(event.value("ts", 0.0)); };
      const json about = read_trace(path, has_time).at("otherData");
      const auto [other, is_new] = by_rank.emplace(
          about.at("rank"), trace{path, about.at("origin"), about.at("dropped_events")});
      if (!is_new) throw std::runtime_error{"it is of the same rank as " + other->second.path};
    } catch (const json::exception& error) {
      throw std::runtime_error{path + ": it is not one rank's whole trace: " + error.what()};
    } catch (const std::exception& error) {
      throw std::runtime_error{path + ": " + error.what()};
    }
  }
  return by_rank;
}

void merge(const std::map<int, trace>& traces) {
  std::int64_t origin = INT64_MAX;
  std::int64_t dropped = 0;
  for (const auto& [rank, each] : traces) {
    origin = std::min(origin, each.origin);
    dropped += each.dropped;
  }
  std::cout << R"({"otherData":)" << json{{"origin", origin}, {"dropped_events", dropped}}
            << R"(,"traceEvents":[)";
  const char* separator = "\n";
  for (const auto& [rank, each] : traces) {
    // Ranks may have started on either side of midnight.
    const double shift = 1e6 * (static_cast<double>(each.origin) - static_cast<double>(origin));
    read_trace(each.path, [&](json& event) {
      if (event.contains("ts")) event["ts"] = event["ts"].get<double>() + shift;
      std::cout << std::exchange(separator, ",\n") << event;
    });
  }
  if (!(std::cout << "\n]}" << '\n' << std::flush)) throw std::runtime_error{"cannot write"};
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> paths{argv + 1, argv + argc};
  if (paths.empty() || paths[0] == "--help" || paths[0] == "-h") {
    (paths.empty() ? std::cerr : std::cout) << usage;
    return paths.empty() ? 2 : 0;
  }
  std::ios::sync_with_stdio(false);
  merge(check(paths));
} catch (const std::exception& error) {
  std::cerr << "numafork-merge: " << error.what() << '\n';
  return 2;
}
