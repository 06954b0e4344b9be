#include <memory>

#include "support.hpp"

namespace {

using test::join_stolen;

struct Join : testing::Test {
  nf::pool pool{{.workers = 3}};
};

struct no_default {
  explicit no_default(int from) : value{from} {}
  int value;
};

struct special_error {
  int code;
};

int seven() { return 7; }

TEST_F(Join, RecursesToTheRightAnswerOnAnyPool) {
  EXPECT_EQ(test::fib(24), 46368);
  for (const int workers : {1, 2, 7}) {
    EXPECT_EQ(nf::pool{{.workers = workers}}.invoke([] { return test::fib(24); }), 46368);
  }
}

TEST_F(Join, ReturnsResultsInArgumentOrder) {
  const auto results = nf::join(
      seven, [] {}, [] { return std::string{"three"}; }, [] { return std::pair{4, 5}; },
      [] { return std::tuple{6}; });
  EXPECT_EQ(results, std::make_tuple(7, std::monostate{}, "three", std::pair{4, 5}, std::tuple{6}));
}

TEST_F(Join, IsVoidWhenEveryCallableIs) {
  std::atomic<int> runs{0};
  const auto count = [&] { ++runs; };
  static_assert(std::is_void_v<decltype(nf::join(count, count))>);
  nf::join(count, count, count);
  EXPECT_EQ(runs, 3);
}

TEST_F(Join, CarriesMoveOnlyAndNonDefaultConstructibleResultsBackFromAThief) {
  const auto [own, stolen] = pool.invoke([] {
    return join_stolen([] { return std::make_unique<int>(2); }, [] { return no_default{1}; });
  });
  EXPECT_EQ(own.value, 1);
  EXPECT_EQ(*stolen, 2);
}

TEST_F(Join, ReturnsReferencesAsReferences) {
  int target = 0;
  const auto refer = [&]() -> int& { return target; };
  EXPECT_EQ(&std::get<0>(nf::join(refer, refer)), &target);
  EXPECT_EQ(&std::get<1>(pool.invoke([&] { return join_stolen(refer); })), &target);
}

TEST_F(Join, CallsMoveOnlyCallablesAndLvaluesInPlace) {
  struct {
    int calls = 0;
    int operator()() { return ++calls; }
  } counter;
  const auto [a, b] = nf::join([held = std::make_unique<int>(5)] { return *held; }, counter);
  EXPECT_EQ(a + b, 6);
  EXPECT_EQ(counter.calls, 1);
}

TEST_F(Join, StartsOnTheCallingThreadAndLeavesThePoolAfter) {
  const auto here = [] { return std::pair{std::this_thread::get_id(), nf::this_worker::index()}; };
  const auto [thread, index] = std::get<0>(nf::join(here, [] {}));
  EXPECT_EQ(thread, std::this_thread::get_id());
  EXPECT_GE(index, 0);
  EXPECT_EQ(nf::this_worker::index(), -1);
}

TEST_F(Join, RunsInSerialOrderOnOneWorker) {
  std::string order;
  const auto add = [&](char letter) { return [&order, letter] { order += letter; }; };
  nf::pool{{.workers = 1}}.invoke(
      [&] { nf::join(add('a'), [&] { nf::join(add('b'), add('c')); }, add('d')); });
  EXPECT_EQ(order, "abcd");
}

TEST_F(Join, AThiefsExceptionKeepsItsTypeAndThePoolStaysUsable) {
  const auto fail = [&] { pool.invoke([] { join_stolen([] { throw special_error{3}; }); }); };
  EXPECT_THAT(fail, testing::Throws<special_error>(testing::Field(&special_error::code, 3)));
  EXPECT_EQ(pool.invoke([] { return test::fib(20); }), 6765);
}

TEST_F(Join, ThrowsOnlyAfterAStartedSiblingHasEndedAndDropsItsResult) {
  test::flag thrown;
  std::weak_ptr<int> result;
  bool ended = false;
  const auto sibling = [&] {
    thrown.wait();
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
    auto made = std::make_shared<int>();
    result = made;
    ended = true;
    return made;
  };
  const auto fail = [&] {
    thrown.set();
    throw special_error{};
  };
  EXPECT_THROW(pool.invoke([&] { join_stolen(sibling, fail); }), special_error);
  EXPECT_TRUE(ended);
  EXPECT_TRUE(result.expired());
}

TEST_F(Join, TheEarliestArgumentsExceptionWins) {
  EXPECT_THROW(pool.invoke([] { join_stolen([] { throw 2; }, [] { throw special_error{}; }); }),
               special_error);
}

TEST_F(Join, SkipsWhatHasNotStartedWhenOneThrows) {
  bool ran = false;
  const auto fail = [&] { nf::join([] { throw special_error{}; }, [&] { ran = true; }); };
  EXPECT_THROW(nf::pool{{.workers = 1}}.invoke(fail), special_error);
  EXPECT_FALSE(ran);
}

int chain(int depth) {
  if (depth == 0) return 0;
  const auto [below, one] = nf::join([=] { return chain(depth - 1); }, [] { return 1; });
  return below + one;
}

TEST_F(Join, NestsAsDeepAsTheStackAllows) {
  nf::pool roomy{{.workers = 2, .stack_size = 1 << 28}};
  // ThreadSanitizer's own record of a stack ends at 65536 frames.
  EXPECT_EQ(std::get<1>(roomy.invoke([] { return join_stolen([] { return chain(8000); }); })),
            8000);
}

static_assert(nf::callable<int (*)()> && !nf::callable<int> && !nf::callable<void (*)(int)>);

}  // namespace
