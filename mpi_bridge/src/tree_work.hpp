#pragma once

#include <thread>

#include <numafork/mpi/exploration.hpp>

#include "workload.hpp"

namespace numafork::mpi::detail {

/// Tasks that spawn tasks. A runner only forks the nodes that arrive into a group. Nobody joins
/// that, so every worker with no task is free to take any.
class tree_work final : public workload {
 public:
  tree_work(pool& workers, tree_ledger& tree, bool has_root);
  ~tree_work() noexcept override;

  void start() override;
  [[nodiscard]] status look(channel& link) override;
  [[nodiscard]] bool give(writer& out) override;
  void take(message work) override;
  [[nodiscard]] bool may_grow() const noexcept override { return true; }
  [[nodiscard]] std::uint64_t tasks_run() noexcept override { return tree_.tasks_run(); }
  void stop() noexcept override;
  [[nodiscard]] bool is_busy() noexcept override;
  bool pause(seconds longest) noexcept override;

 private:
  void plant(reader* nodes);

  std::thread::id poller_ = std::this_thread::get_id();
  tree_ledger& tree_;
  bool has_root_;
  task_group tasks_;
};

}  // namespace numafork::mpi::detail
