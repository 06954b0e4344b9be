// Values for each worker, or each NUMA node, of the pool that they are made in; outside any pool,
// that is the common one.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <ranges>
#include <vector>

#include <numafork/core/fork_path.hpp>
#include <numafork/memory/allocator.hpp>
#include <numafork/topology/api.hpp>

namespace numafork {
namespace detail {

/// Remembers which pool something was made for.
class NUMAFORK_API pool_member {
 public:
  pool_member();

  [[nodiscard]] std::size_t workers() const noexcept { return workers_; }
  [[nodiscard]] bool is_current() const noexcept {
    const context& here = this_thread().current;
    return (here.pool == pool_ || is_successor(here.pool)) &&
           static_cast<std::size_t>(here.index) < workers_;
  }
  [[nodiscard]] static std::size_t index() noexcept {
    return static_cast<std::size_t>(this_thread().current.index);
  }
  [[noreturn]] static void throw_not_current();

 private:
  [[nodiscard]] bool is_successor(const seating* other) const noexcept;

  const seating* pool_;
  bool is_common_;
  std::size_t workers_;
};

/// Calls `make` once for each of the workers' nodes, in turn, on a thread that is bound there.
/// Returns, for each worker, which call was for its node.
NUMAFORK_API std::vector<std::size_t> call_on_each_node(
    const std::function<void(const placement&)>& make);

}  // namespace detail

/// One T for each worker, on cache lines of its own. Iterate over them when no task is using any.
template <class T>
class per_worker {
 public:
  per_worker() : slots_(pool_.workers()) {}
  explicit per_worker(const T& value) : slots_(pool_.workers(), slot{value}) {}

  /// The calling task's own. Throws std::logic_error outside the pool that this was made in.
  [[nodiscard]] T& local() {
    if (!pool_.is_current()) [[unlikely]] {
      detail::pool_member::throw_not_current();
    }
    return slots_[detail::pool_member::index()].value;
  }

  [[nodiscard]] std::size_t size() const noexcept { return slots_.size(); }
  [[nodiscard]] T& operator[](std::size_t worker) noexcept { return slots_[worker].value; }
  [[nodiscard]] const T& operator[](std::size_t worker) const noexcept {
    return slots_[worker].value;
  }

  /// A range of all the values, in the workers' order.
  [[nodiscard]] auto all() noexcept { return slots_ | std::views::transform(&slot::value); }
  [[nodiscard]] auto all() const noexcept { return slots_ | std::views::transform(&slot::value); }

 private:
  struct alignas(alignof(T) > 128 ? alignof(T) : 128) slot {
    T value{};
  };

  detail::pool_member pool_;
  std::vector<slot, allocator<slot>> slots_;
};

/// One read-only copy of a value on each NUMA node that has workers. Each copy is made by a thread
/// on its node, so what it allocates lies there too.
template <std::copy_constructible T>
class replicated {
 public:
  explicit replicated(const T& value)
      : copy_for_{detail::call_on_each_node([&](const placement& where) {
          copies_.push_back(std::allocate_shared<T>(allocator<T>{where}, value));
        })} {}

  /// The nearest copy, or the first outside the pool that this was made in. Any thread may call.
  [[nodiscard]] const T& local() const noexcept {
    return *copies_[pool_.is_current() ? copy_for_[detail::pool_member::index()] : 0];
  }
  [[nodiscard]] const T& operator*() const noexcept { return local(); }
  [[nodiscard]] const T* operator->() const noexcept { return &local(); }

 private:
  detail::pool_member pool_;
  std::vector<std::shared_ptr<const T>> copies_;
  std::vector<std::size_t> copy_for_;
};

}  // namespace numafork
