#include <cfenv>

#include "support.hpp"

namespace {

using test::is_rejected_with;

TEST(Machine, IsLoadedOnce) { EXPECT_EQ(&nf::this_machine(), &nf::this_machine()); }

TEST(Machine, LoadsWithTrapsOnAndLeavesTheCallerAsItWas) {
  const nf::cpu_set mask = nf::mask_of(0);
  std::feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_ALL_EXCEPT);
  const int traps = fegetexcept();
  const test::scratch_folder folder;
  folder.write("bad.xml", "<topology");
  const nf::plan plan = nf::plan_for({.spin = std::chrono::microseconds{7}});
  EXPECT_ANY_THROW(static_cast<void>(nf::load_machine(folder.path() + "/bad.xml")));
  const int traps_after = fegetexcept();
  const int flags_after = std::fetestexcept(FE_ALL_EXCEPT);
  fedisableexcept(FE_ALL_EXCEPT);

  EXPECT_FALSE(plan.workers.empty());
  EXPECT_EQ(traps_after, traps);
  EXPECT_EQ(flags_after, 0);
  EXPECT_EQ(nf::mask_of(0), mask);
}

TEST(Machine, ADescriptionMayHaveSpacesAndCapitals) {
  EXPECT_EQ(nf::load_machine("  Pack:2  Core:3 PU:1\r\n").cpus.size(), 6);
}

TEST(Machine, ABadDescriptionIsRejectedWithWhatIsAllowed) {
  EXPECT_THAT([] { return nf::load_machine("missing.xml"); },
              is_rejected_with("topology", "missing.xml", "XML file", "pack:2"));
}

TEST(Machine, AHugeSyntheticMachineIsRefusedBeforeItIsBuilt) {
  EXPECT_THAT([] { return nf::load_machine("pack:1000 core:1000 pu:1000"); },
              is_rejected_with("8192 CPUs"));
}

TEST(CpuSet, IsWrittenAsTheKernelWritesIt) {
  EXPECT_EQ(nf::to_list(nf::cpu_set{0, 1, 2, 5, 7, 8, 2000}), "0-2,5,7-8,2000");
  EXPECT_EQ(nf::to_list({}), "");
}

}  // namespace
