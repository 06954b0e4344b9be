// Programs whose work and span are known. The argument picks one.
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <map>
#include <thread>

#include <numafork/numafork.hpp>

namespace nf = numafork;
using namespace std::chrono_literals;

namespace {

const bool pretends = std::getenv("REAL_CLOCK") == nullptr;
thread_local long milliseconds_spent = 1;

void spend(long milliseconds) {
  milliseconds_spent += milliseconds;
  std::this_thread::sleep_for(20us);  // Lets thieves in.
}

void tree(int depth) {
  if (depth == 0) return spend(10);
  spend(1);
  nf::join([=] { tree(depth - 1); }, [=] { tree(depth - 1); });
}

void phases() {
  for (int phase = 0; phase < 5; ++phase) {
    nf::task_group group;
    for (int task = 1; task <= 20; ++task) group.fork([=] { spend(task); });
    if (phase % 2 == 0) group.join();
  }
}

void handles() {
  auto slow = nf::fork([] { spend(30); });
  auto quick = nf::fork([] { spend(5); });
  spend(10);
  slow.join();
  quick.join();
  nf::join([] { spend(2); }, [] { spend(1); });
}

void futures() {
  nf::pool& pool = nf::common_pool();
  auto chain = pool.submit([] { spend(3); });
  for (int link = 0; link < 4; ++link) chain = chain.then([] { spend(3); });
  std::vector<nf::future<void>> all;
  for (int job = 0; job < 10; ++job)
    all.push_back(pool.submit([&] { spend(5), pool.submit([] { spend(1); }).get(); }));
  all.push_back(std::move(chain));
  nf::when_all(std::move(all)).get();
  nf::on_each_worker([] { spend(nf::this_worker::index() == 0 ? 2 : 0); });
}

void diamond() {
  nf::task_graph graph;
  const auto top = graph.add("top", [] { spend(1); });
  const auto slow = graph.add([] { spend(7); }, {top});
  const auto quick = graph.add([] { spend(3); }, {graph.add([] { spend(1); }, {top})});
  graph.add("bottom", [] { spend(2); }, {slow, quick});
  graph.run();
}

void steps() {
  for (int step = 0; step < 3; ++step) {
    if (step != 0) spend(2);
    nf::parallel_for(0, 200, [](int) { spend(1); });  // steps' loop
  }
}

void uneven() {
  std::atomic<int> arrived{0};
  const nf::region whole{"a \"name\"\n\xff"};           // uneven's region
  nf::parallel_for(0, 2, [&, caller = gettid()](int) {  // uneven's loop
    for (++arrived; arrived < 2;) std::this_thread::yield();
    spend(gettid() == caller ? 30 : 10);
  });
}

/// One node's worker is kept busy, so the caller runs both nodes' halves.
void away() {
  nf::pool pool{{.topology = "pack:2 numa:1 core:1 pu:1"}};
  std::atomic<int> stage{0};
  pool.execute([&] { stage = 1, stage.notify_one(), stage.wait(1); });
  stage.wait(0);
  pool.invoke([] { nf::parallel_for(0, 10, [](int) { spend(1); }); });  // away's loop
  stage = 2;
  stage.notify_one();
  pool.wait_idle();
}

void everything() {
  nf::pool pool{{.name = "pool", .spin = 0s, .topology = "pack:2 numa:1 core:1 pu:1"}};
  pool.invoke([] {
    std::atomic<bool> is_stolen{false};
    nf::join([&] { is_stolen.wait(false); }, [&] { is_stolen = true, is_stolen.notify_one(); });
    uneven(), diamond(), steps(), tree(4);
  });
  pool.submit([] {}).get();
  if (fork() == 0) std::exit(0);
  wait(nullptr);
}

void flood() {
  for (int i = 0; i < 2'200'000; ++i) const nf::region brief{"x"};
}

}  // namespace

/// The profile's clock moves only when a thread says so, which makes its figures exact.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (clock != CLOCK_BOOTTIME || !pretends)
    return static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  *time = {milliseconds_spent / 1000, milliseconds_spent % 1000 * 1'000'000};
  return 0;
}

int main(int /*argc*/, char** argv) try {
  const std::map<std::string, void (*)()> programs{
      {"tree", [] { nf::common_pool().invoke([] { tree(6); }); }},
      {"phases", phases},
      {"handles", handles},
      {"futures", futures},
      {"diamond", diamond},
      {"steps", steps},
      {"uneven", uneven},
      {"away", away},
      {"everything", everything},
      {"flood", flood}};
  programs.at(argv[1])();
  std::cout << "ran\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
