#include <taskflow/taskflow.hpp>

#include "harness.hpp"

namespace {

tf::Executor* executor;

struct taskflow : bench::by_group<taskflow> {
  static void run(const auto& f) { executor->async(f).get(); }

  static void in_group(const auto& body) {
    tf::TaskGroup group = executor->task_group();
    body([&](const auto& task) { group.silent_async(task); });
    group.corun();
  }
};

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a crash is the report.
  tf::Executor workers;
  executor = &workers;
  bench::add_runtime<taskflow>("Taskflow");
  return bench::run_all(argc, argv);
}
