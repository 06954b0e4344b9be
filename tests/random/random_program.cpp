#include "random_program.hpp"

#include <system_error>
#include <thread>

#include "family.hpp"

using namespace std::chrono_literals;

namespace test {

std::uint64_t family::add(std::uint64_t choice) {
  constexpr auto kinds = std::to_array(
      {&family::by_forks, &family::by_forks, &family::by_forks, &family::by_forks,
       &family::by_groups, &family::by_groups, &family::by_groups, &family::by_futures,
       &family::by_futures, &family::by_graph, &family::by_loops, &family::by_algorithms,
       &family::by_arrays, &family::by_c_tasks, &family::by_c_loops, &family::by_fortran});
  const int index = nf::this_worker::index();
  (this->*kinds.at(choice % kinds.size()))(choice / kinds.size());
  require(index == nf::this_worker::index());
  return sum;
}

std::uint64_t random_program::value(std::uint64_t seed, int depth, bool is_serial) const {
  if (depth == 0) {
    if (seed % 499 == 0) throw planned_failure{};
    if (seed % 301 == 0 && !is_serial) std::this_thread::sleep_for(30us);
    return seed;
  }
  const auto nth = [&](std::uint64_t i) {
    return child{*this, next_random(seed + i), depth - 1, is_serial};
  };
  try {
    return is_serial ? nth(0)() + nth(1)() + nth(2)()
                     : family{*this, nth(0), nth(1), nth(2)}.add(seed >> 20U);
  } catch (planned_failure) {
    if (seed % 4 != 0) return 1;
    throw;
  } catch (const std::bad_alloc&) {
    ++faults_met;
  } catch (const std::system_error&) {
    ++faults_met;
  }
  return value(seed, depth, true);
}

void random_program::settle() const {
  while (children_ != 0) std::this_thread::sleep_for(100us);
}

std::optional<std::uint64_t> random_program::outcome(std::uint64_t seed, int depth) const try {
  return value(next_random(seed), depth, pools.empty());
} catch (planned_failure) {
  return std::nullopt;
}

}  // namespace test
