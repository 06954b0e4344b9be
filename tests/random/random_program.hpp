// Seeded random programs that mix every feature, and must give their serial result.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include <numafork/numafork.hpp>

namespace test {

[[nodiscard]] inline std::uint64_t next_random(std::uint64_t state) {
  state = (state ^ (state >> 31U)) * 0x9e3779b97f4a7c15;
  return (state ^ (state >> 29U)) + 1;
}

/// A tree of nodes that each add up three children, in a way that the node's seed picks. One that
/// runs out of memory or threads starts again serially. It must outlive its pools.
class random_program {
 public:
  /// With no pools, it is serial.
  std::span<numafork::pool> pools;
  /// Adds up a family's children, and returns a numafork_status. It may be null.
  int (*in_fortran)(int way, void* family) = nullptr;
  mutable std::atomic<int> faults_met{0};
  mutable std::atomic<int> broken_promises{0};

  void require(bool holds) const { broken_promises += holds ? 0 : 1; }

  /// Empty if a planned exception escapes.
  [[nodiscard]] std::optional<std::uint64_t> outcome(std::uint64_t seed, int depth) const;

  /// Waits for the jobs that an exception left behind, which may be using any of the pools.
  void settle() const;

 private:
  friend class child;

  [[nodiscard]] std::uint64_t value(std::uint64_t seed, int depth, bool is_serial) const;

  mutable std::atomic<long> children_{0};
};

}  // namespace test
