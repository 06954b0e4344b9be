#include <thread>
#include <vector>

#include "family.hpp"

using namespace std::chrono_literals;

namespace test {

void family::by_forks(std::uint64_t way) {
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

void family::by_groups(std::uint64_t way) {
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

// The jobs refer to nothing here, since a wait that fails leaves them running.
void family::by_futures(std::uint64_t way) {
  nf::pool& first = pool(way);
  nf::pool& second = pool(way / 2);
  switch (way % 11) {
    case 0: {
      const auto [x, y, z] = nf::when_all(first.submit(a), second.submit(b), first.submit(c)).get();
      sum = x + y + z;
      break;
    }
    case 1: {
      const int node = first.plan().workers.back().numa_node;
      std::vector<nf::future<std::uint64_t>> futures;
      for (const child& each : {a, b, c}) futures.push_back(first.submit(each, node));
      for (const std::uint64_t term : nf::when_all(std::move(futures)).get()) sum += term;
      break;
    }
    case 2:
      sum = first.submit(a).then([b = b, c = c](auto x) { return x + b() + c(); }).get();
      break;
    case 3: {
      auto doomed = first.submit([]() -> std::uint64_t { throw planned_failure{}; });
      sum = doomed.recover([a = a](const auto& /*error*/) { return a(); }).get() + b() + c();
      break;
    }
    case 4:
      for (const std::uint64_t term : first.invoke_all(std::array{a, b, c})) sum += term;
      break;
    case 5: {
      auto [index, futures] = nf::when_any(first.submit(a), second.submit(b)).get();
      require(futures[index].ready());
      sum = futures[0].get() + futures[1].get() + c();
      break;
    }
    case 6: {
      auto doubtful = first.submit([a = a](const std::stop_token& /*ignored*/) { return a(); });
      sum = b() + c();
      static_cast<void>(doubtful.wait_for(20us));
      sum += doubtful.cancel() ? a() : doubtful.get();
      break;
    }
    case 7:
      sum = first.invoke_any([] { return 0U; }, []() -> unsigned { throw planned_failure{}; }) +
            a() + b() + c();
      break;
    case 8:
      second.execute(a);
      sum = a() + b() + c();
      break;
    default:
      nf::blocking([&] { nf::join(adding(a), adding(b)); });
      sum += c();
  }
}

void family::by_graph(std::uint64_t way) {
  nf::task_graph graph;
  const auto start = graph.add([&] { sum = 0; });
  graph.add(adding(a), {graph.add(adding(b), {start}), graph.add(adding(c), {start})});
  graph.run();
  if (way % 8 == 0) graph.run();
}

}  // namespace test
