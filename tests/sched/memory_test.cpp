// Where pages really lie is tested in a guest with two sockets: see process/guest_test.cpp.
#include <sys/mman.h>

#include <numeric>
#include <set>

#include "support.hpp"

namespace {

using test::is_rejected_with;

TEST(Array, IsValueInitialisedAndAlignedAtAnySizeAndPlacement) {
  const int node = nf::this_machine().cpus[0].numa_node;
  for (const nf::placement& where :
       {nf::placement::like_loops(), nf::placement::interleaved(), nf::placement::high_bandwidth(),
        nf::placement::on_node(node)}) {
    for (const std::size_t n : {0U, 1U, 8192U, 1'000'001U}) {
      const nf::array<double> zeros(n, where);
      EXPECT_EQ(std::ranges::count(zeros, 0), n);
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(zeros.data()) % 64, 0);
    }
  }
}

TEST(Array, CopiesMovesAndDestroysItsElements) {
  const auto token = std::make_shared<int>();
  {
    nf::array<std::shared_ptr<int>> first(10'000, token);
    nf::array<std::shared_ptr<int>> second = first;
    EXPECT_EQ(token.use_count(), 20'001);
    second = std::move(first);
    EXPECT_EQ(second.size(), 10'000);
    EXPECT_EQ(token.use_count(), 10'001);
  }
  EXPECT_EQ(token.use_count(), 1);
}

TEST(Array, AConstructorThatThrowsLeavesNoElement) {
  struct fragile {
    explicit fragile(std::shared_ptr<int> from) : held{std::move(from)} {}
    fragile(const fragile& other) : held{other.held.use_count() > 50 ? throw 1 : other.held} {}
    std::shared_ptr<int> held;
  };
  const fragile original{std::make_shared<int>()};
  EXPECT_THROW(nf::array<fragile>(100, original), int);
  EXPECT_EQ(original.held.use_count(), 1);
}

TEST(Array, TooLargeARequestThrowsBadAlloc) {
  for (const std::size_t n : {SIZE_MAX, SIZE_MAX / 8, std::size_t{1} << 55U}) {
    EXPECT_THROW(nf::array<double>{n}, std::bad_alloc);
    EXPECT_THROW(nf::scratch<double>{n}, std::bad_alloc);
  }
}

TEST(Array, ReportsANodeForEachPage) {
  const nf::array<std::byte> bytes(100 * nf::page_size());
  EXPECT_THAT(bytes.page_nodes().size(), testing::AnyOf(100, 101));
}

TEST(Placement, BadOnesAreRejectedByCause) {
  const nf::box small{{0, 4}, {0, 4}};
  const nf::box large{{0, 4}, {0, 5}};
  EXPECT_EQ(nf::array<int>(small, large).size(), 20);
  EXPECT_THAT([] { return nf::placement::on_node(999); }, is_rejected_with("node 999"));
  EXPECT_THAT([&] { return nf::placement::like_loops(large, small); }, is_rejected_with("inside"));
  EXPECT_THAT([&] { return nf::array<int>(7, nf::placement::like_loops(small, large)); },
              is_rejected_with("20 points", "7 elements"));
}

TEST(Placement, MovingMemoryKeepsItsContents) {
  std::vector<int> numbers(100'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  nf::place(std::span{numbers}.subspan(3));
  EXPECT_TRUE(std::ranges::equal(numbers, std::views::iota(0, 100'000)));
}

TEST(Allocator, ServesAGrowingVectorAndMovesBetweenPlacements) {
  std::vector<int, nf::allocator<int>> numbers{nf::allocator<int>{nf::placement::interleaved()}};
  for (int i = 0; i < 100'000; ++i) numbers.push_back(i);
  std::vector<int, nf::allocator<int>> other(3);
  EXPECT_TRUE(other.get_allocator() == nf::allocator<double>{});
  other = std::move(numbers);
  EXPECT_TRUE(std::ranges::equal(other, std::views::iota(0, 100'000)));
}

TEST(Scratch, ALaterStepGetsTheSameMemory) {
  const auto step = [](std::size_t n) {
    nf::scratch<double> large(n);
    nf::scratch<double> second(n);
    nf::scratch<int> small(100);
    std::ranges::fill(large, 1);
    return std::set<const void*>{large.data(), second.data(), small.data()};
  };
  const auto first = step(500'000);
  EXPECT_EQ(first.size(), 3);
  EXPECT_EQ(step(500'000), first);
  EXPECT_EQ(step(499'000), first);
}

TEST(Scratch, MemoryThatIsNoLongerAskedForIsFreed) {
  const auto is_mapped = [](void* address) {
    auto* const page =
        static_cast<char*>(address) - (reinterpret_cast<std::uintptr_t>(address) % nf::page_size());
    return msync(page, 1, MS_ASYNC) == 0;
  };
  void* const kept = nf::scratch<char>(1 << 20).data();
  EXPECT_TRUE(is_mapped(kept));
  nf::release_scratch();
  EXPECT_FALSE(is_mapped(kept));
}

TEST(PerWorker, GivesEachTaskItsOwnValueOnItsOwnLine) {
  nf::pool{{.workers = 5}}.invoke([] {
    nf::per_worker<long> totals{1};
    nf::parallel_for(0, 100'000, [&](int i) { totals.local() += i; });
    const auto all = totals.all();
    EXPECT_EQ(std::accumulate(all.begin(), all.end(), 0L), 4'999'950'005);
    EXPECT_GE(reinterpret_cast<char*>(&totals[1]) - reinterpret_cast<char*>(&totals[0]), 128);
  });
}

TEST(PerWorker, IsRefusedOutsideItsPool) {
  nf::per_worker<int> values;
  EXPECT_THROW(static_cast<void>(values.local()), std::logic_error);
  EXPECT_THROW(nf::pool{}.invoke([&] { return values.local(); }), std::logic_error);
}

TEST(Replicated, HasOneCopyForEachNode) {
  nf::pool pool{{.topology = "pack:2 numa:1 core:2 pu:1"}};
  const auto table = pool.invoke([] { return nf::replicated{std::string(100, 'x')}; });
  std::array<const std::string*, 4> copies{};
  pool.on_each_worker(
      [&] { copies.at(static_cast<std::size_t>(nf::this_worker::index())) = &*table; });
  EXPECT_EQ(copies[0], copies[1]);
  EXPECT_EQ(copies[2], copies[3]);
  EXPECT_NE(copies[0], copies[2]);
  EXPECT_EQ(*copies[3], *table);
}

}  // namespace
