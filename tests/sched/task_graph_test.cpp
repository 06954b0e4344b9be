#include <latch>
#include <memory>
#include <random>

#include "async_support.hpp"

namespace {

using test::is_rejected_with;
using node = nf::task_graph::node;

struct Graph : test::in_pools {};
TEST_IN_POOLS(Graph);

/// Layers in which many tasks have the same neighbours, added in a shuffled order.
struct random_graph {
  explicit random_graph(unsigned seed)
      : random{seed}, before(1 + (random() % 60)), runs(before.size()) {
    for (std::size_t task = 1; task < before.size(); ++task) {
      if (random() % 2 == 0) before[task] = before[task - 1];
      for (auto edges = before[task].empty() ? random() % 6 : 0; edges > 0; --edges) {
        before[task].push_back(task - 1 - (random() % std::min<std::size_t>(task, 8)));
      }
    }
    std::vector<std::size_t> order(before.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    std::vector<node> nodes(before.size());
    for (const std::size_t task : order) nodes[task] = graph.add([this, task] { visit(task); });
    for (const std::size_t task : order) {
      for (const std::size_t earlier : before[task]) graph.order(nodes[earlier], nodes[task]);
    }
  }

  void visit(std::size_t task) {
    for (const std::size_t earlier : before[task]) EXPECT_EQ(runs[earlier], 1);
    if (task % 7 == 0) {
      EXPECT_EQ(test::fib(8) + nf::parallel_sum(0, 100, std::identity{}), 4971);
    }
    if (task == failing) throw std::runtime_error{"failed"};
    ++runs[task];
  }

  /// 1 for each task that neither fails nor depends on the one that does.
  [[nodiscard]] std::vector<int> expected() const {
    std::vector<int> ran;
    for (const auto& earlier : before) {
      ran.push_back(static_cast<int>(
          ran.size() != failing &&
          std::ranges::all_of(earlier, [&](std::size_t each) { return ran[each] == 1; })));
    }
    return ran;
  }

  std::mt19937 random;
  std::vector<std::vector<std::size_t>> before;
  std::vector<int> runs;
  std::size_t failing = SIZE_MAX;
  nf::task_graph graph;
};

TEST_P(Graph, EachRunHasEveryTaskOnceAfterItsPredecessorsButSkipsAFailuresDependants) {
  run([] {
    for (unsigned seed = 0; seed < 100; ++seed) {
      SCOPED_TRACE(seed);
      random_graph made{seed};
      for (int step = 0; step < 5; ++step) {
        std::ranges::fill(made.runs, 0);
        made.failing = step % 2 == 1 ? made.random() % made.runs.size() : SIZE_MAX;
        if (step % 2 == 1) {
          EXPECT_THAT([&] { made.graph.run(); }, test::throws_message("failed"));
        } else {
          made.graph.run();
        }
        EXPECT_EQ(made.runs, made.expected());
      }
    }
  });
}

TEST_P(Graph, MayBeLongOrWideOrEmptyAndMayGrowBetweenRuns) {
  run([] {
    nf::task_graph graph;
    graph.run();
    std::atomic<int> runs{0};
    const auto count = [&] { ++runs; };
    node last = graph.add([own = std::make_unique<int>()]() mutable { own.reset(); });
    for (int i = 0; i < 50'000; ++i) last = graph.add(count, {last});
    graph.run();
    std::vector<node> wide(50'000);
    for (node& each : wide) each = graph.add(count, {last});
    nf::task_graph moved = std::move(graph);
    moved.add([&] { EXPECT_EQ(runs.exchange(0), 150'000); }, wide);
    moved.run();
    EXPECT_EQ(std::pair(runs.load(), moved.size()), std::pair(0, std::size_t{100'002}));
  });
}

TEST(Graph, IndependentTasksRunAtTheSameTime) {
  nf::task_graph graph;
  std::latch together{4};
  const auto meet = [&] { together.arrive_and_wait(); };
  const node root = graph.add([] {});
  graph.add(meet);
  graph.add(meet, {root});
  graph.add(meet, {root});
  graph.add([] {}, {graph.add(meet, {root})});
  nf::pool pool{{.workers = 4}};
  pool.invoke([&] { graph.run(); });
  EXPECT_GE(pool.stats().total().tasks, graph.size());
}

TEST(Graph, ACycleIsAnErrorThatNamesItsTasksAndNoOthers) {
  nf::task_graph graph;
  const auto never = [] { ADD_FAILURE(); };
  const node output = graph.add("output", never);
  const node flux = graph.add("flux", never, {graph.add("input", never)});
  const node halo = graph.add("halo", never, {graph.add(never, {flux})});
  graph.order(halo, flux);
  graph.order(halo, output);
  EXPECT_THAT([&] { graph.run(); }, testing::ThrowsMessage<std::invalid_argument>(testing::EndsWith(
                                        R"(cycle: "halo" -> "flux" -> task 3 -> "halo")")));

  nf::task_graph loop;
  const node only = loop.add("self", never);
  loop.order(only, only);
  EXPECT_THAT([&] { loop.run(); }, is_rejected_with(R"("self" -> "self")"));
}

TEST(Graph, RefusesAnothersNodesAndUseWhileItRuns) {
  nf::task_graph graph;
  nf::task_graph other;
  const node foreign = other.add([] {});
  const node own = graph.add([&] {
    EXPECT_THROW(graph.add([] {}), std::logic_error);
    EXPECT_THROW(graph.run(), std::logic_error);
  });
  EXPECT_THAT([&] { graph.add([] {}, {foreign}); }, is_rejected_with("not one of"));
  EXPECT_THAT([&] { graph.order(node{}, own); }, is_rejected_with("not one of"));
  graph.run();
  EXPECT_EQ(graph.size(), 1);
}

}  // namespace
