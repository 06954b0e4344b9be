#include <cmath>
#include <map>
#include <numeric>

#include "adders.hpp"
#include "support.hpp"
#include "uts_across_ranks.hpp"

namespace {

/// Neither trivially copyable nor default constructible.
struct label {
  explicit label(std::string from) : text{std::move(from)} {}
  std::string text;
  friend bool operator==(const label&, const label&) = default;
};

}  // namespace

template <>
struct numafork::mpi::codec<label> {
  static void write(writer& out, const label& value) { out.write(value.text); }
  static label read(reader& in) { return label{in.read<std::string>()}; }
};

namespace {

using namespace std::chrono_literals;
using test::world;
using testing::Each;

template <class Function>
auto serial_map(int first, int last, const Function& function) {
  std::vector<std::invoke_result_t<Function, int>> results;
  for (int i = first; i < last; ++i) results.push_back(function(i));
  return results;
}

TEST(Cluster, ForEachRunsEveryIndexOnceEvenWithMoreRanksThanTasks) {
  for (const int count : {0, 1, 3, 1000}) {
    std::vector<int> runs(static_cast<std::size_t>(count) + 1);
    world().for_each(-5, count - 5, [&](int i) {
      runs.at(static_cast<std::size_t>(i) + 5) += static_cast<int>(test::fib(i % 2 == 0 ? 1 : 2));
    });
    MPI_Allreduce(MPI_IN_PLACE, runs.data(), count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_EQ(std::ranges::count(runs, 1), count);
  }
  world().for_each(5, -5, [](int) { ADD_FAILURE(); });
  EXPECT_EQ(world().reduce(UINT64_MAX - 9, UINT64_MAX, 0, [](auto) { return 1; }, std::plus{}), 9);
}

TEST(Cluster, MapGivesEveryRankTheResultsInOrderForEachKindOfType) {
  const auto check = [](const auto& function) {
    EXPECT_EQ(world().map(-3, 200, function), serial_map(-3, 200, function));
  };
  const auto text = [](int i) {
    return std::string(static_cast<std::size_t>(i + 3) * 7, '\0') + "end";
  };
  check([](int i) { return i % 3 == 0; });
  check([](int i) { return std::array{nf::parallel_sum(0, i, std::identity{}), i}; });
  check([&](int i) { return std::tuple{label{text(i)}, std::pair{i, std::vector(2, text(i))}}; });
  static_assert(!nf::mpi::transferable<int*> && !nf::mpi::transferable<std::string_view> &&
                !nf::mpi::transferable<std::vector<std::map<int, int>>>);
}

TEST(Cluster, TheFirstSplitFollowsWorkersAndCostsAndStaticModeKeepsIt) {
  nf::pool own{{.workers = 1 + (test::world_rank() % 3)}};
  nf::mpi::cluster uneven{MPI_COMM_WORLD, own};
  int workers = own.size();
  MPI_Allreduce(MPI_IN_PLACE, &workers, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  const auto owner = [&](int i) {
    if (i == 0) std::this_thread::sleep_for(20ms);
    return uneven.rank();
  };
  auto owners = uneven.map(0, 10 * workers, owner, {.steal = false});
  EXPECT_EQ(std::ranges::count(owners, uneven.rank()), 10 * own.size());
  EXPECT_EQ(std::ranges::unique(owners).begin() - owners.begin(), uneven.size());

  std::vector<double> costs(static_cast<std::size_t>(100 * workers));
  std::iota(costs.begin(), costs.end(), 0);
  owners = uneven.map(0, costs.size(), [&](auto) { return uneven.rank(); },
                      {.steal = false, .costs = costs});
  double held = 0;
  for (std::size_t i = 0; i < costs.size(); ++i) held += owners[i] == uneven.rank() ? costs[i] : 0;
  EXPECT_NEAR(held, std::reduce(costs.begin(), costs.end()) * own.size() / workers, costs.back());
  EXPECT_EQ(uneven.stats().failed_steals + uneven.stats().steals_on_node, 0);
}

TEST(Cluster, ARankAnswersThievesWhileItsOnlyWorkerIsInALongTask) {
  if (world().size() == 1) GTEST_SKIP();
  nf::pool one{{.workers = 1}};
  nf::mpi::cluster ranks{MPI_COMM_WORLD, one};
  const test::shared_flags done;
  const int count = 10 * ranks.size();
  ranks.for_each(0, count, [&](int i) {
    for (int other = 1; i == 0 && other < count; ++other) done.wait(other);
    done.set(i);
  });
  const auto sum = ranks.explore(
      0, 0,
      [&](int node, int& total, auto& spawn) {
        for (int child = 1; node == 0 && child <= 100; ++child) spawn(child);
        for (int child = 1; node == 0 && child <= 100; ++child) done.wait(count + child);
        done.set(count + node);
        total += node;
      },
      std::plus{});
  EXPECT_EQ(sum, 5050);
  nf::exact_sum tasks;
  tasks += static_cast<double>(ranks.stats().tasks);
  EXPECT_EQ(ranks.all_reduce(tasks).value(), count + 101);
}

TEST(Cluster, IdleRanksBackOff) {
  const auto before = world().stats().messages;
  const auto start = std::chrono::steady_clock::now();
  world().for_each(0, 1, [](int) { std::this_thread::sleep_for(300ms); });
  // Each pause is a quarter of the wait so far, up to half a second; a round asks each other rank
  // once.
  const double seconds =
      std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
  const double rounds = (std::log(seconds / 20e-6) / std::log(1.25)) + (2 * seconds) + 5;
  EXPECT_LT(static_cast<double>(world().stats().messages - before), 4 * rounds * world().size());
}

TEST(Explore, CountsAnUnbalancedTreeOnAnyPool) {
  const uts::tree small{"small", 42, 200, 0, 0.124, 8, {}};
  const uts::counts serial = uts::count<serial_adder>(small, small.root());
  EXPECT_EQ(uts::explore(world(), small), serial);
  nf::pool own{{.workers = test::world_rank() % 4}};
  nf::mpi::cluster mixed{MPI_COMM_WORLD, own};
  for (int round = 0; round < 5; ++round)
    EXPECT_EQ(own.invoke([&] { return uts::explore(mixed, small); }), serial);
}

TEST(Explore, NodesAndResultsMayOwnMemoryAndTasksMaySpawnFromLoops) {
  using words = std::vector<std::string>;
  const auto visit = [](const label& node, words& found, auto& spawn) {
    std::this_thread::sleep_for(200us);
    if (node.text.size() == 5) return found.push_back(node.text);
    nf::parallel_for('a', 'd', [&](char letter) { spawn(label{node.text + letter}); });
  };
  words all = world().explore(label{""}, words{}, visit, [](words a, const words& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
  });
  std::ranges::sort(all);
  EXPECT_EQ(all.size(), 243);
  EXPECT_EQ(std::ranges::adjacent_find(all), all.end());
}

TEST(Cluster, WorksOnSubCommunicatorsAtTheSameTime) {
  const int colour = test::world_rank() % 2;
  std::optional<test::part_of_world> half{std::in_place, colour, -test::world_rank()};
  nf::mpi::cluster ranks{half->ranks};
  half.reset();
  EXPECT_EQ(ranks.size(), (world().size() + 1 - colour) / 2);
  EXPECT_THAT(ranks.map(0, 50 + colour, [&](int) { return colour; }), Each(colour));
  EXPECT_EQ(
      ranks.explore(
          ranks.rank() + 1, 0, [](int root, int& total, auto&) { total += root; }, std::plus{}),
      1);
}

TEST(Cluster, MayBeCalledFromInsideItsPoolByWayOfAnother) {
  nf::pool own{{.workers = 1}};
  nf::pool other{{.workers = 1}};
  nf::mpi::cluster ranks{MPI_COMM_WORLD, own};
  const auto sum = [&] { return ranks.reduce(0, 100, 0, std::identity{}, std::plus{}); };
  EXPECT_EQ(own.invoke([&] { return other.invoke(sum); }), 4950);
}

TEST(Explore, AnIdleWorkerRunsStolenNodesWhileItsNeighbourIsInALongVisit) {
  nf::pool own{{.workers = test::world_rank() == 0 ? 2 : 1}};
  nf::mpi::cluster ranks{MPI_COMM_WORLD, own};
  const test::shared_flags done;
  const auto visit = [&](int node, int& total, auto& spawn) {
    for (int child = 1; node == 0 && child <= 40; ++child) spawn(child);
    for (int child = 1; node == 40 && child < 40; ++child) done.wait(child);
    std::this_thread::sleep_for(ranks.rank() == 0 ? 0ms : 2ms);
    done.set(node);
    ++total;
  };
  EXPECT_EQ(ranks.explore(0, 0, visit, std::plus{}), 41);
}

TEST(Cluster, LeavesTheApplicationsMessagesAlone) {
  int received = -1;
  MPI_Request wildcard = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &wildcard);
  nf::mpi::cluster fresh{MPI_COMM_WORLD};
  fresh.for_each(0, 20, [](int i) { std::this_thread::sleep_for(i < 10 ? 2ms : 0ms); });
  const int sent = 42;
  MPI_Send(&sent, 1, MPI_INT, (fresh.rank() + 1) % fresh.size(), 0, MPI_COMM_WORLD);
  MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, sent);
}

TEST(Cluster, ReportsAllRanksProgressOnTheCallingThreadOfThoseThatAsk) {
  const test::shared_flags reported;
  std::vector<std::uint64_t> counts;
  const auto note = [&, caller = std::this_thread::get_id()](std::uint64_t done) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    counts.push_back(done);
    if (done > 0) reported.set(0);
  };
  const bool asks = world().rank() == world().size() - 1;
  world().for_each(0, 100, [&](int i) { i == 99 ? reported.wait(0) : void(); },
                   {.progress = asks ? nf::mpi::progress_callback{note} : nullptr});
  EXPECT_TRUE(!asks ||
              (counts.size() >= 2 && std::ranges::is_sorted(counts) && counts.back() == 100));
}

