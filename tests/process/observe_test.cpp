#include <map>
#include <set>

#include "command.hpp"

namespace {

using nlohmann::json;

std::string profile(const std::string& program, int workers = 2) {
  const auto result =
      test::run("NUMAFORK_PROFILE=' On ' NUMAFORK_WORKERS=" + std::to_string(workers) +
                " observed " + program);
  EXPECT_EQ(result.status, 0) << result.err;
  return result.err;
}

/// "observed.cpp:LINE" for the line that ends in this comment.
std::string line_of(const std::string& comment) {
  const std::string found =
      test::run(R"(grep -n "// )" + comment + R"($" "${PROGRAMS##*:}/observed.cpp")").out;
  return "observed.cpp:" + found.substr(0, found.find(':'));
}

TEST(Profile, GivesTheWorkAndSpanOfKnownProgramsOnAnyWorkers) {
  const std::map<std::string, std::string> known{
      {"tree",
       "work 703.000 ms, span 16.000 ms .*parallelism 43.9\n"
       "speed-up at most 16.0 on 16 cores, 43.9 on 64, 43.9 on 256\n"},
      {"phases", "work 1050.000 ms, span 100.000 ms"},
      {"handles", "work 48.000 ms, span 32.000 ms"},
      {"futures", "work 77.000 ms, span 17.000 ms"},
      {"diamond", "work 14.000 ms, span 10.000 ms"},
      {"steps", "work 604.000 ms, span 7.000 ms .4.000 ms of it between calls"}};
  for (const auto& [program, figures] : known) {
    for (const int workers : {1, 2, 7}) {
      EXPECT_THAT(profile(program, workers), testing::ContainsRegex(figures)) << workers;
    }
  }
}

TEST(Profile, GivesEachLoopAndRegionItsLineCallsTimeAndImbalance) {
  const std::string table = profile("uneven");
  EXPECT_THAT(table,
              testing::ContainsRegex(line_of("uneven's loop") + " +loop +1 +30.000 +33% +0%"));
  EXPECT_THAT(table, testing::ContainsRegex(line_of("uneven's region") +
                                            " +\"a \"name\" [^\n]* 1 +30.000 +33%"));
  EXPECT_THAT(profile("steps", 1),
              testing::ContainsRegex(line_of("steps' loop") + " +loop +3 +600.000 +0%"));
}

TEST(Profile, GivesTheShareThatRanAwayFromItsNode) {
  EXPECT_THAT(profile("away"),
              testing::ContainsRegex(line_of("away's loop") + " +loop +1 +10.000 +50% +50%"));
}

/// Runs a command in an empty folder, and reads its output as a trace.
json traced(const std::string& command) {
  const auto result =
      test::run("cd \"$OUT\"; export REAL_CLOCK=1 NUMAFORK_TRACE=run.json; " + command);
  EXPECT_EQ(result.status, 0) << result.err;
  return json::parse(result.out);
}

std::set<std::string> track_names(const json& trace, const std::string& kind) {
  std::set<std::string> names;
  for (const json& event : trace["traceEvents"]) {
    if (event["name"] == kind + "_name") names.insert(event["args"]["name"].get<std::string>());
  }
  return names;
}

TEST(Trace, HasEveryKindOfSliceNestedOnNamedTracksWithArrowsBetween) {
  const json trace = traced("observed everything >&2; cat run.json");
  EXPECT_EQ(trace["otherData"]["dropped_events"], 0);
  EXPECT_THAT(track_names(trace, "process"),
              testing::ElementsAre("rank 0, NUMA node 0", "rank 0, NUMA node 1"));
  EXPECT_THAT(track_names(trace, "thread"), testing::ElementsAre("main", "pool-0", "pool-1"));

  const auto nanoseconds = [](const json& time) { return std::llround(1000 * time.get<double>()); };
  std::set<std::string> names;
  std::map<int, std::vector<long long>> open_ends;
  std::map<long, std::vector<json>> arrows;
  for (const json& event : trace["traceEvents"]) {
    if (event.contains("id")) arrows[event["id"]].push_back(event);
    if (event["ph"] != "X" || event["name"] == "robbed") continue;
    names.insert(event["name"].get<std::string>());
    auto& ends = open_ends[event["tid"]];
    const long long start = nanoseconds(event["ts"]);
    while (!ends.empty() && ends.back() <= start) ends.pop_back();
    ends.push_back(start + nanoseconds(event["dur"]));
    ASSERT_TRUE(std::ranges::is_sorted(ends, std::greater{})) << event;
  }
  EXPECT_THAT(names,
              testing::IsSupersetOf<std::string>(
                  {"call", "stolen task", "top", "graph task", "job", "sleep", "a \"name\"\n\ufffd",
                   "loop " + line_of("steps' loop"), "chunk " + line_of("steps' loop")}));
  EXPECT_FALSE(arrows.empty());
  for (const auto& [id, ends] : arrows) {
    ASSERT_EQ(ends.size(), 2);
    EXPECT_NE(ends[0]["tid"], ends[1]["tid"]);
    EXPECT_LT(ends[0]["ts"], ends[1]["ts"]);
  }
}

TEST(Trace, EachRankHasAFileAndTheyMergeOnOneClock) {
  const std::string as_rank =
      "OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=1 OMPI_COMM_WORLD_RANK=";
  const json trace = traced(as_rank + "0 observed diamond >&2; " + as_rank +
                            "7 observed diamond >&2; " + "numafork-merge run.7.json run.0.json");
  EXPECT_THAT(
      track_names(trace, "process"),
      testing::IsSupersetOf({testing::StartsWith("rank 0,"), testing::StartsWith("rank 7,")}));
  std::vector<double> starts;
  for (const json& event : trace["traceEvents"]) {
    if (event["name"] == "top" || event["name"] == "bottom") starts.push_back(event["ts"]);
  }
  ASSERT_EQ(starts.size(), 4);
  EXPECT_LT(std::max(starts[0], starts[1]), std::min(starts[2], starts[3]));
}

TEST(Trace, MergingNamesABadFileAndWritesNothing) {
  for (const std::string files : {"missing.json", "cut.json", "run.json run.json"}) {
    const auto result = test::run(
        "cd \"$OUT\"; NUMAFORK_TRACE=run.json observed diamond >/dev/null; "
        "head -c 200 run.json >cut.json; numafork-merge " +
        files);
    EXPECT_EQ(result.status, 2);
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, testing::HasSubstr(files.substr(0, files.find(' ')) + ": "));
  }
}

TEST(Trace, CountsTheEventsThatDoNotFit) {
  EXPECT_THAT(
      test::run("NUMAFORK_TRACE=/dev/null observed flood").err,
      testing::HasSubstr("lacks the last " + std::to_string(2'200'000 - (1 << 21)) + " events"));
}

TEST(Trace, ABadSettingIsAnErrorBeforeAnythingRuns) {
  for (const std::string setting : {"TRACE=/missing/run.json", "TRACE=/", "PROFILE=maybe"}) {
    const auto result = test::run("NUMAFORK_" + setting + " observed steps");
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, testing::HasSubstr(setting.substr(0, setting.find('=')) + " is \""));
  }
}

TEST(Info, DrawsEachRanksWorkersAndKeepsNamesAsText) {
  const auto result = test::run(
      "cd \"$OUT\"; lstopo-no-graphics -i 'pack:2 core:2 pu:2' '<a&b>.xml'; "
      "numafork-info --svg --ranks 2 --free-cores 1 --topology '<a&b>.xml' | xmllint -");
  EXPECT_EQ(result.status, 0) << result.err;
  for (const char* part : {"CPU 0-1; rank 0, worker 0<", "CPU 2-3<", "CPU 4-5; rank 1, worker 0<",
                           "&lt;a&amp;b&gt;"}) {
    EXPECT_THAT(result.out, testing::HasSubstr(part));
  }
}

}  // namespace
