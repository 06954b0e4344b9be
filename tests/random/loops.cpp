#include <algorithm>
#include <functional>
#include <ranges>
#include <vector>

#include "family.hpp"

namespace test {

void family::by_loops(std::uint64_t way) {
  const auto visiting = [&](int point) { return visit(point); };
  const nf::grain given{way / 8 % 3};
  switch (way % 6) {
    case 0:
      return nf::parallel_for(0, 3, [&](int i) { visit((100 * i) + 7); }, given);
    case 1:
      sum = nf::parallel_sum(0, points, [&](int point) { return at(point); }, given);
      return;
    case 2: {
      nf::per_worker<std::uint64_t> sums;
      nf::parallel_for(nf::box{{0, 3}, {0, 100}}, [&](auto row, auto column) {
        const std::uint64_t term = at((row * 100) + column);
        sums.local() += term;
      });
      for (const std::uint64_t some : sums.all()) sum += some;
      return;
    }
    case 3:
      return require(nf::parallel_exact_sum(0, points, visiting).value() == total);
    case 4:
      return require(nf::parallel_reduce(0, points, 0.0, visiting, std::plus{}, given) == total);
    default: {
      // It does not commute.
      const auto glue = [&](nf::index_range<int> left, nf::index_range<int> right) {
        return require(left.last == right.first), nf::index_range{left.first, right.last};
      };
      const auto visit_all = [&](nf::index_range<int> part) {
        for (int point = part.first; point < part.last; ++point) visit(point);
        return part;
      };
      const nf::index_range none{0, 0};
      require(nf::parallel_reduce_chunks(0, points, none, visit_all, glue, given).size() == points);
    }
  }
}

void family::by_algorithms(std::uint64_t way) {
  const auto all = std::views::iota(0, points);
  const auto visiting = [&](int point) { return visit(point); };
  std::vector<int> out(points);
  switch (way % 6) {
    case 0:
      return nf::parallel_for_each(all, visiting);
    case 1:
      nf::parallel_transform(all, out.begin(), visiting);
      return require(std::ranges::equal(out, all));
    case 2:
      return require(nf::parallel_transform_reduce(all, 0, std::plus{}, visiting) == total);
    case 3:
      return require(*nf::parallel_find_if(all, [&](int i) { return visit(i) >= 250; }) == 250);
    case 4:
      return require(!nf::parallel_any_of(all, [&](int i) { return visit(i) < 0; }));
    default:
      out.erase(nf::parallel_copy_if(all, out.begin(), [&](int i) { return visit(i) < 150; }),
                out.end());
      require(std::ranges::equal(out, std::views::iota(0, 150)));
  }
}

void family::by_arrays(std::uint64_t way) {
  constexpr std::uint64_t count = 9000;
  const nf::region named{"arrays"};
  const auto shuffle = [](auto& keys) {
    nf::parallel_for(0U, count, [&](auto i) { keys[i] = i * 7 % count; });
  };
  // Sorting is rare, since it is slow under the sanitizers.
  if (way % 16 == 0) {
    nf::array<std::uint64_t> keys(count);
    nf::scratch<std::uint64_t> totals(count);
    shuffle(keys);
    nf::parallel_sort(keys);
    nf::parallel_inclusive_scan(keys, totals.begin());
    require(totals[99] == 4950 && totals[count - 1] == count * (count - 1) / 2);
  } else if (way % 16 == 1) {
    std::vector<std::uint64_t, nf::allocator<std::uint64_t>> keys(count,
                                                                  nf::placement::interleaved());
    shuffle(keys);
    nf::place(keys);
    nf::parallel_stable_sort(keys, [](auto x, auto y) { return x % 2 < y % 2; });
    nf::parallel_exclusive_scan(keys, keys.begin(), std::uint64_t{0});
    require(keys[3] == 14 + 28 && keys[count / 2] == count / 2 * ((count / 2) - 1));
    nf::release_scratch();
  } else if (way % 2 == 0) {
    const nf::replicated table{std::vector{7, 107, 207}};
    return nf::parallel_for(0U, 3U, [&](auto i) { visit(table.local()[i]); });
  }
  nf::sleep_now();
  sum = a() + b() + c();
}

}  // namespace test
