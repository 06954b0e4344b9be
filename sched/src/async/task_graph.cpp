#include <numafork/async/task_graph.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>

#include <numafork/core/enter.hpp>

#include "graph_schedule.hpp"

namespace numafork {
namespace detail {

struct graph_contents {
  static inline std::atomic<std::uint64_t> made{0};

  std::uint64_t id = ++made;
  std::vector<std::unique_ptr<graph_task>> tasks;
  std::vector<std::string> names;
  adjacency before;
  std::optional<graph_schedule> schedule;  // Made at the first run after a change.
  std::atomic<bool> is_running{false};
};

namespace {

[[noreturn]] void throw_running() {
  throw std::logic_error{"numafork: a task_graph cannot be changed or run while it is running"};
}

/// `missing` counts each task's predecessors that could not be put in order.
[[noreturn]] void throw_cycle(const graph_contents& graph,
                              const std::vector<std::size_t>& missing) {
  const auto is_stuck = [&](std::uint32_t task) { return missing[task] != 0; };
  std::vector<std::uint32_t> path;
  std::vector<bool> is_on_path(missing.size());
  std::uint32_t task = 0;
  while (!is_stuck(task)) ++task;
  for (; !is_on_path[task]; task = *std::ranges::find_if(graph.before[task], is_stuck)) {
    is_on_path[task] = true;
    path.push_back(task);
  }
  const auto name_of = [&](std::uint32_t any) {
    return graph.names[any].empty() ? "task " + std::to_string(any) : '"' + graph.names[any] + '"';
  };
  std::string message = "numafork: the task_graph has a cycle: " + name_of(task);
  for (bool is_closed = false; !is_closed; path.pop_back()) {
    message.append(" -> ").append(name_of(path.back()));
    is_closed = path.back() == task;
  }
  throw std::invalid_argument{message};
}

void make_schedule(graph_contents& graph) {
  const std::size_t count = graph.tasks.size();
  adjacency after(count);
  std::vector<std::size_t> missing(count);
  for (std::uint32_t task = 0; task < count; ++task) {
    std::vector<std::uint32_t>& earlier = graph.before[task];
    std::ranges::sort(earlier);
    earlier.erase(std::ranges::unique(earlier).begin(), earlier.end());
    for (const std::uint32_t each : earlier) after[each].push_back(task);
    missing[task] = earlier.size();
  }

  // Depth first, which is how one worker runs them, so that it reads the stages in order.
  std::vector<std::uint32_t> order;
  std::vector<std::uint32_t> ready;
  for (auto task = static_cast<std::uint32_t>(count); task-- > 0;) {
    if (missing[task] == 0) ready.push_back(task);
  }
  while (!ready.empty()) {
    order.push_back(ready.back());
    ready.pop_back();
    const std::vector<std::uint32_t>& later = after[order.back()];
    for (std::size_t i = later.size(); i-- > 0;) {
      if (--missing[later[i]] == 0) ready.push_back(later[i]);
    }
  }
  if (order.size() != count) throw_cycle(graph, missing);
  graph.schedule.emplace(graph.tasks, graph.names, graph.before, after, order);
}

}  // namespace
}  // namespace detail

task_graph::task_graph() noexcept = default;
task_graph::~task_graph() = default;
task_graph::task_graph(task_graph&& other) noexcept = default;
task_graph& task_graph::operator=(task_graph&& other) noexcept = default;

std::size_t task_graph::size() const noexcept { return contents_ ? contents_->tasks.size() : 0; }

detail::graph_contents& task_graph::for_change(std::span<const node> named) {
  if (!contents_) contents_ = std::make_unique<detail::graph_contents>();
  if (contents_->is_running) detail::throw_running();
  if (std::ranges::any_of(named, [&](node each) { return each.graph_ != contents_->id; })) {
    throw std::invalid_argument{"numafork: that node is not one of this task_graph's"};
  }
  contents_->schedule.reset();
  return *contents_;
}

task_graph::node task_graph::add_task(std::string name, std::unique_ptr<detail::graph_task> task,
                                      std::span<const node> after) {
  detail::graph_contents& graph = for_change(after);
  const std::size_t number = graph.tasks.size();
  if (number >= INT32_MAX) throw std::length_error{"numafork: a task_graph holds under 2^31 tasks"};
  // The task goes in last: until then, a failure leaves only entries that nothing reads.
  graph.names.resize(number + 1);
  graph.names.back() = std::move(name);
  graph.before.resize(number + 1);
  graph.before.back().resize(after.size());
  std::ranges::transform(after, graph.before.back().begin(), &node::index_);
  graph.tasks.push_back(std::move(task));
  return {graph.id, static_cast<std::uint32_t>(number)};
}

void task_graph::order(node earlier, node later) {
  for_change(std::array{earlier, later}).before[later.index_].push_back(earlier.index_);
}

void task_graph::run() {
  if (!contents_) return;
  detail::graph_contents& graph = *contents_;
  if (graph.is_running.exchange(true)) detail::throw_running();
  const std::unique_ptr<std::atomic<bool>, decltype([](auto* flag) { *flag = false; })> running{
      &graph.is_running};
  if (!graph.schedule) detail::make_schedule(graph);
  detail::enter(detail::current_scheduler(), [&] { graph.schedule->run(); });
}

}  // namespace numafork
