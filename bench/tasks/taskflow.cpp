#include <taskflow/taskflow.hpp>

#include "harness.hpp"

namespace {

tf::Executor* executor;

constexpr auto async = [](auto task) { return executor->async(task); };

struct silent_group {
  static void run(auto task) { executor->silent_async(task); }
  static void wait() { executor->wait_for_all(); }
};

class graph {
 public:
  void add(auto task, const std::vector<std::size_t>& earlier) {
    tasks_.push_back(flow_.emplace(task));
    for (const std::size_t each : earlier) tasks_[each].precede(tasks_.back());
  }
  void run() { executor->run(flow_).get(); }

 private:
  tf::Taskflow flow_;
  std::vector<tf::Task> tasks_;
};

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a crash is the report.
  tf::Executor workers;
  executor = &workers;
  bench::add_submissions<bench::future_batch<std::future<long>, async>>("Taskflow:async");
  bench::add_submissions<bench::slot_batch<silent_group>>("Taskflow:silent_async");
  bench::add_graphs<graph>("Taskflow");
  return bench::run_all(argc, argv);
}
