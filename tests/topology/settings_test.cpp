#include <numafork/topology/settings.hpp>

#include "support.hpp"

namespace {

using namespace std::chrono_literals;
using test::is_rejected_with;

nf::detail::setting typed(const char* text) { return {"NAME", text}; }

TEST(Setting, IntegersMayHaveBlanksAround) {
  for (const char* text : {"4", " 4 ", "\t4\r\n", "+4", "04"})
    EXPECT_EQ(typed(text).integer(1, 9), 4);
}

TEST(Setting, ABadIntegerNamesTheSettingItsValueAndTheRange) {
  for (const char* text :
       {"abc", "-3", "0", "1000000", "99999999999999999999", "4x", "4.5", "4 4"}) {
    EXPECT_THAT([&] { return typed(text).integer(1, 9); },
                is_rejected_with("NAME", text, "1 to 9"));
  }
}

TEST(Setting, SwitchesAreReadInAnyCase) {
  for (const char* text : {"ON", " true", "Yes", "1"}) EXPECT_TRUE(typed(text).boolean());
  for (const char* text : {"off", "FALSE\n", "no", "0"}) EXPECT_FALSE(typed(text).boolean());
  EXPECT_THAT([] { return typed("maybe").boolean(); }, is_rejected_with("maybe", "on or off"));
}

TEST(Setting, SizesTakeTheUsualUnits) {
  const auto bytes = [](const char* text) { return typed(text).bytes(1 << 10, 1 << 30); };
  for (const char* text : {"64M", "64MiB", " 64 mb ", "65536k", "0.0625G", "67108864"}) {
    EXPECT_EQ(bytes(text), 64 << 20) << text;
  }
  for (const char* text : {"64", "64X", "M", "-1M", "nan", "inf", "1e999", "2G"}) {
    EXPECT_THAT([&] { return bytes(text); }, is_rejected_with("NAME", text, "1K to 1G"));
  }
}

TEST(Setting, TimesTakeTheUsualUnits) {
  const auto time = [](const char* text) { return typed(text).duration(7us, 1s); };
  for (const char* text : {"500us", "500", "0.5 MS", "500000ns"}) EXPECT_EQ(time(text), 500us);
  EXPECT_EQ(time("OFF"), 0us);
  EXPECT_EQ(time("on"), 7us);
  EXPECT_THAT([&] { return time("2s"); }, is_rejected_with("2s", "0 to 1s"));
}

TEST(Setting, ABlankVariableIsUnset) {
  const test::variable blank{"NUMAFORK_WORKERS", " "};
  EXPECT_FALSE(nf::detail::setting::from_environment("NUMAFORK_WORKERS"));
}

}  // namespace
