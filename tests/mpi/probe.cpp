// A user's MPI program, for what needs a job of its own. The argument picks what it does.
#include <iostream>

#include "support.hpp"

namespace {

void say_error_of(const auto& misuse) {
  try {
    misuse();
  } catch (const std::logic_error& error) {
    std::cout << error.what() << '\n';
  }
}

void outside_mpi() {
  say_error_of([] { const nf::mpi::cluster early; });
  std::optional<nf::mpi::environment> mpi{std::in_place};
  {
    const nf::mpi::environment nested;
  }
  nf::mpi::cluster world;
  mpi.reset();
  say_error_of([&] { world.for_each(0, 1, [](int) {}); });
}

/// Hides the launcher, so that each rank's pool starts on the whole mask.
void unknown_launcher(bool on_part) {
  const nf::mpi::environment mpi;
  const test::variable open_mpi{"OMPI_COMM_WORLD_LOCAL_RANK", nullptr};
  const test::variable mpich{"MPI_LOCALRANKID", nullptr};
  nf::pool& pool = nf::common_pool();
  const int before = pool.size();
  nf::per_worker<int> visits;
  auto earlier = pool.submit([] { return 1; });

  const nf::mpi::cluster ranks{on_part ? MPI_COMM_SELF : MPI_COMM_WORLD};
  nf::parallel_for(0, 100, [&](int) { ++visits.local(); });
  test::wait_until(
      [&] { return std::ssize(test::thread_fields("numafork", "Name")) == pool.size(); });
  std::string line = "from " + std::to_string(before) + " to";
  for (const auto& worker : pool.plan().workers) line.append(" ").append(nf::to_list(worker.cpus));
  const bool all_works =
      earlier.then(std::negate{}).get() == -1 && nf::pool{}.size() == pool.size();
  std::cout << line + (all_works ? "\n" : " broken\n") << std::flush;
}

void abort_in_a_task() {
  const nf::mpi::environment mpi;
  nf::mpi::cluster{}.for_each(0, 2,
                              [](int i) {
                                if (i == 1) MPI_Abort(MPI_COMM_WORLD, 7);
                                test::flag{}.wait();
                              },
                              {.steal = false});
}

void bad_setting_on_one_rank() {
  const nf::mpi::environment mpi;
  const test::variable workers{"NUMAFORK_WORKERS", test::world_rank() == 1 ? "many" : "1"};
  try {
    const nf::mpi::cluster world;
  } catch (const nf::mpi::task_error& error) {
    std::cout << error.what() + std::string{"\n"} << std::flush;
  }
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a crash is the report.
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "outside") outside_mpi();
  if (mode == "world" || mode == "part") unknown_launcher(mode == "part");
  if (mode == "abort") abort_in_a_task();
  if (mode == "setting") bad_setting_on_one_rank();
}
