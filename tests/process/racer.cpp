// A user's program for ThreadSanitizer. With no argument it has no race; an argument picks one.
#include <string>
#include <thread>

#include <numafork/numafork.hpp>

namespace nf = numafork;

namespace {

std::atomic<int> arrived{0};
int shared = 0;

/// Has two threads write at once. Relaxed, so that meeting orders nothing.
void collide() {
  const int place = arrived.fetch_add(1, std::memory_order_relaxed);
  while (arrived.load(std::memory_order_relaxed) != 2 + place) std::this_thread::yield();
  ++shared;
  arrived.fetch_add(1, std::memory_order_relaxed);
  while (arrived.load(std::memory_order_relaxed) != 4) std::this_thread::yield();
}

void add_one(std::span<long> values) {
  if (values.size() == 1) return ++values[0], void();
  nf::join([=] { add_one(values.first(values.size() / 2)); },
           [=] { add_one(values.subspan(values.size() / 2)); });
}

bool hand_over(nf::pool& pool) {
  constexpr long n = 2000;
  std::vector<long> values(n);
  nf::per_worker<long> counts;
  nf::task_graph graph;
  const auto low = graph.add([&] { add_one(std::span{values}.first(n / 2)); });
  const auto high = graph.add([&] { add_one(std::span{values}.last(n / 2)); });
  graph.add([&] { std::ranges::reverse(values); }, {low, high});
  add_one(values);
  nf::parallel_for_each(values, [&](long& value) { ++value, ++counts.local(); });
  graph.run();
  nf::task_group group;
  for (long& value : values) group.fork([&] { ++value; });
  group.join();
  pool.submit([&] { add_one(values); }).then([&] { add_one(values); }).get();
  return nf::parallel_sum(0U, values.size(), [&](auto i) { return values[i]; }) == 6 * n;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a crash is the report.
  const std::string race = argc > 1 ? argv[1] : "";
  nf::pool& pool = nf::common_pool();
  for (int round = 0; round < 20; ++round) {
    if (!hand_over(pool)) return 1;
  }
  if (race == "join") nf::join(collide, collide);
  if (race == "loop") nf::parallel_for(0, 2, [](int) { collide(); });
  if (race == "submit") pool.invoke_all(std::array{collide, collide});
}