// These two run only where they are named.

TEST(DISABLED_TwoNodes, BlocksGoByNodeAndThievesTryTheirOwnNodeFirst) {
  nf::pool one{{.workers = 1}};
  nf::mpi::cluster ranks{MPI_COMM_WORLD, one};
  const auto rank = [&](int) { return ranks.rank(); };
  EXPECT_THAT(ranks.map(0, 4, rank, {.steal = false}), testing::ElementsAre(0, 2, 1, 3));

  // Each node's first rank is held up until its second has robbed it of a task.
  const test::shared_flags robbed;
  const auto runners = ranks.map(0, 400, [&](int i) {
    if (i % 200 == 0) robbed.wait(0), robbed.wait(1);
    if (i % 200 == 50) robbed.set(i / 200), robbed.wait(0), robbed.wait(1);
    return ranks.rank();
  });
  EXPECT_EQ(std::pair(runners[50], runners[250]), std::pair(2, 3));

  // With no work left on its own node, a rank goes to the other.
  ranks.for_each(0, 40, [&](int i) {
    if (i == 0 || i == 10) robbed.wait(2);
    if (ranks.rank() % 2 == 1 && i < 20) robbed.set(2);
  });
  nf::exact_sum remote;
  remote += static_cast<double>(ranks.stats().steals_off_node);
  EXPECT_GT(ranks.all_reduce(remote).value(), 0);
}

TEST(DISABLED_Huge, PlainResultsOfOver1GiBReachEveryRank) {
  using page = std::array<int, 1024>;
  constexpr int count = (1 << 18) + 100;
  const auto results = world().map(0, count, [](int i) { return page{i}; });
  EXPECT_TRUE(std::ranges::equal(results, std::views::iota(0, count), {},
                                 [](auto& each) { return each[0]; }));
}

TEST(DISABLED_Huge, AResultOfOver2GiBTravelsBothWays) {
  constexpr std::size_t size = (std::size_t{1} << 31U) + 1000;
  const auto results = world().map(0, 2,
                                   [](int i) {
                                     std::string text(i == 0 ? 1 : size, 'x');
                                     text.back() = 'z';
                                     return text;
                                   },
                                   {.steal = false});
  EXPECT_EQ(results.at(1).find_first_not_of('x'), size - 1);
}

}  // namespace
