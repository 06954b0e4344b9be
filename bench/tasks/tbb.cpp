#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <deque>
#include <future>
#include <memory>

#include "harness.hpp"

namespace {

namespace flow = tbb::flow;

/// oneTBB has no futures of its own.
constexpr auto enqueue = [](auto task) {
  auto promise = std::make_unique<std::promise<long>>();
  std::future<long> result = promise->get_future();
  tbb::this_task_arena::enqueue([task, own = std::move(promise)] { own->set_value(task()); });
  return result;
};

template <class... Policy>
class graph {
 public:
  void add(auto task, const std::vector<std::size_t>& earlier) {
    nodes_.emplace_back(graph_, [task](const flow::continue_msg&) noexcept { task(); });
    for (const std::size_t each : earlier) flow::make_edge(nodes_[each], nodes_.back());
  }
  void run() {
    nodes_.front().try_put({});
    graph_.wait_for_all();
  }

 private:
  flow::graph graph_;
  std::deque<flow::continue_node<flow::continue_msg, Policy...>> nodes_;
};

}  // namespace

int main(int argc, char** argv) {
  bench::add_submissions<bench::future_batch<std::future<long>, enqueue>>("oneTBB");
  bench::add_submissions<bench::slot_batch<tbb::task_group>>("oneTBB task_group");
  bench::add_graphs<graph<>>("oneTBB:default");
  bench::add_graphs<graph<flow::lightweight>>("oneTBB:lightweight");
  return bench::run_all(argc, argv);
}
