// Usage: mpirun soak-ranks SEED
// Each rank has a scenario of its own. Meanwhile they make collective calls, in C++, C and Fortran,
// whose tasks are random programs.
#include <mpi.h>
#include <numafork.h>

#include <functional>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <numafork/mpi.hpp>

#include "scenario.hpp"

namespace nf = numafork;

extern "C" int add_across_ranks_in_fortran(int ranks, int tasks,
                                           double (*term)(std::int64_t, void*), void* data,
                                           double* total);

namespace {

/// One call's tasks, which are the same on every rank. Their values add up exactly.
struct errands {
  double operator()(std::int64_t task) const {
    const std::uint64_t own = seed + static_cast<std::uint64_t>(task);
    const std::optional<std::uint64_t> value = program.outcome(own, task < heavy ? 2 : 0);
    return value ? static_cast<double>(*value % 1'000'003) : throw std::runtime_error{"planned"};
  }

  /// The same for C and Fortran, which do not throw.
  static double term(std::int64_t task, void* self) try {
    return (*static_cast<errands*>(self))(task);
  } catch (const std::runtime_error& planned) {
    return numafork_fail(planned.what()), 0;
  }

  const test::random_program& program;
  std::uint64_t seed;
  int count;
  int heavy;  // They come first, so that there is something to steal.
};

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// Each way returns the sum of the tasks' values, or nothing if the call failed.
class collective_calls {
 public:
  collective_calls(const test::random_program& program, std::uint64_t seed)
      : program_{program}, roll_{seed} {
    program.require(numafork_cluster_create(MPI_COMM_WORLD, nullptr, &in_c_) == NUMAFORK_OK);
  }
  ~collective_calls() { numafork_cluster_destroy(in_c_); }
  collective_calls(const collective_calls&) = delete;
  collective_calls& operator=(const collective_calls&) = delete;

  void make_one() {
    errands tasks{program_, roll_(), roll_.one_of({0, 1, 3, 20, 20, 150}),
                  roll_.one_of({0, 3, 10})};
    const auto expected = serially(tasks);
    const std::optional<double> total = roll_() % 3 == 0 ? through_c(tasks) : through_cpp(tasks);
    if (expected && !total) ++program_.faults_met;
    program_.require(!total || (expected && total == sum_of(*expected)));
  }

  /// A call's first allocation is never for a message. It may be the trace's, which goes without.
  void starve_one_rank() try {
    const errands tasks{program_, roll_(), 5, 0};
    const auto expected = serially(tasks);
    if (world_.rank() == world_.size() - 1) soak::fail_next_allocation();
    const double total =
        roll_() % 2 == 0 ? total_of(tasks, world_.map(0, 5, tasks)) : explore(tasks, {});
    program_.require(expected && total == sum_of(*expected));
  } catch (const nf::mpi::task_error&) {
    return;
  }

 private:
  /// Checks the values' order, too.
  [[nodiscard]] double total_of(const errands& tasks, const std::vector<double>& values) const {
    program_.require(values == serially(tasks));
    return sum_of(values);
  }

  static std::optional<std::vector<double>> serially(const errands& tasks) try {
    const test::random_program serial;
    const errands same{serial, tasks.seed, tasks.count, tasks.heavy};
    std::vector<double> values(static_cast<std::size_t>(tasks.count));
    for (int task = 0; double& each : values) each = same(task++);
    return values;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }

  std::optional<double> through_cpp(const errands& tasks) try {
    std::vector<double> costs(roll_() % 4 == 0 ? static_cast<std::size_t>(tasks.count) : 0);
    for (double& each : costs) each = roll_.one_of({0.0, 1.0, 30.0});
    nf::mpi::split_options options{.steal = roll_() % 4 != 0, .costs = costs};
    if (roll_() % 3 == 0 && world_.rank() == 0) {
      options.progress = [&](std::uint64_t done) {
        program_.require(done <= 2UL * static_cast<unsigned>(tasks.count) + 1);
      };
    }
    switch (roll_() % 4) {
      case 0: {
        std::atomic<double> own{0};
        world_.for_each(0, tasks.count, [&](int task) { own += tasks(task); }, options);
        nf::exact_sum exact;
        exact += own;
        return world_.all_reduce(exact).value();
      }
      case 1:
        return total_of(tasks, world_.map(0, tasks.count, tasks, options));
      case 2:
        return world_.reduce(0, tasks.count, 0.0, tasks, std::plus{}, options);
      default:
        return explore(tasks, options.progress);
    }
  } catch (const nf::mpi::task_error&) {
    return std::nullopt;
  }

  /// The tasks are the nodes of a binary heap.
  double explore(const errands& tasks, const nf::mpi::progress_callback& progress) {
    const auto visit = [&](int task, double& total, auto& spawn) {
      if (task >= tasks.count) return;
      spawn((2 * task) + 1);
      spawn((2 * task) + 2);
      const double value = tasks(task);  // First, since other visits may run here meanwhile.
      total += value;
    };
    return world_.explore(0, 0.0, visit, std::plus{}, progress);
  }

  std::optional<double> through_c(errands& tasks) {
    const auto write = [](std::int64_t task, void* result, void* self) {
      *static_cast<double*>(result) = errands::term(task, self);
    };
    const auto add = [](void* total, const void* later, void* /*self*/) {
      *static_cast<double*>(total) += *static_cast<const double*>(later);
    };
    const auto visit = [](const void* node, void* total, numafork_spawner* spawner, void* self) {
      const int task = *static_cast<const int*>(node);
      if (task >= static_cast<errands*>(self)->count) return;
      for (const int child : {(2 * task) + 1, (2 * task) + 2}) numafork_spawn(spawner, &child);
      const double value = errands::term(task, self);
      *static_cast<double*>(total) += value;
    };
    double total = 0;
    int status = 0;
    switch (roll_() % 4) {
      case 0: {
        std::vector<double> values(static_cast<std::size_t>(tasks.count));
        status = numafork_cluster_map(in_c_, 0, tasks.count, write, &tasks, sizeof total,
                                      values.data(), nullptr);
        if (status == NUMAFORK_OK) total = total_of(tasks, values);
        break;
      }
      case 1: {
        const int root = 0;
        status = numafork_cluster_explore(in_c_, &root, sizeof root, visit, add, &tasks,
                                          sizeof total, &total);
        break;
      }
#ifdef NUMAFORK_HAS_FORTRAN
      case 2:
        status = add_across_ranks_in_fortran(MPI_Comm_c2f(MPI_COMM_WORLD), tasks.count,
                                             errands::term, &tasks, &total);
        break;
#endif
      default:
        status = numafork_cluster_reduce(in_c_, 0, tasks.count, write, add, &tasks, sizeof total,
                                         &total, nullptr);
    }
    program_.require(status == NUMAFORK_OK || status == NUMAFORK_TASK_FAILED);
    return status == NUMAFORK_OK ? std::optional{total} : std::nullopt;
  }

  const test::random_program& program_;
  soak::dice roll_;
  nf::mpi::cluster world_;
  numafork_cluster* in_c_ = nullptr;
};

}  // namespace

int main(int /*argc*/, char** argv) {  // NOLINT(bugprone-exception-escape): a crash is the report.
  const nf::mpi::environment mpi;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const std::uint64_t seed = std::stoull(argv[1]);
  soak::scenario own{seed, rank};
  collective_calls calls{own.program, seed};
  soak::spare_this_threads_memory();  // A rank with none for a message ends the job, by design.
  return own.run([&] {
    calls.starve_one_rank();
    for (int left = 40; left > 0; --left) calls.make_one();
  });
}
