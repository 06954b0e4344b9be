#include "tree_work.hpp"

#include <memory>

namespace numafork::mpi::detail {

tree_work::tree_work(pool& workers, tree_ledger& tree, bool has_root)
    : workload{workers}, tree_{tree}, has_root_{has_root} {
  tree.on_failure = [this](std::exception_ptr cause) {
    fail(std::move(cause));
    if (this_worker::index() >= 0) stop();  // Otherwise give() holds the lock, and a stop follows.
  };
}

void tree_work::start() {
  if (has_root_) launch([this] { run_batch(nullptr); });
}

void tree_work::take(message work) {
  launch([this, body = std::move(work.body)] {
    reader nodes{body};
    run_batch(&nodes);
  });
}

void tree_work::run_batch(reader* nodes) {
  task_group group;
  const auto forget = [this](task_group* ended) {
    const std::lock_guard guard{lock_};
    std::erase(groups_, ended);
  };
  const std::unique_ptr<task_group, decltype(forget)> known{&group, forget};
  {
    const std::lock_guard guard{lock_};
    if (is_stopped()) return;
    groups_.push_back(&group);
  }
  try {
    tree_.plant(group, nodes);
  } catch (...) {
    tree_.on_failure(std::current_exception());
  }
  group.join();
}

bool tree_work::give(writer& out) {
  const std::lock_guard guard{lock_};
  tree_.exports = &out;
  std::size_t given = 0;
  for (task_group* const group : groups_) given += numafork::detail::run_half_here(*group);
  out.write(false);
  return given != 0 && !is_stopped();
}

workload::status tree_work::look(channel& /*link*/) {
  const bool is_idle = runners() == 0;
  bool is_hungry = is_idle;
  if (!is_idle && runners() < workers().size()) {
    const pool_stats load = workers().stats();
    is_hungry = load.queued == 0 && load.running < load.workers.size();
  }
  return {is_hungry, is_idle};
}

void tree_work::stop() noexcept {
  workload::stop();
  const std::lock_guard guard{lock_};
  for (task_group* const group : groups_) group->cancel();
}

}  // namespace numafork::mpi::detail
