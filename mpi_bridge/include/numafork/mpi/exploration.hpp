// The typed half of cluster::explore. On a rank, a tree's tasks are those of a task_group.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include <numafork/core/this_worker.hpp>
#include <numafork/fork/task_group.hpp>
#include <numafork/mpi/ledgers.hpp>

namespace numafork::mpi::detail {

class tree_ledger : public ledger {
 public:
  /// Apart from the constructor, since one rank must not throw alone.
  virtual void make_room(int workers) = 0;
  /// Forks the root, or else the nodes that another rank's tasks wrote to `exports`.
  virtual void plant(task_group& group, reader* nodes) = 0;
  [[nodiscard]] virtual std::uint64_t tasks_run() const noexcept = 0;
  /// Combines the workers' results, when no task is running.
  virtual void sum_up() = 0;

  /// A task that is run outside the pool does not visit its node, but writes true and the node
  /// here.
  writer* exports = nullptr;
  std::function<void(std::exception_ptr)> on_failure;
};

template <class Node, class Result, class Visit, class Combine>
class exploration final : public tree_ledger {
 public:
  /// Adds a task for a node, until the visit that got it returns. Throws std::logic_error outside
  /// that visit's pool.
  class spawner {
   public:
    spawner(exploration& owner, task_group& group) noexcept : owner_{&owner}, group_{&group} {}

    [[gnu::always_inline]] void operator()(Node child) const {
      const numafork::detail::context& here = numafork::detail::this_thread().current;
      if (here.pool != owner_->pool_.load(std::memory_order_relaxed)) [[unlikely]] {  // See plant.
        owner_->check_time_off(here);
      }
      group_->fork(
          [self = *this, node = std::move(child)]() mutable { self.owner_->visit(node, self); });
    }

   private:
    exploration* owner_;
    task_group* group_;
  };

  exploration(Node root, Result identity, const Visit& visit, const Combine& combine)
      : root_{std::move(root)}, identity_{std::move(identity)}, visit_{visit}, combine_{combine} {}

  void make_room(int workers) override {
    slots_ = std::vector<slot>(static_cast<std::size_t>(workers));
  }

  void plant(task_group& group, reader* nodes) override {
    pool_.store(numafork::detail::this_thread().current.pool);  // The same, from each batch.
    const spawner spawn{*this, group};
    if (nodes == nullptr) return spawn(std::move(root_));
    while (nodes->read<bool>()) spawn(nodes->read<Node>());
  }

  [[nodiscard]] std::uint64_t tasks_run() const noexcept override {
    std::uint64_t sum = 0;
    for (const slot& each : slots_) sum += each.tasks.load(std::memory_order_relaxed);  // A count.
    return sum;
  }

  void sum_up() override { static_cast<void>(total()); }
  void pack(writer& out) override { out.write(total()); }
  void merge(reader& in) override { add(in.read<Result>()); }

  /// For when no task is running.
  [[nodiscard]] Result& total() {
    for (slot& each : slots_) {
      if (each.value) add(std::move(*each.value));
      each.value.reset();
    }
    return total_ ? *total_ : total_.emplace(identity_);
  }

  void replace_total(reader& in) { total_.emplace(in.read<Result>()); }

 private:
  struct alignas(128) slot {
    std::optional<Result> value;  // Made by its worker, so that it lies near.
    std::atomic<std::uint64_t> tasks{0};
  };

  [[gnu::always_inline]] void visit(Node& node, spawner& spawn) noexcept {
    try {
      const int index = this_worker::index();
      if (index < 0) [[unlikely]] {
        exports->write(true);
        return exports->write(node);
      }
      slot& own = slots_[static_cast<std::size_t>(index)];
      own.tasks.store(own.tasks.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
      visit_(node, own.value ? *own.value : own.value.emplace(identity_), spawn);
    } catch (...) {
      on_failure(std::current_exception());  // The group would hold it until its other tasks end.
    }
  }

  void check_time_off(const numafork::detail::context& here) const {
    if (here.pool != nullptr || here.outer == nullptr || here.outer->pool != pool_) {
      throw std::logic_error{"numafork: spawn can be called only in the pool that runs the visit"};
    }
  }

  void add(Result more) {
    total_.emplace(total_ ? static_cast<Result>(combine_(std::move(*total_), std::move(more)))
                          : std::move(more));
  }

  std::atomic<const numafork::detail::seating*> pool_{nullptr};
  Node root_;
  Result identity_;
  const Visit& visit_;
  const Combine& combine_;
  std::vector<slot> slots_;
  std::optional<Result> total_;
};

}  // namespace numafork::mpi::detail
