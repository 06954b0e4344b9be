#include <numafork/async/task_graph.hpp>
#include <numafork/pool/pool.hpp>

#include "harness.hpp"

namespace nf = numafork;

namespace {

constexpr auto submit = [](auto task) { return nf::common_pool().submit(task); };

class graph {
 public:
  void add(auto task, const std::vector<std::size_t>& earlier) {
    nodes_.push_back(graph_.add(task));
    for (const std::size_t each : earlier) graph_.order(nodes_[each], nodes_.back());
  }
  void run() { graph_.run(); }

 private:
  nf::task_graph graph_;
  std::vector<nf::task_graph::node> nodes_;
};

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a crash is the report.
  bench::add_submissions<bench::future_batch<nf::future<long>, submit>>("numafork");
  bench::add_graphs<graph>("numafork");
  return bench::run_all(argc, argv);
}
