// Every rank runs every test. An assertion that leaves a test early would strand the others.
#pragma once

#include <numafork/mpi.hpp>

#include "../support/support.hpp"

namespace test {

inline int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

/// The cluster of all ranks, which the tests share, so that each also shows that it stays usable.
nf::mpi::cluster& world();

/// A communicator that is freed at the end of a scope.
class part_of_world {
 public:
  part_of_world(int colour, int key) { MPI_Comm_split(MPI_COMM_WORLD, colour, key, &ranks); }
  ~part_of_world() { MPI_Comm_free(&ranks); }
  part_of_world(const part_of_world&) = delete;
  part_of_world& operator=(const part_of_world&) = delete;

  MPI_Comm ranks = MPI_COMM_NULL;
};

/// Files that tasks on any rank can set and wait for, without calling MPI.
class shared_flags {
 public:
  shared_flags() : path_{world().map(0, 1, [&](int) { return own_.path(); }).front()} {}
  ~shared_flags() {
    world().for_each(0, 0, [](int) {});
  }  // NOLINT(bugprone-exception-escape)
  shared_flags(const shared_flags&) = delete;
  shared_flags& operator=(const shared_flags&) = delete;

  void set(int number) const { const std::ofstream file{name(number)}; }
  [[nodiscard]] bool is_set(int number) const { return std::filesystem::exists(name(number)); }
  void wait(int number) const {
    while (!is_set(number)) std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }

 private:
  [[nodiscard]] std::string name(int number) const { return path_ + '/' + std::to_string(number); }

  scratch_folder own_;
  std::string path_;
};

}  // namespace test
