#include "tree_work.hpp"

#include <new>

#include <numafork/async/deadline.hpp>

namespace numafork::mpi::detail {

using numafork::detail::wait_without_helping;

tree_work::tree_work(pool& workers, tree_ledger& tree, bool has_root)
    : workload{workers}, tree_{tree}, has_root_{has_root} {
  tree.on_failure = [this](std::exception_ptr cause) {
    fail(std::move(cause));
    stop();
  };
}

// The group may hold an error, which has been reported.
tree_work::~tree_work() noexcept {
  attempt([&] { tasks_.join(); });
}

void tree_work::start() {
  tree_.make_room(workers().size());
  if (has_root_) launch([this] { plant(nullptr); });
}

void tree_work::take(message work) {
  launch([this, body = std::move(work.body)] {
    reader nodes{body};
    plant(&nodes);
  });
}

void tree_work::plant(reader* nodes) {
  tree_.plant(tasks_, nodes);
  if (std::this_thread::get_id() == poller_) tasks_.join();  // The pool has no threads.
}

bool tree_work::give(writer& out) {
  tree_.exports = &out;
  const std::size_t given = numafork::detail::run_half_here(tasks_);
  out.write(false);
  return given != 0 && !is_stopped();
}

workload::status tree_work::look(channel& /*link*/) {
  const bool is_idle = !is_busy();
  // Its tasks never throw, so the group fails only if it had no memory to hold one.
  if (tasks_.is_cancelled() && !is_stopped()) throw std::bad_alloc{};
  if (is_idle) return {true, true};
  if (workers().size() == 1) return {false, false};
  const pool_stats load = workers().stats();
  return {load.queued == 0 && load.running < load.workers.size(), false};
}

void tree_work::stop() noexcept {
  workload::stop();
  tasks_.cancel();
}

// In this order, since a runner's tasks are in the group before it ends.
bool tree_work::is_busy() noexcept {
  return workload::is_busy() || !wait_without_helping(tasks_, {});
}

bool tree_work::pause(seconds longest) noexcept {
  if (workload::is_busy() || !is_busy()) return workload::pause(longest);
  return wait_without_helping(tasks_, numafork::detail::deadline_after(longest));
}

}  // namespace numafork::mpi::detail
