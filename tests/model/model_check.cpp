// Runs the real deque, search, wait and sleep code under the C++ memory model. A lost or repeated
// task fails an assertion, a missing ordering is a data race, and a lost wake-up is a deadlock.
#include "world.hpp"

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <numafork/async/blocking.hpp>
#include <numafork/async/future.hpp>
#include <numafork/core/this_worker.hpp>
#include <numafork/fork/fork.hpp>
#include <numafork/fork/join.hpp>
#include <numafork/fork/task_group.hpp>

namespace nf = numafork;
using nf::detail::seating;

namespace {

/// A task's plain data: its forker writes it, the task changes it, and its joiner reads it.
class cell {
 public:
  [[nodiscard]] auto task() {
    model::maybe_stall();
    value_(RL_INFO) = 1;
    return [this] { value_(RL_INFO) = value_(RL_INFO) + 1; };
  }
  void expect_one_run() { RL_ASSERT(value_(RL_INFO) == 2); }

 private:
  rl::var<int> value_;
};

/// Blocks a task, without calling the library, until another has run.
class event {
 public:
  void set() { bell_.ring(); }
  void wait() { bell_.sleep(unrung_); }

 private:
  nf::detail::bell bell_;
  nf::detail::bell::ticket unrung_ = bell_.listen();
};

/// A pool's seats, all in one summary or each in its own.
struct test_pool {
  explicit test_pool(int size) : placement{lay_out(size)}, seats{placement, {}, true, nullptr} {
    for (int i = 0; i < size; ++i) {
      nf::detail::model_access::set_window(*seats[i].tasks, 1 + rl::rand(2));
    }
  }

  static nf::plan lay_out(int size) {
    nf::plan made;
    const int spread = static_cast<int>(rl::rand(2));
    for (int i = 0; i < size; ++i) {
      made.workers.push_back({{i}, 0, 0, i * spread, {}});
      if (size > 1) made.workers.back().steal_order = {{{0, i}, {i + 1, size}}};
    }
    return made;
  }

  template <class Function>
  void invoke(Function function) {
    run_seated(seats, nf::detail::call_erased<Function>, &function);
  }

  nf::plan placement;
  seating seats;
};

/// `Callers` threads run Scenario::call; the others are the workers of pool `a`, then of `b`, then
/// spares.
template <class Scenario, int Callers, int Workers, int OtherWorkers = 0, int Spares = 0>
struct scenario : rl::test_suite<Scenario, Callers + Workers + OtherWorkers + Spares> {
  void before() {
    model::current = &world;
    world.process.has_membarrier.store(model::membarrier_is != model::barrier::refused);
    world.common = &a.emplace(Workers).seats;
    if (OtherWorkers > 0) b.emplace(OtherWorkers);
  }

  void thread(unsigned number) {
    const int index = static_cast<int>(number) - Callers;
    if (const int number_of_spare = index - Workers - OtherWorkers; number_of_spare >= 0) {
      auto& self = world.spares.at(static_cast<std::size_t>(number_of_spare));
      self.called.sleep(self.unrung);
      return self.post != nullptr ? work(*self.post) : void();
    }
    if (index >= 0) return work(index < Workers ? a->seats[index] : b->seats[index - Workers]);
    static_cast<Scenario*>(this)->call(number);
    if (finished.fetch_add(1) + 1 < Callers) return;
    a->seats.stop();
    if (b) b->seats.stop();
    for (auto& each : world.spares) each.called.ring();
  }

  void after() {
    a.reset();
    b.reset();
    nf::detail::model_access::free_spares(world.process);
  }

  void expect_one_run(std::size_t first_cells) {
    for (std::size_t i = 0; i < first_cells; ++i) cells.at(i).expect_one_run();
  }

