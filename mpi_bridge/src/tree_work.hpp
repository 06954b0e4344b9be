#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include <numafork/mpi/exploration.hpp>

#include "workload.hpp"

namespace numafork::mpi::detail {

/// Tasks that spawn tasks. Each batch that arrives gets a runner, and a group of its own.
class tree_work final : public workload {
 public:
  tree_work(pool& workers, tree_ledger& tree, bool has_root);

  void start() override;
  [[nodiscard]] status look(channel& link) override;
  [[nodiscard]] bool give(writer& out) override;
  void take(message work) override;
  [[nodiscard]] bool may_grow() const noexcept override { return true; }
  [[nodiscard]] std::uint64_t tasks_run() noexcept override { return tree_.tasks_run(); }
  void stop() noexcept override;

 private:
  void run_batch(reader* nodes);

  tree_ledger& tree_;
  bool has_root_;
  std::mutex lock_;
  std::vector<task_group*> groups_;
};

}  // namespace numafork::mpi::detail
