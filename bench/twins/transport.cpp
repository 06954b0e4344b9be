// Groups are dealt to the ranks in turn, which evens out this problem. Its sums are plain ones.
#include "mini_apps/transport.hpp"

#include "session.hpp"

int main(int argc, char** argv) {
  return run_twin([&](const mini::job& job) {
    const long each = mini::size_from(argc, argv, 200, 1, 1'000'000'000);
    const transport::medium medium;
    double lengths = 0;
    double squares = 0;
    const double start = mini::job::time();
#pragma omp parallel for schedule(dynamic) reduction(+ : lengths, squares)
    for (long group = job.rank; group < transport::groups; group += job.ranks) {
      for (long particle = group * each; particle < (group + 1) * each; ++particle) {
        const double length = medium.history(particle, group);
        lengths += length;
        squares += length * length;
      }
    }
    lengths = over_ranks(lengths);
    squares = over_ranks(squares);
    const double seconds = mini::job::time() - start;
    return job.verdict(medium.error(lengths, squares, each * transport::groups),
                       transport::tolerance, seconds);
  });
}
