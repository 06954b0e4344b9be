#include <new>
#include <system_error>

#include "family.hpp"

double visit_point(std::int64_t point, void* family) try {
  return static_cast<double>(static_cast<test::family*>(family)->visit(point));
} catch (test::planned_failure) {
  numafork_fail("planned");
  return 0;
}

namespace test {
namespace {

template <int First, int Last>
void visit_children(void* self) {
  for (int child = First; child < Last; ++child) visit_point((100 * child) + 7, self);
}

void write_terms(std::int64_t first, std::int64_t last, double* terms, void* self) {
  while (first < last) *terms++ = visit_point(first++, self);
}

/// For a box of 3 by 100: each point, and 1.
void write_pairs(const numafork_box* part, double* terms, void* self) {
  for (auto row = part->first[0]; row < part->last[0]; ++row) {
    for (auto column = part->first[1]; column < part->last[1]; ++column) {
      *terms++ = visit_point((100 * row) + column, self);
      *terms++ = 1;
    }
  }
}

}  // namespace

void family::check(int status) const {
  if (status == NUMAFORK_TASK_FAILED) throw planned_failure{};
  if (status == NUMAFORK_NO_MEMORY) throw std::bad_alloc{};
  if (status == NUMAFORK_SYSTEM_ERROR) throw std::system_error{std::error_code{}};
  require(status == NUMAFORK_OK);
}

void family::by_c_tasks(std::uint64_t way) {
  if (way % 4 == 0)
    return check(numafork_join(visit_children<0, 1>, this, visit_children<1, 3>, this));
  if (way % 4 == 1) return check(numafork_pool_invoke(nullptr, visit_children<0, 3>, this));
  if (way % 4 == 2) return check(numafork_unpinned(visit_children<0, 3>, this));
  numafork_group* group = nullptr;
  check(numafork_group_create(&group));
  const std::array statuses{numafork_group_fork(group, visit_children<0, 2>, this),
                            numafork_group_fork(group, visit_children<2, 3>, this),
                            numafork_group_join(group), numafork_group_destroy(group)};
  for (const numafork_status each : statuses) check(each);
}

void family::by_c_loops(std::uint64_t way) {
  std::array<double, 2> results{};
  switch (way % 5) {
    case 0: {
      const auto body = [](std::int64_t first, std::int64_t last, void* self) {
        while (first < last) visit_point(first++, self);
      };
      return check(numafork_parallel_for(0, points, body, this));
    }
    case 1:
      check(numafork_parallel_sum(0, points, write_terms, this, results.data()));
      return require(results[0] == total);
    case 2: {
      const numafork_box rows{2, {0, 0}, {3, 100}};
      check(numafork_parallel_sums_box(&rows, write_pairs, this, 2, results.data()));
      return require(results[0] == total && results[1] == points);
    }
    case 3: {
      std::int64_t where = 0;
      check(numafork_parallel_max(0, points, write_terms, this, results.data(), &where));
      return require(where == points - 1);
    }
    default: {
      void* memory = nullptr;
      check(numafork_allocate(1, sizeof(numafork_exact_sum), nullptr, &memory));
      const std::unique_ptr<void, decltype(&numafork_free)> owned{memory, numafork_free};
      auto* const exact = static_cast<numafork_exact_sum*>(memory);
      check(numafork_parallel_exact_sum(0, points, write_terms, this, exact));
      require(numafork_exact_sum_value(exact) == total);
    }
  }
}

void family::by_fortran(std::uint64_t way) {
  if (owner.in_fortran == nullptr) return by_forks(way);
  check(owner.in_fortran(static_cast<int>(way % 1000), this));
}

}  // namespace test
