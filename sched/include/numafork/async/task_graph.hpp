#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <numafork/topology/api.hpp>

namespace numafork {
namespace detail {

struct graph_task {
  virtual ~graph_task() = default;
  virtual void run() = 0;
};

template <class Function>
struct graph_call final : graph_task {
  explicit graph_call(Function from) : function{std::move(from)} {}
  void run() override { static_cast<void>(std::invoke(function)); }
  Function function;
};

struct graph_contents;

}  // namespace detail

/// Tasks with dependences, built once and run any number of times. One thread at a time may use a
/// graph; changing or running one that is running throws std::logic_error.
class NUMAFORK_API task_graph {
 public:
  /// Names one of a graph's tasks.
  class node {
   public:
    node() noexcept = default;

   private:
    friend class task_graph;
    node(std::uint64_t graph, std::uint32_t index) noexcept : graph_{graph}, index_{index} {}
    std::uint64_t graph_ = 0;
    std::uint32_t index_ = 0;
  };

  task_graph() noexcept;
  ~task_graph();
  task_graph(task_graph&& other) noexcept;
  task_graph& operator=(task_graph&& other) noexcept;

  /// Adds a task that starts when those in `after` have ended. Errors speak of it by its name.
  /// Throws std::invalid_argument for a node of another graph; the graph is then as it was.
  template <class Function>
    requires std::invocable<std::decay_t<Function>&>
  node add(std::string name, Function&& function, const std::vector<node>& after = {}) {
    using call = detail::graph_call<std::decay_t<Function>>;
    return add_task(std::move(name), std::make_unique<call>(std::forward<Function>(function)),
                    after);
  }

  /// The same for a task that is named by its number, from 0.
  template <class Function>
    requires std::invocable<std::decay_t<Function>&>
  node add(Function&& function, const std::vector<node>& after = {}) {
    return add({}, std::forward<Function>(function), after);
  }

  /// Makes `later` wait for `earlier`. Throws as add does.
  void order(node earlier, node later);

  [[nodiscard]] std::size_t size() const noexcept;

  /// Runs each task once, starting on this thread, in its pool or else the common one. If a task
  /// throws, those that depend on it are skipped, the others run, and the first exception
  /// propagates. A cycle throws std::invalid_argument, with its tasks' names, before any runs.
  void run();

 private:
  node add_task(std::string name, std::unique_ptr<detail::graph_task> task,
                std::span<const node> after);
  detail::graph_contents& for_change(std::span<const node> named);

  std::unique_ptr<detail::graph_contents> contents_;
};

}  // namespace numafork
