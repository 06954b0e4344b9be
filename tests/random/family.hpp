// A node of a random program, and the ways in which it can add up its three children.
#pragma once

#include <numafork.h>

#include <atomic>
#include <concepts>
#include <cstdint>

#include "random_program.hpp"

namespace nf = numafork;

namespace test {

struct planned_failure {};

/// The program counts these, so that it can wait for those that an exception left in a pool.
class child {
 public:
  child(const random_program& owner, std::uint64_t seed, int depth, bool is_serial) noexcept
      : owner_{owner}, seed_{seed}, depth_{depth}, is_serial_{is_serial} {
    ++owner_.children_;
  }
  child(const child& other) noexcept
      : child{other.owner_, other.seed_, other.depth_, other.is_serial_} {}
  child& operator=(const child&) = delete;
  ~child() { --owner_.children_; }

  std::uint64_t operator()() const { return owner_.value(seed_, depth_, is_serial_); }

 private:
  const random_program& owner_;
  std::uint64_t seed_;
  int depth_;
  bool is_serial_;
};

struct family {
  /// Loops cover this many points. Three of them call a child, and the points add up to `total`.
  static constexpr int points = 300;
  static constexpr int total = points * (points - 1) / 2;

  [[nodiscard]] std::uint64_t add(std::uint64_t choice);

  void by_forks(std::uint64_t way);
  void by_groups(std::uint64_t way);
  void by_futures(std::uint64_t way);
  void by_graph(std::uint64_t way);
  void by_loops(std::uint64_t way);
  void by_algorithms(std::uint64_t way);
  void by_arrays(std::uint64_t way);
  void by_c_tasks(std::uint64_t way);
  void by_c_loops(std::uint64_t way);
  void by_fortran(std::uint64_t way);

  void require(bool holds) const { owner.require(holds); }
  [[nodiscard]] std::uint64_t at(std::integral auto point) const {
    if (point % 100 != 7) return 0;
    if (point < 100) return a();
    return point < 200 ? b() : c();
  }
  /// Adds the point's child, if it has one, and returns the point.
  auto visit(std::integral auto point) { return sum += at(point), point; }
  [[nodiscard]] auto adding(const child& term) {
    return [this, term] { sum += term(); };
  }
  [[nodiscard]] nf::pool& pool(std::uint64_t way) const {
    return owner.pools[way / 16 % owner.pools.size()];
  }
  /// Throws what C++ would have.
  void check(int status) const;

  const random_program& owner;
  child a, b, c;
  std::atomic<std::uint64_t> sum{0};
};

}  // namespace test

/// family::visit, for C and Fortran.
extern "C" double visit_point(std::int64_t point, void* family);
