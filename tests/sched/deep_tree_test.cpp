#include "join_adder.hpp"
#include "support.hpp"
#include "uts.hpp"

namespace {

TEST(DeepTree, TheDefaultWorkerStackHoldsUtsT3L) {
  // The caller stays out of it, since its own stack is not the pool's to size.
  test::flag finished;
  uts::counts found{};
  auto task = nf::fork([&] {
    found = uts::count<join_adder>(uts::t3l, uts::t3l.root());
    finished.set();
  });
  finished.wait();
  EXPECT_EQ(found, uts::t3l.published);
}

}  // namespace
