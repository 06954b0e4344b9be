// What a call's tasks have come to so far. A thief keeps a ledger for the range that it stole, and
// hands it back to its victim; at the end, the ranks merge theirs.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <iterator>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <numafork/loops/reduction_tree.hpp>
#include <numafork/mpi/codec.hpp>

namespace numafork::mpi::detail {

/// The tasks numbered [first, last).
struct task_range {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  [[nodiscard]] std::uint64_t size() const noexcept { return last - first; }
};

class ledger {
 public:
  virtual ~ledger() = default;
  virtual void pack(writer& out) = 0;
  /// Adds what another ledger packed.
  virtual void merge(reader& in) = 0;
};

class range_ledger : public ledger {
 public:
  /// Runs the tasks numbered [first, last). Several threads may call this and merge at once.
  virtual void run(std::uint64_t first, std::uint64_t last) = 0;

  /// The array for all the call's results, if this ledger's are in their places there.
  [[nodiscard]] virtual std::optional<std::span<std::byte>> array() const noexcept { return {}; }

  /// Those whose results it has when it is complete.
  task_range tasks;
  /// Once it is set, run may skip tasks, and the ledger is of no more use.
  const std::atomic<bool>* stop = nullptr;

 protected:
  [[nodiscard]] bool goes_on() const noexcept {
    return !stop->load(std::memory_order_relaxed);
  }  // A hint.
};

/// Each task stores `size` bytes in its place in the array that room() gives. They may be none.
template <class Task>
class placed_results final : public range_ledger {
 public:
  placed_results(const Task& task, std::size_t size, const auto& room)
      : task_{task}, size_{size}, array_{room()} {}

  void pack(writer& out) override {
    out.write(tasks);
    out.write_bytes(places_of(tasks));
  }
  void merge(reader& in) override {
    const std::span<std::byte> places = places_of(in.read<task_range>());
    std::ranges::copy(in.read_bytes(places.size()), places.begin());
  }
  void run(std::uint64_t first, std::uint64_t last) override {
    for (; first < last && goes_on(); ++first) task_(first);
  }
  [[nodiscard]] std::optional<std::span<std::byte>> array() const noexcept override {
    return array_;
  }

 private:
  [[nodiscard]] std::span<std::byte> places_of(task_range some) const noexcept {
    return array_.subspan(some.first * size_, some.size() * size_);
  }

  const Task& task_;
  std::size_t size_;
  std::span<std::byte> array_;
};

/// Values for runs of tasks, by the number of the first.
template <class T>
class value_ledger : public range_ledger {
 public:
  void pack(writer& out) final {
    out.write<std::uint64_t>(pieces_.size());
    for (const auto& [first, each] : pieces_) {
      out.write(first);
      out.write(each.last);
      out.write(each.values);
    }
  }

  void merge(reader& in) final {
    for (auto count = in.read<std::uint64_t>(); count > 0; --count) {
      const auto first = in.read<std::uint64_t>();
      add(first, {in.read<std::uint64_t>(), in.read<std::vector<T>>()});
    }
  }

  /// For a ledger that is complete.
  [[nodiscard]] std::vector<T> take_all() {
    std::size_t total = 0;
    for (const auto& [first, each] : pieces_) total += each.values.size();
    std::vector<T> all;
    all.reserve(total);
    for (; !pieces_.empty(); pieces_.erase(pieces_.begin())) {
      for (auto&& value : pieces_.begin()->second.values) all.push_back(std::move(value));
    }
    return all;
  }

 protected:
  struct piece {
    std::uint64_t last;
    std::vector<T> values;
  };

  virtual void add(std::uint64_t first, piece fresh) {
    const std::lock_guard guard{lock_};
    pieces_.emplace(first, std::move(fresh));
  }

  [[nodiscard]] piece each_of(std::uint64_t first, std::uint64_t last, const auto& value_of) {
    piece made{last, {}};
    made.values.reserve(last - first);
    for (; first < last && goes_on(); ++first) made.values.push_back(value_of(first));
    return made;
  }

  std::mutex lock_;                        // NOLINT(readability-identifier-naming)
  std::map<std::uint64_t, piece> pieces_;  // NOLINT(readability-identifier-naming)
};

template <class T, class Task>
class all_results final : public value_ledger<T> {
 public:
  explicit all_results(const Task& task) : task_{task} {}
  void run(std::uint64_t first, std::uint64_t last) override {
    this->add(first, this->each_of(first, last, task_));
  }

