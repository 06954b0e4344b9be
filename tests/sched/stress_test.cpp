// Seeded random programs that mix every way to fork, checked against their serial result.
#include <array>

#include "support.hpp"

namespace {

struct planned_failure {};

std::uint64_t next(std::uint64_t state) {
  state = (state ^ (state >> 31U)) * 0x9e3779b97f4a7c15;
  return (state ^ (state >> 29U)) + 1;
}

class program {
 public:
  explicit program(std::array<nf::pool, 2>* pools) : pools_{pools} {}

  /// A node's value depends on its seed alone. With no pools, it is computed serially.
  [[nodiscard]] std::uint64_t value(std::uint64_t seed, int depth) const {
    if (depth == 0) {
      if (seed % 499 == 0) throw planned_failure{};
      if (seed % 301 == 0) std::this_thread::sleep_for(std::chrono::microseconds{30});
      return seed;
    }
    const auto child = [=, this](std::uint64_t i) {
      return [=, this] { return value(next(seed + i), depth - 1); };
    };
    try {
      return pools_ == nullptr ? child(0)() + child(1)() + child(2)()
                               : add(seed, child(0), child(1), child(2));
    } catch (planned_failure) {
      if (seed % 4 != 0) return 1;
      throw;
    }
  }

 private:
  [[nodiscard]] std::uint64_t add(std::uint64_t seed, auto a, auto b, auto c) const {
    std::atomic<std::uint64_t> sum{0};
    const auto adding = [&](auto term) { return [&sum, term] { sum += term(); }; };
    const auto part = [&](int i) { return std::array{a, b, c}.at(static_cast<std::size_t>(i))(); };
    nf::task_group group;
    switch ((seed >> 20U) % 16) {
      case 0:
        return pools_->at(seed % 2).invoke([&] { return a() + b() + c(); });
      case 1:
      case 2: {
        auto first = nf::fork(a);
        auto second = nf::fork(b);
        sum += c();
        sum += first.join();
        return sum + second.join();
      }
      case 3: {
        auto first = nf::fork(a);
        nf::join(adding(b), [&] { sum += first.join(); }, adding(c));
        return sum;
      }
      case 4:
      case 5:
        group.fork(adding(a));
        group.fork([&] { group.fork(adding(b)), sum += c(); });
        break;
      case 6:
        nf::join([&] { group.fork(adding(a)); }, [&] { group.fork(adding(b)); });
        nf::join(adding(c), [&] { group.join(); });
        break;
      case 7:
      case 8:
        nf::parallel_for(0, 3, [&](int i) { sum += part(i); });
        break;
      case 9:
        return nf::parallel_sum(0, 300, [&](int i) { return i % 100 == 7 ? part(i / 100) : 0; });
      default:
        nf::join(adding(a), adding(b), adding(c));
    }
    group.join();
    return sum;
  }

  std::array<nf::pool, 2>* pools_;
};

std::optional<std::uint64_t> outcome(const program& which, std::uint64_t seed) try {
  return which.value(next(seed), 7);
} catch (planned_failure) {
  return std::nullopt;
}

void check_programs(const nf::pool_options& options) {
  std::array<nf::pool, 2> pools{nf::pool{options}, nf::pool{{.workers = 2}}};
  std::vector<std::jthread> callers;
  for (std::uint64_t caller = 0; caller < 3; ++caller) {
    callers.emplace_back([&, caller] {
      for (std::uint64_t seed = caller; seed < 150; seed += 3) {
        const auto parallel = [&] { return outcome(program{&pools}, seed); };
        ASSERT_EQ(caller == 0 ? parallel() : pools[0].invoke(parallel),
                  outcome(program{nullptr}, seed))
            << "seed " << seed;
      }
    });
  }
}

TEST(RandomPrograms, MatchSerialOnOneWorker) { check_programs({.workers = 1}); }

TEST(RandomPrograms, MatchSerialOnEveryCore) { check_programs({}); }

TEST(RandomPrograms, MatchSerialWhenWorkersNeverSpin) {
  check_programs({.workers = 5, .spin = std::chrono::seconds{0}});
}

TEST(RandomPrograms, MatchSerialOnManyCacheGroups) {
  check_programs({.topology = "pack:2 l3:3 core:4 pu:1"});
}

}  // namespace
