// A body writes terms, and the library combines them. It is called for the same parts in every run,
// since a compiler may round a loop's last iterations differently from the others.
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string>

#include <numafork/loops/reduce.hpp>

#include "boundary.hpp"
#include "grid.hpp"

namespace numafork::detail {
namespace {

using terms_range = index_range<std::uint64_t>;

/// A body and its bounds.
class term_source {
 public:
  term_source(std::int64_t first, std::int64_t last, numafork_terms* body, void* data,
              const foreign_call& call)
      : space_{{1, {first}, {last}}, points_},
        first_{first},
        of_range_{&needed(body, "body")},
        data_{data},
        from_{call.with(body)} {}

  term_source(const numafork_box* box, numafork_box_terms* body, void* data,
              const foreign_call& call)
      : space_{needed(box, "box"), points_},
        of_box_{&needed(body, "body")},
        data_{data},
        from_{call.with(body)} {}

  [[nodiscard]] std::uint64_t points() const noexcept { return points_; }
  [[nodiscard]] const grid& space() const noexcept { return space_; }
  [[nodiscard]] origin from() const noexcept { return from_; }

  /// Calls use(terms, points) for the points numbered [from, to), some at a time.
  template <std::size_t Widest>
  [[gnu::always_inline]] void for_terms(std::uint64_t from, std::uint64_t to, std::size_t width,
                                        const auto& use) const {
    constexpr std::uint64_t most = Widest <= 4 ? 256 : 32;
    std::array<double, most * Widest> terms;
    while (from < to) {
      const std::uint64_t end = from + std::min(most, to - from);
      if (of_range_ != nullptr) {
        const auto first = static_cast<std::uint64_t>(first_);
        call_back(of_range_, static_cast<std::int64_t>(first + from),
                  static_cast<std::int64_t>(first + end), terms.data(), data_);
      } else {
        double* next = terms.data();
        space_.for_parts(from, end, [&](const numafork_box& part, std::uint64_t points) {
          call_back(of_box_, &part, std::exchange(next, next + (points * width)), data_);
        });
      }
      use(terms.data(), terms_range{std::exchange(from, end), end});
    }
  }

  /// fold(terms, points) gives the value of some of a leaf's points. There is at least one.
  template <class T, std::size_t Widest = 1>
  [[nodiscard]] T reduce(const auto& fold, const auto& combine, std::size_t width = 1) const {
    const auto leaf = [this, fold, combine, width](std::uint64_t from, std::uint64_t to) {
      T total{};
      for_terms<Widest>(from, to, width, [&](const double* terms, terms_range some) {
        const T next = fold(terms, some);
        total = some.first == from ? next : combine(total, next);
      });
      return total;
    };
    return reduce_leaves<T>(leaves_for(points_), leaf, combine, from_);
  }

 private:
  std::uint64_t points_;
  grid space_;
  std::int64_t first_ = 0;
  numafork_terms* of_range_ = nullptr;
  numafork_box_terms* of_box_ = nullptr;
  void* data_;
  origin from_;
};

[[gnu::always_inline]] inline double add_up(const double* terms, std::uint64_t count,
                                            std::size_t stride) {
  return add_in_lanes<double>(terms_range{0, count},
                              [=](std::uint64_t i) { return terms[i * stride]; });
}

void find_sum(const term_source& source, double& sum) {
  const auto fold = [](const double* terms, terms_range some)
                        __attribute__((always_inline)) { return add_up(terms, some.size(), 1); };
  sum = source.points() == 0 ? 0 : source.reduce<double>(fold, std::plus<>{});
}

template <std::size_t Widest>
void find_several(const term_source& source, std::size_t count, double* sums) {
  using totals = std::array<double, Widest>;
  const auto fold = [count](const double* terms, terms_range some) {
    totals each{};
    for (std::size_t sum = 0; sum < count; ++sum)
      each[sum] = add_up(terms + sum, some.size(), count);
    return each;
  };
  const auto add = [](totals a, const totals& b) {
    for (std::size_t sum = 0; sum < Widest; ++sum) a[sum] += b[sum];
    return a;
  };
  const totals all =
      source.points() == 0 ? totals{} : source.reduce<totals, Widest>(fold, add, count);
  std::copy_n(all.begin(), count, sums);
}

void find_sums(const term_source& source, int count, double& sums) {
  constexpr int most = 32;
  if (count < 1 || count > most) {
    throw std::invalid_argument{"numafork: there are " + std::to_string(count) +
                                " sums, but there must be from 1 to " + std::to_string(most)};
  }
  (count <= 3 ? find_several<3> : find_several<most>)(source, static_cast<std::size_t>(count),
                                                      &sums);
}

template <class Better>
void find_extreme(const term_source& source, double& value, std::int64_t* where,
                  const numafork_box& bounds) {
  struct candidate {
    double value;
    std::uint64_t point;
  };
  // The quiet comparisons, since a program may trap on invalid operations.
  const auto choose = [](candidate a, candidate b) {
    if (std::isunordered(a.value, b.value)) return std::isnan(b.value) ? a : b;
    return Better{}(b.value, a.value) ? b : a;
  };
  const auto fold = [choose](const double* terms, terms_range some) {
    candidate best{terms[0], some.first};
    const std::uint64_t count = some.size();
#pragma GCC unroll 4
    for (std::uint64_t i = 1; i < count; ++i) {
      const bool is_no_better = Better{}(0, 1) ? std::isgreaterequal(terms[i], best.value)
                                               : std::islessequal(terms[i], best.value);
      if (!is_no_better) [[unlikely]] {
        best = choose(best, {terms[i], some[i]});
      }
    }
    return best;
  };

  numafork_box at = bounds;
  if (source.points() == 0) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    value = Better{}(0, 1) ? infinity : -infinity;
    for (std::int64_t& index : at.first) index = std::max(index, INT64_MIN + 1) - 1;
  } else {
    const auto best = source.reduce<candidate>(fold, choose);
    value = best.value;
    source.space().for_parts(best.point, best.point + 1,
                             [&](const numafork_box& point, std::uint64_t) { at = point; });
  }
  if (where != nullptr) std::copy_n(std::begin(at.first), at.dimensions, where);
}

void find_exact_sum(const term_source& source, numafork_exact_sum& sum) {
  exact_parts parts;
  const pieces leaves = leaves_for(source.points());
  for_chunks(leaves.number(), source.from(), [&, leaves](std::uint64_t leaf, std::uint64_t end) {
    parts.change_own([&](exact_sum& total) {
      for (; leaf < end; ++leaf) {
        source.for_terms<1>(leaves.first(leaf), leaves.last(leaf), 1,
                            [&](const double* terms, terms_range some) {
                              for (std::uint64_t i = 0; i < some.size(); ++i) total += terms[i];
                            });
      }
    });
  });
  to_c(parts.total(), sum);
}

}  // namespace
}  // namespace numafork::detail

