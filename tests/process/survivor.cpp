// A user's program that does what processes do. The argument picks what, and it prints "survived".
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <thread>

#include <numafork/numafork.hpp>

namespace nf = numafork;
using namespace std::chrono_literals;

namespace {

void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "It is not true that %s\n", claim);
  std::_Exit(1);
}

/// Ends only if two threads work on it at once.
void meet() {
  std::atomic<int> arrived{0};
  nf::parallel_for(0, 2, [&](int) {
    for (++arrived; arrived < 2;) std::this_thread::yield();
  });
  require(nf::parallel_sum(0, 1000, [](int i) { return i; }) == 499'500, "the sum is right");
}

void on_a_thief(const auto& task) {
  std::atomic<bool> has_started{false};
  nf::join([&] { has_started.wait(false); },
           [&] { has_started = true, has_started.notify_one(), task(); });
}

[[noreturn]] void work_for_ever() {
  for (;;) nf::parallel_for(0, 1000, [](int) { const nf::scratch<double> room(100); });
}

[[noreturn]] void leave() {
  std::puts("survived");
  std::exit(0);
}

nf::pool& static_pool() {
  static nf::pool pool{{.workers = 3}};
  return pool;
}

void in_child(const auto& body) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) body(), std::exit(0);
  int status = 1;
  waitpid(child, &status, 0);
  require(status == 0, "the child succeeds");
}

struct static_user {
  bool is_wanted = std::getenv("USE_IN_STATICS") != nullptr;
  static_user() noexcept { is_wanted ? meet() : void(); }
  ~static_user() {  // NOLINT(bugprone-exception-escape)
    if (!is_wanted) return;
    meet();
    nf::pool{{.workers = 2}}.invoke(meet);
    std::puts("and its destructor");
  }
} const before_main;

void exit_from_main() {
  nf::common_pool().execute(work_for_ever);
  static_pool().execute([] { std::this_thread::sleep_for(5ms); });
  leave();
}

void exit_from_task() {
  static_pool().execute(work_for_ever);
  static nf::pool other{{.workers = 1}};
  other.submit([] { static_pool().submit([] { on_a_thief(leave); }).get(); }).get();
}

void exit_from_loop() {
  nf::parallel_for(0, 1000, [](int i) { i == 999 ? leave() : std::this_thread::yield(); });
}

void fork_while_busy() {
  nf::pool& own = static_pool();
  auto counts = own.invoke([] { return nf::per_worker<int>{}; });
  std::atomic<bool> may_end{false};
  auto ready = own.submit([] { return 1; });
  auto pending = own.submit([&] {
    while (!may_end) nf::parallel_for(0, 100, [](int) { const nf::scratch<int> room(10); });
  });
  ready.wait();
  nf::task_group group;
  for (int round = 0; round < 40; ++round) {
    group.fork(meet);
    group.join();
    in_child([&] {
      if (round % 4 == 0) return;
      const nf::cpu_set one{nf::mask_of(0).front()};
      if (round % 4 == 1 && !nf::bind_this_thread(one)) {
        own.on_each_worker([&] { require(nf::mask_of(0) == one, "the child's mask holds"); });
      }
      require(pending.ready(), "a future that stayed behind has ended");
      group.fork(meet);
      group.join();
      own.invoke([&] { meet(), ++counts.local(); });
      require(ready.then(std::negate{}).get() == -1, "a future that was ready can be followed");
      try {
        pending.get();
        require(false, "a pending future fails in the child");
      } catch (const nf::cancelled_error&) {
        in_child(meet);
      }
    });
  }
  may_end = true;
  pending.get();
}

void fork_in_task() {
  static_pool().invoke([] {
    on_a_thief([] {
      in_child([] { execlp("true", "true", nullptr); });
      in_child([] {});
    });
  });
}

void call_system() {
  nf::parallel_for(0, 8, [](int) { require(std::system("true") == 0, "system succeeds"); });
}

void take_signals() {
  static std::atomic<int> taken{0};
  struct sigaction action{};
  action.sa_handler = [](int) { ++taken; };  // With no SA_RESTART.
  sigaction(SIGUSR1, &action, nullptr);
  std::vector<pthread_t> threads(2, pthread_self());
  threads.push_back(pthread_self());
  nf::on_each_worker(
      [&] { threads.at(static_cast<std::size_t>(nf::this_worker::index())) = pthread_self(); });
  const std::jthread sender{[&](const std::stop_token& stop) {
    for (std::size_t turn = 0; !stop.stop_requested(); std::this_thread::sleep_for(100us)) {
      pthread_kill(threads[turn++ % threads.size()], SIGUSR1);
    }
  }};
  while (taken < 600) {
    meet();
    std::atomic<bool> may_end{false};
    auto late = nf::common_pool().submit([&] { may_end.wait(false); });
    const auto start = std::chrono::steady_clock::now();
    require(!late.wait_for(3ms) && std::chrono::steady_clock::now() - start >= 3ms,
            "a timed wait lasts its time");
    may_end = true;
    may_end.notify_one();
    late.get();
  }
}

void fill_the_heap() {
  const rlimit none{0, 0};
  setrlimit(RLIMIT_AS, &none);
  static void* volatile last = nullptr;
  while ((last = std::malloc(1000), last) != nullptr) {
  }
  while ((last = std::malloc(1), last) != nullptr) {
  }
}

void release_with_no_memory() {
  fill_the_heap();
  nf::release_scratch();
}

void follow_with_no_memory() {
  nf::pool alone{{.workers = 0}};
  auto ready = alone.submit([] { return 1; });
  require(ready.then(std::negate{}).get() == -1, "a continuation runs");
  const auto follow = [&] {
    fill_the_heap();
    auto next = ready.then(std::negate{});
    try {
      require(next.get() == 0, "a third frame needs memory");
    } catch (const std::bad_alloc&) {
      return;
    }
  };
  alone.invoke([&] { nf::blocking([&] { alone.invoke([&] { nf::blocking(follow); }); }); });
}

}  // namespace

int main(int /*argc*/, char** argv) {  // NOLINT(bugprone-exception-escape): a crash is the report.
  const std::map<std::string, void (*)()> modes{{"exit-from-main", exit_from_main},
                                                {"exit-from-task", exit_from_task},
                                                {"exit-from-loop", exit_from_loop},
                                                {"fork", fork_while_busy},
                                                {"fork-in-task", fork_in_task},
                                                {"system", call_system},
                                                {"signals", take_signals},
                                                {"statics", meet},
                                                {"release-with-no-memory", release_with_no_memory},
                                                {"follow-with-no-memory", follow_with_no_memory}};
  modes.at(argv[1])();
  std::puts("survived");
}