 private:
  const Task& task_;
};

/// Follows parallel_reduce's tree, with its compiled functions. A leaf may be cut, since heavy
/// tasks are few: a piece that starts inside one holds each task's value, until the start of the
/// leaf arrives to fold them. Any other piece has one value, for a subtree or for the start of a
/// leaf. But a leaf that is folded by fours keeps every value until it is whole.
template <class T, class Leaf, class Combine>
class reduced_results final : public value_ledger<T> {
  using tree = numafork::detail::reduction_tree<T, Leaf, Combine>;
  using typename value_ledger<T>::piece;

 public:
  reduced_results(numafork::detail::pieces leaves, const Leaf& leaf, const Combine& combine)
      : leaves_{leaves}, leaf_{leaf}, combine_{combine} {}

  void run(std::uint64_t first, std::uint64_t last) override {
    const std::uint64_t size = leaves_.size;
    if (first % size != 0) {
      const std::uint64_t end = std::min(last, leaves_.last(first / size));
      run_singly(std::exchange(first, end), end);
    }
    const tree up_to_last{{last, size}, leaf_, combine_, nullptr};
    while (first < last && this->goes_on()) {
      if (by_fours && last < leaves_.last(first / size)) return run_singly(first, last);
      const std::uint64_t leaves = numafork::detail::largest_subtree(
          first / size, std::max<std::uint64_t>((last - first) / size, 1), false);
      piece made{first + std::min(leaves * size, last - first), {}};
      made.values.push_back(up_to_last.evaluate(first / size, leaves));
      const std::uint64_t start = std::exchange(first, made.last);
      add(start, std::move(made));
    }
  }

 private:
  static constexpr bool by_fours = numafork::detail::folds_by_fours<T>;

  void run_singly(std::uint64_t first, std::uint64_t last) {
    const tree singles{{leaves_.count, 1}, leaf_, combine_, nullptr};
    piece made =
        this->each_of(first, last, [&](std::uint64_t i) { return singles.evaluate(i, 1); });
    if (made.values.size() == last - first) add(first, std::move(made));  // Or it was stopped.
  }

  void absorb(piece& left, piece& right) const {
    const bool is_in_leaf = std::exchange(left.last, right.last) % leaves_.size != 0;
    std::vector<T>& values = left.values;
    if constexpr (by_fours) {
      if (is_in_leaf) {
        values.insert(values.end(), right.values.begin(), right.values.end());
        const bool is_whole = left.last % leaves_.size == 0 || left.last == leaves_.count;
        if (!is_whole) return;
        const auto at = [&](std::size_t i) { return values[i]; };
        values = {numafork::detail::fold_by_fours<T>(std::size_t{0}, values.size(), at, combine_)};
        return;
      }
    }
    const auto join = is_in_leaf ? numafork::detail::join_in_leaf<T, Combine> : tree::join;
    for (auto&& value : right.values) {
      values.front() = join(std::move(values.front()), std::move(value), combine_);
    }
  }

  /// Whether the pieces [first, middle) and [middle, last) make one.
  [[nodiscard]] bool fit(std::uint64_t first, std::uint64_t middle, std::uint64_t last) const {
    const std::uint64_t size = leaves_.size;
    if (first % size != 0) return false;
    if (middle % size != 0) return true;
    const std::uint64_t left = middle - first;
    const bool is_whole = last - middle == left || (last == leaves_.count && last - middle < left);
    return is_whole && (first / left) % 2 == 0;
  }

  // Neighbours are combined outside the lock, since that may be slow.
  void add(std::uint64_t first, piece fresh) override {
    auto& pieces = this->pieces_;
    for (;;) {
      std::unique_lock guard{this->lock_};
      const auto after = pieces.lower_bound(first);
      const auto before = after == pieces.begin() ? pieces.end() : std::prev(after);
      piece right;
      if (before != pieces.end() && before->second.last == first &&
          fit(before->first, first, fresh.last)) {
        first = before->first;
        right = std::exchange(fresh, std::move(pieces.extract(before).mapped()));
      } else if (after != pieces.end() && after->first == fresh.last &&
                 fit(first, fresh.last, after->second.last)) {
        right = std::move(pieces.extract(after).mapped());
      } else {
        pieces.emplace_hint(after, first, std::move(fresh));
        return;
      }
      guard.unlock();
      absorb(fresh, right);
    }
  }

  numafork::detail::pieces leaves_;
  const Leaf& leaf_;
  const Combine& combine_;
};

}  // namespace numafork::mpi::detail
