#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>

#include <numafork/mpi/cluster.hpp>

#include "split.hpp"
#include "workload.hpp"

namespace numafork::mpi::detail {

/// Tasks that are numbered. Runners take chunks from the front of the *rest*, and thieves its back.
class range_work : public workload {
 public:
  range_work(pool& workers, const range_call& call, worker_share share) noexcept;

  void start() override;
  [[nodiscard]] status look(channel& link) override;
  [[nodiscard]] bool give(writer& out) override;
  void take(message work) override;
  void take_results(reader& in) override;
  [[nodiscard]] std::uint64_t tasks_run() noexcept override;
  [[nodiscard]] std::uint64_t tasks_done() noexcept override;
  [[nodiscard]] bool may_grow() const noexcept override { return false; }

  /// Those of its own block, once it is settled.
  [[nodiscard]] std::unique_ptr<range_ledger> take_ledger() {
    return std::move(loans_.front().results);
  }

 protected:
  /// A range that it must account for: its own block, or one that it stole.
  struct loan {
    int victim;
    std::uint64_t victims_loan;
    std::uint64_t id;
    std::uint64_t missing;  // Tasks whose results are not in yet.
    std::unique_ptr<range_ledger> results;
  };

  struct chunk {
    loan* part_of = nullptr;
    task_range tasks;
  };

  /// Accounts for a runner's last chunk, if any, and claims the next. Empty if there is none.
  [[nodiscard]] chunk next_chunk(chunk ended, std::uint64_t wanted);
  virtual void add_runner();

 private:
  void open_loan(int victim, std::uint64_t victims_loan, task_range tasks);
  void run_chunks();

  const range_call& call_;
  worker_share share_;
  splitter cuts_;
  std::list<loan> loans_;  // Its own block first, and that of `rest_` last.
  std::uint64_t loans_made_ = 0;

  std::mutex lock_;  // For these, and for each loan's `missing`.
  chunk rest_;
  std::uint64_t claimers_ = 0;  // Runners that will look at `rest_` again.
  std::uint64_t in_tasks_ = 0;  // Those of them that have a chunk.
  std::uint64_t tasks_run_ = 0;
};

}  // namespace numafork::mpi::detail
