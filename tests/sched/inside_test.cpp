// What the interface does not show.
#include <gtest/gtest.h>

#include <set>
#include <thread>

#include "core/scheduler.hpp"

namespace {

TEST(Board, SignalsFanOutAlongTheTopologyInLogarithmicSteps) {
  numafork::detail::scheduler& pool =
      *numafork::detail::scheduler::start({.topology = "pack:2 l3:8 core:8 pu:1"});
  const auto& workers = pool.config().placement.workers;
  const auto depth = [&](const auto& self, numafork::worker_range seats) -> int {
    if (seats.last - seats.first == 1) return 0;
    const int half = pool.seats().middle(seats);
    const auto at = [&](int index) { return workers.at(static_cast<std::size_t>(index)); };
    for (const auto domain :
         {&numafork::plan::worker::package, &numafork::plan::worker::cache_group}) {
      if (at(seats.first).*domain != at(seats.last - 1).*domain) {
        EXPECT_NE(at(half - 1).*domain, at(half).*domain);
      }
    }
    return 1 + std::max(self(self, {seats.first, half}), self(self, {half, seats.last}));
  };
  EXPECT_EQ(depth(depth, {0, 128}), 7);
  numafork::detail::scheduler::dispose(&pool);
}

TEST(Inbox, ThreadsSubmitToLanesOfTheirOwn) {
  numafork::detail::scheduler& pool = *numafork::detail::scheduler::start({.workers = 1});
  std::set<const void*> lanes;
  for (int thread = 0; thread < 8; ++thread) {
    std::jthread{[&] { lanes.insert(&pool.seats().jobs().own_lane()); }}.join();
  }
  EXPECT_EQ(lanes.size(), 8);
  numafork::detail::scheduler::dispose(&pool);
}

}  // namespace