  model::world world;
  std::optional<test_pool> a;
  std::optional<test_pool> b;
  nf::detail::atomic<int> finished{0};
  std::array<cell, 8> cells;
  event done;
};

/// The owner pushes and pops private tasks while a thief steals and forces.
struct owner_races_thief : scenario<owner_races_thief, 1, 2> {
  void call(unsigned /*caller*/) {
    a->invoke([&] {
      nf::join(
          [&] {
            for (std::size_t i = 1; i < 8; ++i) nf::join(model::maybe_stall, cells.at(i).task());
          },
          cells[0].task());
      expect_one_run(8);
    });
  }
};

/// The owner stops calling the library until its newest task has been run by a sleeper.
struct blocked_owner : scenario<blocked_owner, 1, 2> {
  void call(unsigned /*caller*/) {
    a->invoke([&] {
      model::maybe_stall();
      nf::join([&] { done.wait(); }, [&] { done.set(); }, cells[0].task(), cells[1].task());
      expect_one_run(2);
    });
  }
};

/// A worker goes to sleep just as the next task is forked.
struct fork_races_sleep : scenario<fork_races_sleep, 1, 2> {
  void call(unsigned /*caller*/) {
    a->invoke([&] {
      for (event& each : rounds) {
        nf::join([&] { each.wait(); }, [&] { each.set(); });
        model::maybe_stall();
      }
    });
  }
  std::array<event, 3> rounds;
};

/// Only the waiting join is free to run its thief's descendants.
struct leapfrog : scenario<leapfrog, 1, 2> {
  void call(unsigned /*caller*/) {
    a->invoke([&] {
      nf::join([&] { stolen.wait(); },
               [&] {
                 stolen.set();
                 model::maybe_stall();
                 nf::join([&] { done.wait(); }, [&] { done.set(); }, cells[0].task());
               });
      expect_one_run(1);
    });
  }
  event stolen;
};

struct handles_in_any_order : scenario<handles_in_any_order, 1, 3> {
  void call(unsigned /*caller*/) {
    a->invoke([&] {
      auto first = nf::fork(cells[0].task());
      auto second = nf::fork(cells[1].task());
      auto third = nf::fork(cells[2].task());
      auto fourth = nf::fork(cells[3].task());
      third.join();
      nf::join([&] { first.join(); }, [&] { fourth.join(); });
      second.join();
      expect_one_run(4);
    });
  }
};

struct group_forks_from_its_tasks : scenario<group_forks_from_its_tasks, 1, 3> {
  void call(unsigned /*caller*/) {
    a->invoke([&] {
      nf::task_group group;
      for (std::size_t i = 0; i < 3; ++i) group.fork(cells.at(i).task());
      group.fork([&] {
        group.fork(cells[3].task());
        nf::join([&] { group.fork(cells[4].task()); }, [&] { group.fork(cells[5].task()); });
      });
      group.join();
      expect_one_run(6);
    });
  }
};

struct forks_from_outside : scenario<forks_from_outside, 1, 2> {
  void call(unsigned /*caller*/) {
    nf::task_group group;
    group.fork([&] { group.fork(cells[0].task()); });
    auto handle = nf::fork([&] { done.set(); });
    done.wait();
    group.fork(cells[1].task());
    handle.join();
    group.join();
    expect_one_run(2);
  }
};

struct callers_share_one_seat : scenario<callers_share_one_seat, 2, 1> {
  void call(unsigned caller) {
    a->invoke([&] { nf::join(cells[0].task(), [&] { cells.at(1 + caller).task()(); }); });
    cells.at(1 + caller).expect_one_run();
  }
};

struct pools_call_each_other : scenario<pools_call_each_other, 2, 2, 1> {
  void call(unsigned caller) {
    test_pool& home = caller == 0 ? *a : *b;
    test_pool& away = caller == 0 ? *b : *a;
    cell& own = cells.at(caller);
    home.invoke([&] { nf::join([] {}, [&] { away.invoke([&] { home.invoke(own.task()); }); }); });
    own.expect_one_run();
  }
};

struct pool_ends_with_work_queued : scenario<pool_ends_with_work_queued, 1, 2> {
  void call(unsigned /*caller*/) {
    nf::task_group group;
    group.fork([&] {
      group.fork([&] { nf::join([&] { done.wait(); }, [&] { done.set(); }, cells[0].task()); });
    });
    a->seats.stop();
    expect_one_run(1);
  }
};

/// Runs loops on the board, from one call site that looks `rate` picoseconds an iteration.
template <class Scenario, int Workers>
struct loop_scenario : scenario<Scenario, 1, Workers> {
  template <class Body>
  void loop(std::uint64_t count, std::uint64_t rate, Body body) {
    nf::detail::call_site site;
    site.record(count, rate);
    const auto run = [](const void* erased, std::uint64_t first, std::uint64_t last) {
      for (; first < last; ++first) (*static_cast<const Body*>(erased))(first);
    };
    this->a->invoke([&] {
      seating& seats = this->a->seats;
      RL_ASSERT(
          seats.loops().try_run({run, &body, 0, count, &site}, seats[nf::this_worker::index()]));
    });
  }
  static constexpr std::uint64_t cheap = 1;
  static constexpr std::uint64_t dear = 100'000'000;
};

/// Workers may be late for one loop, and look at the board during the next.
struct loops_in_a_row : loop_scenario<loops_in_a_row, 3> {
  void call(unsigned /*caller*/) {
    for (int round = 0; round < 3; ++round) {
      const std::size_t count = 2 + rl::rand(4);
      std::vector<std::function<void()>> tasks;
      for (std::size_t i = 0; i < count; ++i) tasks.emplace_back(cells.at(i).task());
      loop(count, rl::rand(2) == 0 ? cheap : dear, [&](std::uint64_t i) {
        model::maybe_stall();
        i == 1 ? nf::join([] {}, tasks[i]) : tasks[i]();
      });
      expect_one_run(count);
    }
  }
};

/// A loop that looks too cheap to signal blocks in its first iteration, as its watcher leaves.
struct quiet_loop_blocks : loop_scenario<quiet_loop_blocks, 2> {
  void call(unsigned /*caller*/) {
    for (event& each : rounds) {
      loop(2, cheap, [&](std::uint64_t i) { i == 0 ? each.wait() : each.set(); });
      for (unsigned pauses = rl::rand(6); pauses > 0; --pauses) model::maybe_stall();
    }
  }
  std::array<event, 3> rounds;
};

void start(seating& pool, auto function) { static_cast<void>(submit(pool, function)); }

/// Jobs arrive as workers unlist their lanes and fall asleep, and end as their futures are read.
struct jobs_race_sleep : scenario<jobs_race_sleep, 2, 2> {
  void call(unsigned caller) {
    for (std::size_t i = caller; i < 4; i += 2) {
      const auto node = rl::rand(2) == 0 ? std::optional{0} : std::nullopt;
      auto first = submit(a->seats, cells.at(i).task(), node);
      model::maybe_stall();
      first.then([&, i] { cells.at(i).expect_one_run(); }).get();
    }
  }
};

/// One thread submits and cancels while another shuts the pool down.
struct jobs_race_shutdown : scenario<jobs_race_shutdown, 2, 2> {
  void call(unsigned caller) {
    if (caller == 0) {
      model::maybe_stall();
      a->seats.shut_down();
      if (rl::rand(2) == 0) a->seats.abandon_jobs();
      a->seats.wait_until_stopped(nf::detail::forever);
      return;
    }
    std::vector<nf::future<void>> accepted;
    try {
      accepted.push_back(submit(a->seats, cells[0].task()));
      accepted.push_back(submit(a->seats, [] {}).then(cells[1].task()));
    } catch (const nf::rejected_error&) {  // NOLINT(bugprone-empty-catch)
    }
    if (!accepted.empty() && rl::rand(2) == 0) accepted.back().cancel();
    for (const auto& each : accepted) each.wait();
  }
};

/// A task blocks until a later job has run on its seat.
struct spare_takes_the_seat : scenario<spare_takes_the_seat, 1, 1, 0, 1> {
  void call(unsigned /*caller*/) {
    world.cap = 1;
    start(a->seats, [&, on_seat = cells[0].task()] {
      nf::join([&] { nf::blocking([&] { done.wait(); }); }, on_seat);
      cells[1].expect_one_run();
    });
    start(a->seats, [&, on_seat = cells[1].task()] { on_seat(), done.set(); });
  }
};

/// With no spare to be had, one seat waits for a future and the other sleeps in a join.
struct every_seat_waits : scenario<every_seat_waits, 1, 2, 0, 3> {
  void call(unsigned /*caller*/) {
    const auto wait_for_a_job = [&] {
      done.set();
      submit(a->seats, [] {}).then(cells[0].task()).get();
    };
    submit(a->seats, [&] { nf::join([&] { done.wait(); }, wait_for_a_job); }).get();
    expect_one_run(1);
  }
};

int failures = 0;

template <class Scenario>
rl::test_params explore(model::barrier kind, rl::iteration_t executions) {
  model::membarrier_is = kind;
  rl::test_params options;
  options.iteration_count = executions;
  options.execution_depth_limit = 100'000;
  options.progress_output_period = 1'000'000;
  rl::simulate<Scenario>(options);
  return options;
}

void check(bool holds, const char* claim, const char* detail) {
  std::fprintf(stderr, "%s: %s (%s)\n", holds ? "ok" : "FAILED", claim, detail);
  failures += static_cast<int>(!holds);
}

template <class Scenario>
void holds(const char* claim) {
  for (const auto kind : {model::barrier::real, model::barrier::refused}) {
    model::membarriers = 0;
    const bool passed = explore<Scenario>(kind, 20'000).test_result == rl::test_result_success;
    if (kind == model::barrier::real) {
      check(passed, claim, "with membarrier");
    } else {
      check(passed && model::membarriers == 0, claim, "without membarrier");
    }
  }
}

/// Each failure gets a process of its own: Relacy does not clean up after one.
template <class Scenario>
int fails(std::string_view function, model::barrier kind = model::barrier::real) {
  model::weakened_function = function;
  // A task that is taken twice may wreck the lists before Relacy sees the race.
  std::signal(SIGSEGV, [](int) { std::_Exit(0); });
  const rl::test_params outcome = explore<Scenario>(kind, 500'000);
  std::fprintf(stderr, "%s after %llu executions\n", rl::test_result_str(outcome.test_result),
               static_cast<unsigned long long>(outcome.stop_iteration));
  std::_Exit(outcome.test_result == rl::test_result_success ? 1 : 0);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view weaken = argc > 1 ? argv[1] : "";
  if (weaken == "membarrier") return fails<owner_races_thief>({}, model::barrier::ordinary_fence);
  if (weaken == "push") return fails<owner_races_thief>("detail::push(");
  if (weaken == "unlock") return fails<owner_races_thief>("spin_lock::unlock");
  if (weaken == "frame-end") return fails<owner_races_thief>("deque::end_frame");
  if (weaken == "last-look") return fails<fork_races_sleep>("seating::any_listed");
  if (weaken == "wake") return fails<fork_races_sleep>("seating::wake");
  if (weaken == "line") return fails<callers_share_one_seat>("seating::serve_line");
  if (weaken == "watcher") return fails<quiet_loop_blocks>("board::stop_watching");
  if (weaken == "loop-end") return fails<loops_in_a_row>("board::finish_slice");
  if (weaken == "inbox") return fails<jobs_race_sleep>("inbox::listed");
  if (weaken == "future") return fails<jobs_race_sleep>("future_state::finish");
  if (!weaken.empty()) return 2;

  holds<owner_races_thief>("a task that owner and thief race for runs once");
  holds<blocked_owner>("a blocked owner's tasks reach a sleeper");
  holds<fork_races_sleep>("a fork wakes a worker that is falling asleep");
  holds<leapfrog>("a waiting join wakes for new descendants");
  holds<handles_in_any_order>("handles are joined in any order, from any thread");
  holds<group_forks_from_its_tasks>("a group waits for the tasks that its tasks fork");
  holds<forks_from_outside>("forks from outside the pool run");
  holds<callers_share_one_seat>("callers take turns on a seat");
  holds<pools_call_each_other>("pools that call each other do not deadlock");
  holds<pool_ends_with_work_queued>("a pool ends only after its last task");
  holds<loops_in_a_row>("each iteration of each loop runs once");
  holds<quiet_loop_blocks>("the rest of a quiet loop reaches a sleeper");
  holds<jobs_race_sleep>("a job wakes a worker, and its end wakes its waiter");
  holds<jobs_race_shutdown>("a job that races with shutdown leaves no future pending");
  holds<spare_takes_the_seat>("a spare thread works a blocked task's seat");
  holds<every_seat_waits>("a seat is freed when all are waiting");
  return failures == 0 ? 0 : 1;
}
