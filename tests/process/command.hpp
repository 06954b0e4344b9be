#pragma once

#include <sys/wait.h>

#include <sstream>

#include <nlohmann/json.hpp>

#include "support.hpp"

namespace test {

struct command_result {
  int status;
  std::string out;
  std::string err;

  /// The lines of output that are JSON objects.
  [[nodiscard]] std::vector<nlohmann::json> objects() const {
    std::vector<nlohmann::json> found;
    std::istringstream lines{out};
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with('{')) found.push_back(nlohmann::json::parse(line));
    }
    return found;
  }
};

/// Runs a shell command, with the programs under test on its PATH.
inline command_result run(const std::string& command) {
  const scratch_folder folder;
  const variable out{"OUT", folder.path().c_str()};
  const variable programs{"PROGRAMS", NUMAFORK_PROGRAM_PATH};
  const std::string script = R"(PATH="$PROGRAMS:$PATH"; exec >"$OUT/1" 2>"$OUT/2" </dev/null; )";
  const int status = std::system((script + command).c_str());
  const auto read = [&](const char* name) {
    return (std::ostringstream{} << std::ifstream{folder.path() + name}.rdbuf()).str();
  };
  return {WEXITSTATUS(status), read("/1"), read("/2")};
}

/// What `probe masks` printed in each process, once each worker is seen to be where it was planned.
inline std::vector<nlohmann::json> placements(const command_result& result) {
  EXPECT_EQ(result.status, 0) << result.err;
  auto processes = result.objects();
  for (const auto& process : processes) {
    EXPECT_EQ(process["real"], process["planned"]);
    EXPECT_EQ(process["fib"], 6765);
  }
  return processes;
}

}  // namespace test
