#include <cmath>
#include <deque>
#include <memory>
#include <numeric>
#include <random>

#include "support.hpp"

namespace {

struct Sort : test::in_pools {};
TEST_IN_POOLS(Sort);

/// Random, few values, sorted, reversed, all equal, organ pipe, sorted but for its end, saw.
std::vector<std::vector<int>> patterns(int n) {
  std::mt19937 random{1};
  std::vector<std::vector<int>> all(8);
  for (int i = 0; i < n; ++i) {
    const int any = static_cast<int>(random() >> 1U);
    const std::array keys{any, any % 3, i, n - i, 7, std::min(i, n - i), (i + 1) % n, i % 100};
    for (std::size_t p = 0; p < all.size(); ++p) all[p].push_back(keys.at(p));
  }
  return all;
}

TEST_P(Sort, MatchesTheStandardSortInFewComparisonsOnEveryPattern) {
  run([] {
    for (const int n : {0, 1, 2, 16, 17, 300, 5000, 70'000}) {
      for (std::vector<int>& keys : patterns(n)) {
        std::vector<int> expected = keys;
        std::ranges::sort(expected, std::greater{});
        nf::per_worker<long> comparisons;
        std::atomic<long> outside{0};
        nf::parallel_sort(keys, [&](int a, int b) {
          nf::this_worker::index() < 0 ? ++outside : ++comparisons.local();
          return a > b;
        });
        ASSERT_EQ(keys, expected);
        const auto counts = comparisons.all();
        EXPECT_LE(std::accumulate(counts.begin(), counts.end(), outside.load()),
                  3 * n * std::log2(n + 2));
      }
    }
  });
}

TEST_P(Sort, TheStableSortKeepsEqualElementsInOrder) {
  struct item {
    int key;
    int position;
  };
  run([] {
    for (const int n : {0, 1, 17, 300, 20'000}) {
      for (const std::vector<int>& keys : patterns(n)) {
        std::vector<item> items;
        for (const int key : keys) items.push_back({key, static_cast<int>(items.size())});
        nf::parallel_stable_sort(items, [](item a, item b) { return a.key < b.key; });
        const auto out_of_order = [](item a, item b) {
          return std::pair{a.key, a.position} >= std::pair{b.key, b.position};
        };
        ASSERT_EQ(std::ranges::adjacent_find(items, out_of_order), items.end());
      }
    }
  });
}

TEST_P(Sort, BothTakeMoveOnlyElementsInAnyRandomAccessRange) {
  run([] {
    const auto less = [](const auto& a, const auto& b) { return *a < *b; };
    for (const bool stable : {false, true}) {
      std::deque<std::unique_ptr<int>> items;
      for (int i = 0; i < 40'000; ++i) items.push_back(std::make_unique<int>(i * 7919 % 40'000));
      stable ? nf::parallel_stable_sort(items, less) : nf::parallel_sort(items, less);
      EXPECT_TRUE(
          std::ranges::all_of(items, [next = 0](auto& item) mutable { return *item == next++; }));
    }
  });
}

bool is_greater(int a, int b) { return a > b; }

TEST_P(Sort, TakesAPlainFunctionAndABuiltInArray) {
  run([] {
    int keys[] = {2, 3, 1};  // NOLINT(modernize-avoid-c-arrays)
    nf::parallel_sort(keys, is_greater);
    EXPECT_THAT(keys, testing::ElementsAre(3, 2, 1));
  });
}

TEST(SortAdversary, CannotMakeItQuadratic) {
  // Values are decided only when compared, so that each pivot turns out to be among the smallest.
  constexpr int n = 20'000;
  std::vector<int> values(n, n);
  std::vector<std::size_t> items(n);
  std::iota(items.begin(), items.end(), 0);
  std::swap(items[0], items[1]);
  values[0] = 0;
  values[1] = 1;
  int decided = 2;
  std::size_t candidate = 0;
  long comparisons = 0;
  const auto less = [&](std::size_t a, std::size_t b) {
    ++comparisons;
    if (values[a] == n && values[b] == n) values[a == candidate ? a : b] = decided++;
    if (values[a] == n || values[b] == n) candidate = values[a] == n ? a : b;
    return values[a] < values[b];
  };
  nf::pool{{.workers = 1}}.invoke([&] { nf::parallel_sort(items, less); });
  EXPECT_LT(comparisons, 6 * n * std::log2(n));
  EXPECT_TRUE(std::ranges::is_sorted(items, {}, [&](std::size_t i) { return values[i]; }));
}

static_assert(!nf::parallel_sortable<std::vector<bool>&, std::less<>>);

}  // namespace
