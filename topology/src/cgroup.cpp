#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include <numafork/topology/allowance.hpp>

#include "quiet_floating_point.hpp"
#include "text.hpp"

namespace numafork {
namespace {

using detail::split;

std::vector<std::string> lines_of(const std::string& path) {
  std::vector<std::string> lines;
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

bool names_cpu_controller(const std::string& list) {
  return std::ranges::count(split(list, ','), "cpu") != 0;
}

/// mountinfo writes a space as \040.
std::string unescaped(std::string path) {
  for (auto at = path.find('\\'); at != std::string::npos; at = path.find('\\', at + 1)) {
    const long code = std::strtol(path.substr(at + 1, 3).c_str(), nullptr, 8);
    path.replace(at, 4, 1, static_cast<char>(code));
  }
  return path;
}

/// The process's path in the v2 hierarchy, or in the v1 hierarchy that has the cpu controller.
std::optional<std::string> own_cgroup(const std::string& root, bool v2) {
  for (const std::string& line : lines_of(root + "/proc/self/cgroup")) {
    const auto fields = split(line, ':');
    if (fields.size() >= 3 && (v2 ? fields[1].empty() : names_cpu_controller(fields[1]))) {
      return line.substr(fields[0].size() + fields[1].size() + 2);
    }
  }
  return std::nullopt;
}

std::optional<double> quota_in(const std::string& directory, bool v2) {
  long long quota = 0;  // "max" reads as 0, and v1 writes -1 for the same.
  long long period = 0;
  if (v2) {
    std::ifstream{directory + "/cpu.max"} >> quota >> period;
  } else {
    std::ifstream{directory + "/cpu.cfs_quota_us"} >> quota;
    std::ifstream{directory + "/cpu.cfs_period_us"} >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<double>(quota) / static_cast<double>(period);
}

}  // namespace

std::optional<double> cgroup_quota(const std::string& root) {
  const detail::quiet_floating_point quiet;
  std::optional<double> tightest;
  for (const std::string& line : lines_of(root + "/proc/self/mountinfo")) {
    // Fields 4 and 5 are the mount's root and its mount point; type and options follow the dash.
    const auto fields = split(line, ' ');
    const auto dash = std::ranges::find(fields, "-");
    if (dash - fields.begin() < 5 || fields.end() - dash < 4) continue;
    const bool v2 = dash[1] == "cgroup2";
    if (!v2 && (dash[1] != "cgroup" || !names_cpu_controller(dash[3]))) continue;

    const auto cgroup = own_cgroup(root, v2);
    const std::string mounted = fields[3] == "/" ? "" : unescaped(fields[3]);
    if (!cgroup || !(*cgroup + '/').starts_with(mounted + '/')) continue;

    std::string directory = root + unescaped(fields[4]);
    for (const std::string& step : split(cgroup->substr(mounted.size()) + '/', '/')) {
      directory.append("/").append(step);
      const auto quota = quota_in(directory, v2);
      if (quota && (!tightest || *quota < *tightest)) tightest = quota;
    }
  }
  return tightest;
}

}  // namespace numafork
