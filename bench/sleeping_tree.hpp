// An uneven tree whose leaves sleep, so that a few real cores can carry a big machine's workers.
#pragma once

#include <atomic>
#include <chrono>
#include <random>
#include <thread>
#include <vector>

#include <numafork/numafork.hpp>

namespace bench {

struct sleeping_run {
  double efficiency;      ///< The leaves' own time over all the workers' time.
  double crossing_share;  ///< Of steals, those whose thief and victim are on different sockets.
  double crossings_per_leaf;
};

/// Each node gives from 10% to 90% of its leaves to its first child. A leaf's time is `nap`.
inline sleeping_run run_sleeping_tree(numafork::pool& pool, const std::vector<int>& socket_of,
                                      int leaves, std::chrono::nanoseconds nap, unsigned seed) {
  std::atomic<int> steals{0};
  std::atomic<int> crossings{0};
  const auto here = [] { return static_cast<std::size_t>(numafork::this_worker::index()); };

  const auto walk = [&](const auto& self, int size, std::uint_fast32_t state) -> void {
    if (size == 1) return std::this_thread::sleep_for(nap);
    std::mt19937 random{state};
    const int percent = 10 + static_cast<int>(random() % 81);
    const int first = std::clamp(size * percent / 100, 1, size - 1);
    numafork::join([&, next = random()] { self(self, first, next); },
                   [&, next = random(), victim = here()] {
                     steals += static_cast<int>(here() != victim);
                     crossings += static_cast<int>(socket_of[here()] != socket_of[victim]);
                     self(self, size - first, next);
                   });
  };

  const auto start = std::chrono::steady_clock::now();
  pool.invoke([&] { walk(walk, leaves, seed); });
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {nap * leaves / pool.size() / elapsed, static_cast<double>(crossings) / steals,
          static_cast<double>(crossings) / leaves};
}

}  // namespace bench
