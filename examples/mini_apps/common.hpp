// What the mini-apps have in common.
#pragma once

#include <mpi.h>

#include <charconv>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>

namespace mini {

/// The program's one argument, or else `usual`.
inline long size_from(int argc, char** argv, long usual, long least, long most) {
  if (argc < 2) return usual;
  const std::string_view text = argv[1];
  long size = 0;
  const char* const end = std::from_chars(text.begin(), text.end(), size).ptr;
  if (argc == 2 && end == text.end() && size >= least && size <= most) return size;
  throw std::invalid_argument{"give one size, from " + std::to_string(least) + " to " +
                              std::to_string(most)};
}

/// A stream of random numbers that depends on its seed alone.
class random {
 public:
  explicit random(long seed) : state_{mixed(static_cast<std::uint64_t>(seed))} {}

  /// In (0, 1).
  double next() { return (static_cast<double>(mixed(state_ += step) >> 12U) + 0.5) * 0x1p-52; }

 private:
  static constexpr std::uint64_t step = 0x9e3779b97f4a7c15;

  static std::uint64_t mixed(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t state_;
};

struct job {
  job() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  }

  /// Once every rank is here.
  [[nodiscard]] static double time() {
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
  }

  /// Returns the program's exit status.
  [[nodiscard]] int verdict(double error, double tolerance, double seconds) const {
    const bool is_right = error <= tolerance;
    if (rank == 0) {
      std::printf("error %.3g, %s %.3g\nseconds %.6f\n", error, is_right ? "within" : "NOT WITHIN",
                  tolerance, seconds);
    }
    return is_right ? 0 : 1;
  }

  int rank = 0;
  int ranks = 1;
};

/// A main function's body.
int run(const auto& program) try { return program(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}

}  // namespace mini
