#include <set>

#include "command.hpp"

namespace {

using Survives = testing::TestWithParam<const char*>;

TEST_P(Survives, WithNoHangCrashOrMessage) {
  const auto result = test::run(std::string{"NUMAFORK_WORKERS=2 survivor "} + GetParam());
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.out, "survived\n");
  EXPECT_EQ(result.err, "");
}

INSTANTIATE_TEST_SUITE_P(Process, Survives,
                         testing::Values("exit-from-main", "exit-from-task", "exit-from-loop",
                                         "fork", "fork-in-task", "system", "signals",
                                         "release-with-no-memory", "follow-with-no-memory"));

TEST(Process, StaticConstructorsAndDestructorsMayUsePools) {
  EXPECT_EQ(test::run("USE_IN_STATICS=1 NUMAFORK_WORKERS=2 survivor statics").out,
            "survived\nand its destructor\n");
}

/// The lines that differ.
std::set<std::string> hosted(const std::string& command) {
  const auto result = test::run(command);
  EXPECT_EQ(result.status, 0) << result.err;
  std::set<std::string> lines;
  std::istringstream text{result.out};
  for (std::string line; std::getline(text, line);) lines.insert(line);
  return lines;
}

const auto is_right =
    testing::EndsWith(' ' + std::to_string(nf::plan_for().workers.size()) + " right");

TEST(PlugIns, AreUnloadedAndShareOneCommonPool) {
  if (!NUMAFORK_IS_SHARED) GTEST_SKIP() << "each has its own copy of a static library";
  EXPECT_THAT(hosted("plug-in-host libplug-in.so libother-plug-in.so"),
              testing::ElementsAre(is_right));
}

TEST(PlugIns, ThatMakeFuturesStayMapped) {
  EXPECT_THAT(hosted("plug-in-host libfuture-plug-in.so"), testing::ElementsAre(is_right, "kept"));
}

TEST(PlugIns, GetEveryCoreAfterOpenMpHasBoundTheMainThread) {
  EXPECT_THAT(hosted("OMP_PROC_BIND=true plug-in-host-openmp libplug-in.so"),
              testing::Contains(is_right));
}

#ifdef NUMAFORK_HAS_FORTRAN

TEST(Fortran, BodiesThatAreTypesWorkFromAPlugInWithNoExecutableStack) {
  EXPECT_THAT(hosted("plug-in-host libbound-bodies.so"), testing::Contains("bound"));
  EXPECT_THAT(test::run("readelf -lW \"${PROGRAMS%%:*}/libbound-bodies.so\"").out,
              testing::ContainsRegex("GNU_STACK[^\n]* RW "));
}

TEST(Fortran, BodiesThatAreInternalProceduresWorkFromAPlugIn) {
  // From glibc 2.41, dlopen makes stacks executable only if told to.
  EXPECT_THAT(hosted("GLIBC_TUNABLES=glibc.rtld.execstack=2 plug-in-host libinternal-bodies.so"),
              testing::Contains("internal"));
}

TEST(Fortran, EachLoopHasItsOwnLineInTheProfile) {
  const std::string profile =
      test::run("NUMAFORK_PROFILE=1 KEEP=1 plug-in-host libbound-bodies.so").err;
  EXPECT_THAT(profile, testing::ContainsRegex("bound_bodies.f90:[0-9]+ +\"all checks\" +20 "));
  EXPECT_THAT(profile, testing::ContainsRegex("bound_bodies.f90:[0-9]+ +loop +20 "));
  EXPECT_THAT(profile, testing::Not(testing::ContainsRegex("loop +40 ")));
}

#endif

}  // namespace
