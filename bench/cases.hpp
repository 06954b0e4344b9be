// Each kernel with its input and the check of its answer.
#pragma once

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <vector>

#include "kernels.hpp"
#include "uts.hpp"

namespace bench {

/// A case whose whole input is in its code. `answer` is not const, so it is not folded away.
template <class Value>
struct expecting {
  Value expected;
  Value answer{};
  [[nodiscard]] bool is_right() const { return answer == expected; }
};

struct fib_case : expecting<std::int64_t> {
  int n;
  template <class Runtime>
  void run() {
    answer = fib<Runtime>(n);
  }
};

struct skynet_case : expecting<std::int64_t> {
  std::int64_t leaves;
  template <class Runtime>
  void run() {
    answer = skynet<Runtime>(0, leaves);
  }
};

struct queens_case : expecting<std::int64_t> {
  unsigned n;
  template <class Runtime>
  void run() {
    answer = queens<Runtime>((1U << n) - 1, 0, 0);
  }
};

struct uts_case : expecting<uts::counts> {
  explicit uts_case(const uts::tree& shape) : expecting{shape.published}, tree{shape} {}
  uts::tree tree;
  template <class Runtime>
  void run() {
    answer = uts::count<Runtime>(tree, tree.root());
  }
};

class tree_case : public expecting<std::int64_t> {
 public:
  explicit tree_case(unsigned levels) : expecting{0}, nodes_((std::size_t{1} << levels) - 1) {
    build(nodes_);
  }
  template <class Runtime>
  void run() {
    answer = tree_sum<Runtime>(nodes_.data());
  }

 private:
  const tree_node* build(std::span<tree_node> nodes) {
    if (nodes.empty()) return nullptr;
    const std::size_t half = nodes.size() / 2;
    nodes[0] = {build(nodes.subspan(1, half)), build(nodes.subspan(1 + half)),
                nodes.data() - nodes_.data()};
    expected += nodes[0].value;
    return nodes.data();
  }

  std::vector<tree_node> nodes_;
};

/// Many tiny tasks from one parent.
class flat_case {
 public:
  explicit flat_case(int tasks) : runs_(static_cast<std::size_t>(tasks)) {}
  template <class Runtime>
  void run() {
    ++rounds_;
    Runtime::each(static_cast<int>(runs_.size()),
                  [counts = runs_.data()](int task) { ++counts[task]; });
  }
  [[nodiscard]] bool is_right() const {
    return std::ranges::count(runs_, rounds_) == std::ssize(runs_);
  }

 private:
  std::vector<int> runs_;
  int rounds_ = 0;
};

/// A(i, k) = (i + k) mod 3 and B(k, j) = (k + j) mod 5, so C(i, j) depends on i mod 3 and j mod 5.
class multiply_case {
 public:
  explicit multiply_case(std::size_t side) : side_{side}, a_(side * side), b_(a_), c_(a_) {
    for_each_element([&](std::size_t at, std::size_t row, std::size_t column) {
      a_[at] = static_cast<double>((row + column) % 3);
      b_[at] = static_cast<double>((row + column) % 5);
    });
  }
  template <class Runtime>
  void run() {
    ++rounds_;
    multiply<Runtime>(c_.data(), a_.data(), b_.data(), side_);
  }
  [[nodiscard]] bool is_right() const {
    std::array<std::array<std::size_t, 5>, 3> product{};
    for (std::size_t entry = 0; entry < 15; ++entry) {
      const std::size_t i = entry / 5;
      const std::size_t j = entry % 5;
      for (std::size_t k = 0; k < side_; ++k) product[i][j] += ((i + k) % 3) * ((k + j) % 5);
    }
    bool right = true;
    for_each_element([&](std::size_t at, std::size_t row, std::size_t column) {
      right &= c_[at] == static_cast<double>(rounds_ * product[row % 3][column % 5]);
    });
    return right;
  }

 private:
  void for_each_element(const auto& visit) const {
    for (std::size_t at = 0; at < a_.size(); ++at) {
      std::size_t row = at / matrix_tile % matrix_tile;
      std::size_t column = at % matrix_tile;
      for (std::size_t size = matrix_tile; size < side_; size *= 2) {
        const std::size_t quadrant = at / (size * size) % 4;
        row += quadrant / 2 * size;
        column += quadrant % 2 * size;
      }
      visit(at, row, column);
    }
  }

  std::size_t side_;
  std::vector<double> a_, b_, c_;
  std::size_t rounds_ = 0;
};

/// Sorts a shuffle of 0 to n - 1.
class sort_case {
 public:
  explicit sort_case(std::size_t n) : input_(n), output_(n), spare_(n) {
    std::iota(input_.begin(), input_.end(), 0U);
    std::ranges::shuffle(input_, std::mt19937{1});
  }
  template <class Runtime>
  void run() {
    merge_sort<Runtime>(input_.data(), output_, spare_);
  }
  [[nodiscard]] bool is_right() const {
    return std::ranges::all_of(output_,
                               [next = 0U](std::uint32_t key) mutable { return key == next++; });
  }

 private:
  std::vector<std::uint32_t> input_, output_, spare_;
};

struct leibniz_case {
  std::int64_t terms;
  double pi = 0;
  template <class Runtime>
  void run() {
    pi = leibniz<Runtime>(0, terms);
  }
  /// After an even number of terms, the series is short by almost exactly 1 / terms.
  [[nodiscard]] bool is_right() const {
    return std::abs(pi + (1 / static_cast<double>(terms)) - std::numbers::pi) < 1e-12;
  }
};

/// Calls `add(name, make)` for each case, where make() builds it.
void for_each_case(const auto& add) {
  add("fib(34)", [] { return fib_case{{5702887}, 34}; });
  add("tree sum, 4M nodes", [] { return tree_case{22}; });
  add("skynet, 10M leaves", [] { return skynet_case{{49999995000000}, 10'000'000}; });
  add("13 queens", [] { return queens_case{{73712}, 13}; });
  add("UTS T1", [] { return uts_case{uts::t1}; });
  add("UTS T3", [] { return uts_case{uts::t3}; });
  add("multiply, side 1024", [] { return multiply_case{1024}; });
  add("merge sort, 4M keys", [] { return sort_case{4'000'000}; });
  add("Leibniz, 2e8 terms", [] { return leibniz_case{200'000'000}; });
  add("fib(5)", [] { return fib_case{{5}, 5}; });
  add("fib(18)", [] { return fib_case{{2584}, 18}; });
  add("merge sort, 20k keys", [] { return sort_case{20'000}; });
  add("flat, 100k tasks", [] { return flat_case{100'000}; });
}

}  // namespace bench
