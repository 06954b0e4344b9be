// One process's pools, faults and programs. A seed fixes all of them, but not the timing.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <random>

#include "faults.hpp"
#include "random_program.hpp"

namespace soak {

class dice {
 public:
  explicit dice(std::uint64_t seed) : random_{seed} {}

  std::uint64_t operator()() { return random_(); }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

 private:
  std::mt19937_64 random_;
};

class scenario {
 public:
  /// Configures the process and its common pool, so it must come first. SIGALRM ends a hang.
  /// Ranks share only the odds of faults, since one's fault fails a call on all.
  explicit scenario(std::uint64_t seed, int rank = 0);

  /// Other threads run random programs while this one calls `meanwhile`. Returns the exit status.
  [[nodiscard]] int run(const std::function<void()>& meanwhile);

  [[nodiscard]] numafork::pool_options options();

  test::random_program program;

 private:
  void call(std::uint64_t seed) const;

  dice roll_;
  fault_odds odds_;
};

}  // namespace soak
