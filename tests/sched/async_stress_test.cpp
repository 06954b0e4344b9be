// Seeded programs that mix submitting, cancelling, throwing, blocking and shutting down.
#include <random>

#include "async_support.hpp"

namespace {

using namespace std::chrono_literals;

class program {
 public:
  explicit program(unsigned seed)
      : seed_{seed},
        pool_{{.workers = static_cast<int>(seed % 5),
               .spin = seed % 3 == 0 ? 0us : 50us,
               .stack_size = 1 << 20,
               .topology = seed % 4 == 0 ? "numa:2 core:2 pu:1" : "",
               .max_spares = static_cast<int>(seed % 7),
               .keep_alive = 200us,
               .on_error = [this](const std::exception_ptr&) { ++heard_; }}} {}

  void run() {
    {
      std::vector<std::jthread> clients;
      for (unsigned i = 0; i < 3; ++i) clients.emplace_back([this, i] { client((seed_ * 3) + i); });
      test::wait_until([&] { return steps_ >= seed_ % 150; });
      if (seed_ % 3 == 1) pool_.shutdown();
      if (seed_ % 3 == 2) pool_.shutdown_now();
    }
    pool_.shutdown();
    pool_.await_termination();
    EXPECT_EQ(alive_.use_count(), 1) << "a function was leaked";
    EXPECT_EQ(heard_, thrown_) << "an exception was lost, or reported twice";
    EXPECT_EQ(pool_.stats().queued + pool_.stats().blocked, 0);
  }

 private:
  struct thrown_on_purpose {};

  /// A future, and how often its function has run.
  struct ticket {
    nf::future<unsigned> result;
    std::shared_ptr<std::atomic<int>> runs;
    unsigned value;
    bool was_cancelled;
  };

  void client(unsigned seed) {
    std::minstd_rand random{seed + 1};
    std::vector<ticket> open;
    for (int step = 0; step < 50; ++step, ++steps_) {
      if (auto started = start(static_cast<unsigned>(random()), 2))
        open.push_back(std::move(*started));
      if (random() % 4 == 0 && !open.empty()) settle(open.back()), open.pop_back();
    }
    for (ticket& each : open) settle(each);
  }

  std::optional<ticket> start(unsigned value, int depth) try {
    auto runs = std::make_shared<std::atomic<int>>(0);
    const auto body = [=, this, alive = alive_] { return ++*runs, work(value, depth); };
    if (value % 11 == 0) return pool_.execute(body), std::nullopt;
    const auto& workers = pool_.plan().workers;
    const auto node =
        value % 5 == 0 ? std::optional{workers[value % workers.size()].numa_node} : std::nullopt;
    nf::future<unsigned> result;
    switch (value % 4) {
      case 0:
        result = pool_.submit([] {}, node).then(body);
        break;
      case 1:
        result =
            nf::when_any(pool_.submit([] {}), pool_.submit([] {}, node)).then([body](const auto&) {
              return body();
            });
        break;
      default:
        result = pool_.submit(body, node);
    }
    const bool was_cancelled = value % 3 == 0 && result.cancel();
    return ticket{std::move(result), runs, value, was_cancelled};
  } catch (const nf::rejected_error&) {
    EXPECT_TRUE(pool_.is_shutdown());
    return std::nullopt;
  }

  unsigned work(unsigned value, int depth) {
    std::minstd_rand random{value};
    const auto step = [&, first = static_cast<unsigned>(random())](unsigned i) {
      const unsigned choice = (first / 7) + i;
      check_seat();
      if (choice % 3 == 0) nf::blocking([&] { std::this_thread::sleep_for(choice % 100 * 1us); });
      if (choice % 2 == 0 && depth > 0) {
        if (auto child = start(first + i, depth - 1)) settle(*child);
      }
      check_seat();
    };
    switch (random() % 6) {
      case 0:
        ++thrown_;
        throw thrown_on_purpose{};
      case 1:
        nf::join([&] { step(0); }, [&] { step(1); }, [&] { step(2); });
        break;
      case 2:
        nf::parallel_for(0U, 4U, step);
        break;
      case 3:
        nf::blocking([&] { nf::join([&] { step(0); }, [&] { step(1); }); });
        break;
      default:
        step(0);
    }
    return value;
  }

  void check_seat() {
    auto& users = on_seat_.at(static_cast<std::size_t>(nf::this_worker::index()));
    EXPECT_EQ(users++, 0);
    std::this_thread::yield();
    --users;
  }

  void settle(ticket& open) {
    int runs = 1;
    try {
      if (open.value % 7 == 0) static_cast<void>(open.result.wait_for(30us));
      EXPECT_EQ(open.result.get(), open.value);
    } catch (const thrown_on_purpose&) {
      ++heard_;
    } catch (const nf::cancelled_error&) {
      EXPECT_TRUE(open.was_cancelled || pool_.is_shutdown());
      runs = 0;
    }
    EXPECT_EQ(*open.runs, open.was_cancelled ? 0 : runs);
  }

  unsigned seed_;
  std::shared_ptr<int> alive_ = std::make_shared<int>();
  std::atomic<unsigned> steps_{0};
  std::atomic<int> thrown_{0};
  std::atomic<int> heard_{0};
  std::array<std::atomic<int>, 4> on_seat_{};
  nf::pool pool_;
};

TEST(AsyncStress, NothingIsLostRunTwiceOrLeftPending) {
  for (unsigned seed = 0; seed < 210 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    program{seed}.run();
  }
}

}  // namespace
