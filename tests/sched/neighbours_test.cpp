#include <ctime>
#include <set>

#include "support.hpp"

namespace {

using namespace std::chrono_literals;

TEST(SleepNow, EndsTheSpinningAndWorkStillWakesTheWorkers) {
  nf::pool pool{{.workers = 2, .name = "spinner", .spin = 10s}};
  for (const bool from_inside : {false, true}) {
    pool.invoke([&] {
      test::join_stolen([] {});
      nf::parallel_for(0, 2, [](int) { std::this_thread::sleep_for(1ms); });
      if (from_inside) nf::sleep_now();
    });
    const std::clock_t before = std::clock();
    if (!from_inside) pool.sleep_now();
    test::wait_until([] { return test::sleeping_threads("spinner") == 2; });
    EXPECT_LT(std::clock() - before, 5 * CLOCKS_PER_SEC) << "the workers spun out their time";
  }
}

TEST(Unpinned, LetsAThreadThatATaskStartsUseThePoolsCpus) {
  nf::pool pool;
  std::set<int> all;
  for (const auto& worker : pool.plan().workers) all.insert(worker.cpus.begin(), worker.cpus.end());
  pool.on_each_worker([&] {
    const nf::cpu_set own = nf::mask_of(0);
    {
      const nf::unpinned scope;
      std::jthread{[&] { EXPECT_THAT(nf::mask_of(0), testing::ElementsAreArray(all)); }}.join();
    }
    EXPECT_EQ(nf::mask_of(0), own);
  });
}

TEST(Pool, DestroyedByItsOwnTaskEndsLater) {
  test::flag stopped;
  test::flag let_go;
  auto pool = std::make_shared<nf::pool>(nf::pool_options{
      .workers = 1, .name = "orphan", .on_worker_stop = [&](int) { stopped.set(); }});
  pool->execute([pool, &let_go] { let_go.wait(); });
  pool.reset();
  let_go.set();
  test::wait_until([] { return test::thread_fields("orphan", "Name").empty(); });
  EXPECT_TRUE(stopped.is_set());
}

}  // namespace
