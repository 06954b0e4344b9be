#include <bit>
#include <cmath>
#include <numeric>

#include "support.hpp"

namespace {

/// Its codec throws where it is told to.
struct fragile {
  bool breaks_on_write;
};

}  // namespace

template <>
struct numafork::mpi::codec<fragile> {
  static void write(writer& /*out*/, const fragile& value) {
    if (value.breaks_on_write) throw std::runtime_error{"cannot write"};
  }
  static fragile read(reader& in) { return {in.read_bytes(1000).empty()}; }
};

namespace {

using namespace std::chrono_literals;
using test::is_rejected_with;
using test::world;
using testing::HasSubstr;

struct Failure : testing::Test {
  void TearDown() override {
    EXPECT_EQ(world().reduce(0, 100, 0, std::identity{}, std::plus{}), 4950);
  }

  static auto fails_with(const std::string& words) {
    return testing::ThrowsMessage<nf::mpi::task_error>(HasSubstr(words));
  }

  int last_rank = world().size() - 1;
  bool is_last = world().rank() == last_rank;
};

TEST_F(Failure, AnExceptionEndsTheCallOnEveryRankWithItsMessageAndRank) {
  try {
    // It would take years to run them all.
    world().for_each(0, INT64_MAX, [&](auto) {
      if (is_last) throw std::domain_error{"negative density"};
      std::this_thread::sleep_for(1ms);
    });
    ADD_FAILURE();
  } catch (const nf::mpi::task_error& error) {
    EXPECT_EQ(error.rank(), last_rank);
    EXPECT_THAT(error.what(),
                HasSubstr("rank " + std::to_string(last_rank) + " failed: negative density"));
    if (is_last) {
      EXPECT_THROW(std::rethrow_if_nested(error), std::domain_error);
    }
  }
}

TEST_F(Failure, AnExceptionEndsAnEndlessTree) {
  const auto visit = [&](int depth, int& /*total*/, auto& spawn) {
    if (is_last && depth > 5) throw depth;
    std::this_thread::sleep_for(100us);
    spawn(depth + 1);
    spawn(depth + 1);
  };
  EXPECT_THAT([&] { static_cast<void>(world().explore(0, 0, visit, std::plus{})); },
              fails_with("unknown type"));
}

TEST_F(Failure, AnyOneTaskMayThrowWhereverItWasStolenTo) {
  for (int bad = 0; bad < 40; bad += 3) {
    const auto task = [bad](int i) {
      std::this_thread::sleep_for(i < 10 ? 300us : 0us);
      return i == bad ? throw std::runtime_error{"task " + std::to_string(i)} : i;
    };
    EXPECT_THAT([&] { static_cast<void>(world().map(0, 40, task)); },
                fails_with("task " + std::to_string(bad)));
  }
}

TEST_F(Failure, SoMayCombineProgressAndACodec) {
  const auto broken = [](int, int) -> int { throw std::runtime_error{"cannot combine"}; };
  EXPECT_THAT([&] { static_cast<void>(world().reduce(0, 2, 0, std::identity{}, broken)); },
              fails_with("cannot combine"));
  const auto impatient = [&](std::uint64_t) {
    is_last ? throw std::runtime_error{"enough"} : void();
  };
  EXPECT_THAT([&] { world().for_each(0, 9, [](int) {}, {.progress = impatient}); },
              fails_with("enough"));
  if (world().size() == 1) return;
  for (const bool on_write : {true, false}) {
    EXPECT_THAT(
        [&] { static_cast<void>(world().map(0, 9, [&](int) { return fragile{on_write}; })); },
        fails_with(on_write ? "cannot write" : "read more than"));
  }
}

TEST_F(Failure, EveryRankHearsIfOneCannotUnpackTheResult) {
  if (world().size() == 1) GTEST_SKIP();
  // Only the first rank has results, so nobody reads any before the last step.
  const std::vector<double> costs{0, 1};
  const auto first_only = [](int i) { return std::vector<fragile>(i == 0 ? 1 : 0, {false}); };
  EXPECT_THAT(
      [&] { static_cast<void>(world().map(0, 2, first_only, {.steal = false, .costs = costs})); },
      fails_with("read more than"));
}

TEST_F(Failure, EveryRankHearsIfOneCannotMakeTheResults) {
  struct choosy {
    choosy() {
      if (world().rank() == world().size() - 1) throw std::runtime_error{"no room"};
    }
    void operator&() = delete;
  };
  EXPECT_THAT(
      [] { static_cast<void>(world().map(0, 9, [](int) { return std::bit_cast<choosy>('x'); })); },
      fails_with("no room"));
}

TEST_F(Failure, SpawningFromAnotherPoolIsAnError) {
  nf::pool other{{.workers = 2}};
  const auto visit = [&](int node, int& /*total*/, auto& spawn) {
    node == 0 ? nf::blocking([&] { spawn(1); }) : other.invoke([&] { spawn(0); });
  };
  EXPECT_THAT([&] { static_cast<void>(world().explore(0, 0, visit, std::plus{})); },
              fails_with("only in the pool"));
}

TEST_F(Failure, APoolThatIsShutDownOnOneRankFailsTheCallOnAll) {
  nf::pool own{{.workers = 1}};
  nf::mpi::cluster ranks{MPI_COMM_WORLD, own};
  if (is_last) own.shutdown();
  EXPECT_THAT([&] { ranks.for_each(0, 100, [](int) {}); }, fails_with("shut down"));
}

TEST_F(Failure, RanksThatDisagreeGetAnErrorAndRunNothing) {
  const auto never = [](auto) { return ADD_FAILURE(), 0; };
  for (const std::vector<double>& costs : {std::vector{1.0}, {1, -1}, {1, NAN}}) {
    EXPECT_THAT(
        [&] { world().for_each(0, 2, never, {.costs = is_last ? costs : std::vector<double>{}}); },
        is_rejected_with("costs must"));
  }
  EXPECT_THAT([&] { world().for_each(0, is_last ? SIZE_MAX : 1, never); },
              is_rejected_with("bounds"));
  if (world().size() == 1) return;
  const int odd = is_last ? 1 : 0;
  EXPECT_THAT([&] { world().for_each(0, 10 * odd, never); },
              is_rejected_with("length is from 0 to 10"));
  EXPECT_THAT([&] { world().for_each(odd, 5 + odd, never); }, is_rejected_with("first index"));
  EXPECT_THAT([&] { world().for_each(0, 5, never, {.steal = is_last}); },
              is_rejected_with("steal"));
  EXPECT_THAT([&] { world().for_each(0, 2, never, {.costs = std::vector{1.0, 1.0 + odd}}); },
              is_rejected_with("costs"));
  EXPECT_THAT([&] { is_last ? world().for_each(0, 5, never) : void(world().map(0, 5, never)); },
              is_rejected_with("different calls"));
}

TEST_F(Failure, TheWrongThreadOrCommunicatorIsAnError) {
  const auto call = [] { world().for_each(0, 1, [](int) {}); };
  std::jthread{[&] {
    EXPECT_THAT(call, testing::ThrowsMessage<std::logic_error>(HasSubstr("only the thread")));
  }}.join();
  EXPECT_THAT([&] { world().for_each(0, 1, [&](int) { call(); }); }, fails_with("only the thread"));
  EXPECT_THAT([&] { world().for_each(0, 1, [](int) {}, {.progress = [&](auto) { call(); }}); },
              fails_with("one call at a time"));
  EXPECT_THAT([] { nf::mpi::cluster{MPI_COMM_NULL}; }, is_rejected_with("null"));
}

}  // namespace
