// Times the bridge under mpirun. With "split" or "trees", it prints lines of case, way and seconds.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <numafork/mpi.hpp>

#include "../spin.hpp"
#include "join_adder.hpp"
#include "skewed.hpp"
#include "uts_across_ranks.hpp"

namespace nf = numafork;

namespace {

/// Each way returns whether its answer was right.
void time_ways(const nf::mpi::cluster& world, const std::string& name, int repeats,
               const std::map<std::string, std::function<bool()>>& ways) {
  for (int round = 0; round < 4; ++round) {
    for (const auto& [way, run] : ways) {
      MPI_Barrier(MPI_COMM_WORLD);
      const double start = MPI_Wtime();
      for (int repeat = 0; repeat < repeats; ++repeat) {
        if (!run()) MPI_Abort(MPI_COMM_WORLD, 1);
      }
      const double each = (MPI_Wtime() - start) / repeats;
      if (round != 0 && world.rank() == 0)
        std::printf("%s\t%s\t%g\n", name.c_str(), way.c_str(), each);
    }
  }
}

void time_split(nf::mpi::cluster& world, const std::string& name, long count, int repeats,
                auto steps_of) {
  const auto task = [steps_of](long i) { return bench::spin(steps_of(i)); };
  long expected = 0;
  for (long i = 0; i < count; ++i) expected += steps_of(i);
  const auto block = [&] {
    long sum = 0;
    const long last = count * (world.rank() + 1) / world.size();
    for (long i = count * world.rank() / world.size(); i < last; ++i) sum += task(i);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    return sum == expected;
  };
  const auto bridge = [&] { return world.reduce(0, count, 0L, task, std::plus{}) == expected; };
  time_ways(world, name, repeats, {{"block split", block}, {"numafork", bridge}});
}

void time_splits(nf::mpi::cluster& world) {
  time_split(world, "skewed: 100 of 2 ms, then 100 of 20 us", 200, 1,
             [](long i) { return i < 100 ? 4'000'000 : 40'000; });
  time_split(world, "skewed: 1e5 falling as 1 / (i + 1000)", 100'000, 1,
             [](long i) { return 80'000'000 / (i + 1000); });
  time_split(world, "even: 400 of 1 ms", 400, 1, [](long) { return 2'000'000; });
  time_split(world, "even: 1e7 of 40 ns", 10'000'000, 1, [](long) { return 80; });
  time_split(world, "even: 400 of 10 us", 400, 50, [](long) { return 20'000; });
  time_split(world, "one empty task on each rank", world.size(), 2000, [](long) { return 0; });
  time_split(world, "empty range", 0, 50'000, [](long) { return 0; });
}

void time_map(nf::mpi::cluster& world, const std::string& name, int count, int repeats,
              long steps) {
  const auto task = [steps](long i) { return bench::spin(steps) + i; };
  const auto is_right = [=](const std::vector<long>& all) {
    return all.front() == steps && all.back() == steps + count - 1;
  };
  std::vector<int> starts;
  std::vector<int> counts;
  for (int rank = 0; rank < world.size(); ++rank) {
    starts.push_back(count * rank / world.size());
    counts.push_back((count * (rank + 1) / world.size()) - starts.back());
  }
  std::vector<long> reused(static_cast<std::size_t>(count));
  const auto block = [&, rank = static_cast<std::size_t>(world.rank())] {
    reused.front() = reused.back() = 0;
    for (int i = starts[rank]; i < starts[rank] + counts[rank]; ++i)
      reused[static_cast<std::size_t>(i)] = task(i);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_LONG, reused.data(), counts.data(), starts.data(), MPI_LONG,
                   MPI_COMM_WORLD);
    return is_right(reused);
  };
  const auto bridge = [&] { return is_right(world.map(0, count, task)); };
  time_ways(world, name, repeats, {{"block split", block}, {"numafork", bridge}});
}

void time_all_reduce(nf::mpi::cluster& world) {
  const auto plain = [&] {
    double sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum == world.size();
  };
  nf::exact_sum one;
  one += 1;
  const auto exact = [&] { return world.all_reduce(one).value() == world.size(); };
  time_ways(world, "`all_reduce`", 20'000, {{"one double", plain}, {"numafork", exact}});
}

void time_trees(nf::mpi::cluster& world) {
  for (const uts::tree& tree : {uts::t1, uts::t3}) {
    std::map<std::string, std::function<bool()>> ways{
        {world.size() == 1 ? "1 rank, explore" : "numafork",
         [&] { return uts::explore(world, tree) == tree.published; }}};
    if (world.size() == 1)
      ways["1 rank, join"] = [&] {
        return uts::count<join_adder>(tree, tree.root()) == tree.published;
      };
    time_ways(world, std::string{"UTS "} + tree.name, 1, ways);
  }
}

void time_sleeping(nf::mpi::cluster& world, const char* tasks_a_rank) {
  const bench::skewed tasks{world.size(), tasks_a_rank};
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  world.for_each(0U, tasks.count, [&](std::uint64_t task) {
    std::this_thread::sleep_for(std::chrono::duration<double>{tasks.seconds(task)});
  });
  tasks.report("real", MPI_Wtime() - start, world.stats());
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a crash is the report.
  const std::string mode = argc > 1 ? argv[1] : "";
  const nf::mpi::environment mpi;
  nf::mpi::cluster world;
  if (mode == "split") {
    time_splits(world);
    time_map(world, "`map`: 400 of 100 us", 400, 2, 200'000);
    time_map(world, "`map`: 1e6 of 40 ns", 1'000'000, 2, 80);
    time_all_reduce(world);
  }
  if (mode == "trees") time_trees(world);
  if (mode == "sleeping" && argc > 2) time_sleeping(world, argv[2]);
}
