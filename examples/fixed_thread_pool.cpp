// Ten sleeping jobs on a pool of five, then shutdown.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <mutex>
#include <thread>

#include <numafork/numafork.hpp>

namespace nf = numafork;
using namespace std::chrono_literals;

int main() {
  std::mutex lock;
  int started = 0;
  int ended = 0;
  int most_at_once = 0;
  const auto note = [&](int job, const char* event, int& count) {
    const std::lock_guard guard{lock};
    ++count;
    most_at_once = std::max(most_at_once, started - ended);
    std::cout << "job " << job << event << nf::this_worker::index() << '\n';
  };

  nf::pool pool{{.workers = 5}};
  for (int job = 0; job < 10; ++job) {
    pool.execute([&, job] {
      note(job, " starts on worker ", started);
      std::this_thread::sleep_for(100ms);  // In nf::blocking, all ten would sleep at once.
      note(job, " ends on worker ", ended);
    });
  }
  pool.shutdown();
  pool.await_termination();
  std::cout << ended << " jobs ran, at most " << most_at_once << " at once\n";
  return pool.is_terminated() && ended == 10 && most_at_once <= 5 ? 0 : 1;
}
