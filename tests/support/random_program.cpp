#include "random_program.hpp"

#include <numafork.h>

#include <system_error>
#include <thread>

namespace nf = numafork;
using namespace std::chrono_literals;

namespace test {
namespace {

struct planned_failure {};

}  // namespace

/// Counts the functions that could still be called.
struct random_program::token {
  explicit token(const random_program& program) noexcept : owner{&program} { ++owner->jobs_; }
  token(const token& other) noexcept : token{*other.owner} {}
  token& operator=(const token&) = delete;
  ~token() { --owner->jobs_; }

  const random_program* owner;
};

struct random_program::child {
  std::uint64_t operator()() const { return alive.owner->value(seed, depth, is_serial); }

  token alive;
  std::uint64_t seed;
  int depth;
  bool is_serial;
};

struct random_program::family {
  std::uint64_t add(std::uint64_t choice) {
    const std::uint64_t way = choice / 8;
    const auto kinds = std::to_array({&family::by_forks, &family::by_forks, &family::by_forks,
                                      &family::by_groups, &family::by_groups, &family::by_loops,
                                      &family::by_futures, &family::by_the_rest});
    const int index = nf::this_worker::index();
    (this->*kinds.at(choice % 8))(way);
    require(index == nf::this_worker::index());
    return sum;
  }

  void require(bool holds) const { owner.broken_promises += holds ? 0 : 1; }
  [[nodiscard]] std::uint64_t part(std::integral auto i) const {
    return std::array{a, b, c}.at(static_cast<std::size_t>(i))();
  }
  [[nodiscard]] auto adding(const child& term) {
    return [this, term] { sum += term(); };
  }
  [[nodiscard]] nf::pool& pool(std::uint64_t way) const {
    return owner.pools[way / 16 % owner.pools.size()];
  }

  void by_forks(std::uint64_t way) {
    if (way % 8 == 0) {
      sum = pool(way).invoke([&] { return a() + b() + c(); });
    } else if (way % 8 <= 2) {
      auto first = nf::fork(a);
      auto second = nf::fork(b);
      sum += c();
      sum += first.join();
      sum += second.join();
    } else if (way % 8 == 3) {
      auto first = nf::fork(a);
      nf::join(adding(b), [&] { sum += first.join(); }, adding(c));
    } else {
      nf::join(adding(a), adding(b), adding(c));
    }
  }

  void by_groups(std::uint64_t way) {
    std::atomic<int> under_way{0};
    nf::task_group group;
    if (way % 4 == 0) {
      nf::join([&] { group.fork(adding(a)); }, [&] { group.fork(adding(b)); });
      nf::join(adding(c), [&] { group.join(); });
    } else if (way % 4 == 1) {
      for (int i = 0; i < 20; ++i) {
        group.fork([&, i] {
          ++under_way, (i == 7 ? group.cancel() : std::this_thread::yield()), --under_way;
        });
      }
      require(!group.join() && under_way == 0);
      for (const child& each : {a, b, c}) group.fork(adding(each));
    } else {
      group.fork(adding(a));
      group.fork([&] { group.fork(adding(b)), sum += c(); });
    }
    group.join();
  }

  void by_loops(std::uint64_t way) {
    const auto sparse = [&](int i) { return i % 100 == 7 ? part(i / 100) : 0; };
    if (way % 4 == 0) {
      nf::parallel_for(0, 3, [&](int i) { sum += part(i); });
    } else if (way % 4 == 1) {
      sum = nf::parallel_sum(0, 300, sparse);
    } else if (way % 4 == 2) {
      nf::per_worker<std::uint64_t> sums;
      nf::parallel_for(nf::box{{0, 3}, {0, 100}}, [&](auto row, auto column) {
        const std::uint64_t term = sparse(static_cast<int>((row * 100) + column));
        sums.local() += term;
      });
      for (const std::uint64_t some : sums.all()) sum += some;
    } else {
      require(nf::parallel_exact_sum(0, 300, [&](int i) { return sum += sparse(i), i; }).value() ==
              44'850);
    }
  }

  // The jobs refer to nothing here, since a wait that fails leaves them running.
  void by_futures(std::uint64_t way) {
    nf::pool& first = pool(way);
    nf::pool& second = pool(way / 2);
    if (way % 8 == 0) {
      const auto [x, y, z] = nf::when_all(first.submit(a), second.submit(b), first.submit(c)).get();
      sum = x + y + z;
    } else if (way % 8 == 1) {
      sum = first.submit(a).then([b = b, c = c](auto x) { return x + b() + c(); }).get();
    } else if (way % 8 == 2) {
      for (const std::uint64_t term : first.invoke_all(std::array{a, b, c})) sum += term;
    } else if (way % 8 == 3) {
      auto [index, futures] = nf::when_any(first.submit(a), second.submit(b)).get();
      require(futures[index].ready());
      sum = futures[0].get() + futures[1].get() + c();
    } else if (way % 8 == 4) {
      auto doubtful = first.submit(a);
      sum = b() + c();
      static_cast<void>(doubtful.wait_for(20us));
      sum += doubtful.cancel() ? a() : doubtful.get();
    } else if (way % 8 == 5) {
      sum = first.invoke_any([] { return 0U; }, []() -> unsigned { throw planned_failure{}; }) +
            a() + b() + c();
    } else {
      nf::blocking([&] { nf::join(adding(a), adding(b)); });
      sum += c();
    }
  }

  void by_the_rest(std::uint64_t way) {
    if (way % 4 == 0) {
      nf::task_graph graph;
      const auto start = graph.add([] {});
      graph.add(adding(a), {graph.add(adding(b), {start}), graph.add(adding(c), {start})});
      return graph.run();
    }
    if (way % 4 == 1) return through_c();
    const nf::region named{"arrays"};
    constexpr std::uint64_t count = 9000;
    if (way % 16 == 2) {
      nf::array<std::uint64_t> keys(count);
      nf::scratch<std::uint64_t> totals(count);
      nf::parallel_for(0U, count, [&](auto i) { keys[i] = i * 7 % count; });
      nf::parallel_sort(keys);
      nf::parallel_inclusive_scan(keys, totals.begin());
      require(totals[99] == 4950 && totals[count - 1] == count * (count - 1) / 2);
    }
    nf::sleep_now();
    sum = a() + b() + c();
  }

  void through_c() {
    const auto body = [](std::int64_t first, std::int64_t last, void* self) {
      try {
        while (first < last)
          static_cast<family*>(self)->sum += static_cast<family*>(self)->part(first++);
      } catch (planned_failure) {
        numafork_fail("planned");
      }
    };
    const numafork_status status = numafork_parallel_for(0, 3, body, this);
    if (status == NUMAFORK_TASK_FAILED) throw planned_failure{};
    if (status != NUMAFORK_OK) throw std::bad_alloc{};
  }

  const random_program& owner;
  child a, b, c;
  std::atomic<std::uint64_t> sum{0};
};

std::uint64_t random_program::value(std::uint64_t seed, int depth, bool is_serial) const {
  if (depth == 0) {
    if (seed % 499 == 0) throw planned_failure{};
    if (seed % 301 == 0 && !is_serial) std::this_thread::sleep_for(30us);
    return seed;
  }
  const auto nth = [&](std::uint64_t i) {
    return child{token{*this}, next_random(seed + i), depth - 1, is_serial};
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
  while (jobs_ != 0) std::this_thread::sleep_for(100us);
}

std::optional<std::uint64_t> random_program::outcome(std::uint64_t seed, int depth) const try {
  return value(next_random(seed), depth, pools.empty());
} catch (planned_failure) {
  return std::nullopt;
}

}  // namespace test