using numafork::detail::find_extreme;
using numafork::detail::foreign_call;
using numafork::detail::from_c;
using numafork::detail::guarded;
using numafork::detail::needed;
using numafork::detail::term_source;

numafork_status numafork_parallel_sum(int64_t first, int64_t last, numafork_terms* body, void* data,
                                      double* sum) {
  const foreign_call call;
  return guarded([&] { find_sum(term_source{first, last, body, data, call}, needed(sum, "sum")); });
}

numafork_status numafork_parallel_sum_box(const numafork_box* box, numafork_box_terms* body,
                                          void* data, double* sum) {
  const foreign_call call;
  return guarded([&] { find_sum(term_source{box, body, data, call}, needed(sum, "sum")); });
}

numafork_status numafork_parallel_sums(int64_t first, int64_t last, numafork_terms* body,
                                       void* data, int count, double* sums) {
  const foreign_call call;
  return guarded(
      [&] { find_sums(term_source{first, last, body, data, call}, count, needed(sums, "sums")); });
}

numafork_status numafork_parallel_sums_box(const numafork_box* box, numafork_box_terms* body,
                                           void* data, int count, double* sums) {
  const foreign_call call;
  return guarded(
      [&] { find_sums(term_source{box, body, data, call}, count, needed(sums, "sums")); });
}

numafork_status numafork_parallel_min(int64_t first, int64_t last, numafork_terms* body, void* data,
                                      double* value, int64_t* where) {
  const foreign_call call;
  return guarded([&] {
    find_extreme<std::less<>>({first, last, body, data, call}, needed(value, "value"), where,
                              {1, {first}, {last}});
  });
}

numafork_status numafork_parallel_max(int64_t first, int64_t last, numafork_terms* body, void* data,
                                      double* value, int64_t* where) {
  const foreign_call call;
  return guarded([&] {
    find_extreme<std::greater<>>({first, last, body, data, call}, needed(value, "value"), where,
                                 {1, {first}, {last}});
  });
}

numafork_status numafork_parallel_min_box(const numafork_box* box, numafork_box_terms* body,
                                          void* data, double* value, int64_t* where) {
  const foreign_call call;
  return guarded([&] {
    find_extreme<std::less<>>({box, body, data, call}, needed(value, "value"), where,
                              needed(box, "box"));
  });
}

numafork_status numafork_parallel_max_box(const numafork_box* box, numafork_box_terms* body,
                                          void* data, double* value, int64_t* where) {
  const foreign_call call;
  return guarded([&] {
    find_extreme<std::greater<>>({box, body, data, call}, needed(value, "value"), where,
                                 needed(box, "box"));
  });
}

numafork_status numafork_parallel_exact_sum(int64_t first, int64_t last, numafork_terms* body,
                                            void* data, numafork_exact_sum* sum) {
  const foreign_call call;
  return guarded(
      [&] { find_exact_sum(term_source{first, last, body, data, call}, needed(sum, "sum")); });
}

numafork_status numafork_parallel_exact_sum_box(const numafork_box* box, numafork_box_terms* body,
                                                void* data, numafork_exact_sum* sum) {
  const foreign_call call;
  return guarded([&] { find_exact_sum(term_source{box, body, data, call}, needed(sum, "sum")); });
}

void numafork_exact_sum_add(numafork_exact_sum* sum, const double* terms, size_t count) {
  numafork::exact_sum total = from_c(*sum);
  for (std::size_t i = 0; i < count; ++i) total += terms[i];
  numafork::detail::to_c(total, *sum);
}

void numafork_exact_sum_merge(numafork_exact_sum* sum, const numafork_exact_sum* other) {
  numafork::detail::to_c(from_c(*sum) + from_c(*other), *sum);
}

double numafork_exact_sum_value(const numafork_exact_sum* sum) { return from_c(*sum).value(); }
