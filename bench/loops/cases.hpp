// The loop kernels, written once, with their inputs and checks. A Runtime gives them:
//   loop(n, f)        calls f(0) to f(n - 1)
//   sum(n, f)         adds their results
//   grid(side, f)     calls f(k, j, i) inside a cube with a halo of one
// Each case's `runs` counts its calls, where its answer depends on that.
#pragma once

#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "../spin.hpp"

namespace bench {

using index = std::ptrdiff_t;

/// Indexed as the loops count.
template <class T>
struct field : std::vector<T> {
  explicit field(index n, T value = {}) : std::vector<T>(static_cast<std::size_t>(n), value) {}
  T& operator[](index i) { return this->data()[i]; }
  const T& operator[](index i) const { return this->data()[i]; }
  [[nodiscard]] bool is_all(T value) const {
    return std::ranges::count(*this, value) == std::ssize(*this);
  }
};

struct axpy_case {
  index n;
  field<double> x{n, 1}, y{n};
  double a = 2;
  double runs = 0;
  template <class Runtime>
  void run() {
    ++runs;
    Runtime::loop(n, [a = a, x = x.data(), y = y.data()](index i) { y[i] += a * x[i]; });
  }
  [[nodiscard]] bool is_right() const { return y.is_all(2 * runs); }
};

struct dot_case {
  index n;
  field<double> x{n, 2}, y{n, 3};
  double dot = 0;
  template <class Runtime>
  void run() {
    dot = Runtime::sum(n, [x = x.data(), y = y.data()](index i) { return x[i] * y[i]; });
  }
  [[nodiscard]] bool is_right() { return std::exchange(dot, 0) == 6 * static_cast<double>(n); }
};

/// A case that overwrites `out`. Its check spoils that, so that the next runtime must write it
/// again.
struct overwriting {
  index n;
  field<double> out{n, -1};
  [[nodiscard]] bool matches(const auto& expected) {
    bool right = true;
    for (index i = 0; i < n; ++i)
      right &= std::exchange(out[i], -1) == static_cast<double>(expected(i));
    return right;
  }
};

struct triad_case : overwriting {
  field<double> b{n, 1}, c{n, 2};
  double scalar = 3;
  template <class Runtime>
  void run() {
    Runtime::loop(n, [s = scalar, a = out.data(), b = b.data(), c = c.data()](index i) {
      a[i] = b[i] + (s * c[i]);
    });
  }
  [[nodiscard]] bool is_right() {
    return matches([](index) { return 7; });
  }
};

/// The Laplacian of i^2 is 2.
struct stencil_case {
  explicit stencil_case(index points) : side{std::lround(std::cbrt(points))} {
    for (index at = 0; at < std::ssize(u); ++at)
      u[at] = static_cast<double>((at % row) * (at % row));
  }
  index side;
  index row = side + 2;
  field<double> u{row * row * row}, out{row * row * row};
  template <class Runtime>
  void run() {
    Runtime::grid(side, [row = row, u = u.data(), out = out.data()](index k, index j, index i) {
      const index at = (((k * row) + j) * row) + i;
      out[at] = u[at - 1] + u[at + 1] + u[at - row] + u[at + row] + u[at - (row * row)] +
                u[at + (row * row)] - (6 * u[at]);
    });
  }
  [[nodiscard]] bool is_right() {
    const bool right = std::ranges::count(out, 2.0) == side * side * side;
    std::ranges::fill(out, 0);
    return right;
  }
};

/// The first sixteenth of the rows hold over half of the entries.
struct sparse_case : overwriting {
  explicit sparse_case(index entries) : overwriting{entries / 8} {
    for (index row = 0; row < n; ++row) starts[row + 1] = starts[row] + (row < n / 16 ? 68 : 4);
    columns.resize(static_cast<std::size_t>(starts[n]));
    values.assign(columns.size(), 1);
    for (index row = 0; row < n; ++row) {
      for (index at = starts[row]; at < starts[row + 1]; ++at) {
        columns[at] = static_cast<int>(std::min(n - 1, row + ((at - starts[row]) * 7)));
      }
    }
  }
  field<index> starts{n + 1};
  field<int> columns{0};
  field<double> values{0}, x{n, 1};
  template <class Runtime>
  void run() {
    Runtime::loop(n, [this](index row) {
      double total = 0;
      for (index at = starts[row]; at < starts[row + 1]; ++at) total += values[at] * x[columns[at]];
      out[row] = total;
    });
  }
  [[nodiscard]] bool is_right() {
    return matches([&](index row) { return starts[row + 1] - starts[row]; });
  }
};

struct triangular_case : overwriting {
  explicit triangular_case(index pairs) : overwriting{std::lround(std::sqrt(2 * pairs))} {}
  field<double> x{n, 1};
  template <class Runtime>
  void run() {
    Runtime::loop(n, [x = x.data(), out = out.data()](index i) {
      double total = 0;
      for (index j = 0; j < i; ++j) total += x[i] * x[j];
      out[i] = total;
    });
  }
  [[nodiscard]] bool is_right() {
    return matches([](index i) { return i; });
  }
};

/// `work` is about the number of steps of the iteration. Only the upper half plane is drawn.
struct mandelbrot_case : overwriting {
  explicit mandelbrot_case(index work) : overwriting{std::max<index>(work / 50, 1)} {}
  index width = std::lround(std::ceil(std::sqrt(n)));
  [[nodiscard, gnu::noinline]] int escape(index pixel) const {
    const index line = pixel / width;
    const double re = (2.5 * static_cast<double>(pixel % width) / static_cast<double>(width)) - 2;
    const double im = 1.25 * static_cast<double>(line) / static_cast<double>(width);
    int steps = 0;
    for (double x = 0, y = 0; steps < 200 && (x * x) + (y * y) < 4; ++steps) {
      y = (2 * std::exchange(x, (x * x) - (y * y) + re) * y) + im;
    }
    return steps;
  }
  template <class Runtime>
  void run() {
    Runtime::loop(n, [this](index pixel) { out[pixel] = escape(pixel); });
  }
  [[nodiscard]] bool is_right() {
    return matches([&](index pixel) { return escape(pixel); });
  }
};

/// `n` iterations of `steps` each. Their results lie apart, so that only the runtime shares lines.
struct spinning_case {
  index n;
  index steps;
  field<index> done{n * 16};
  template <class Runtime>
  void run() {
    Runtime::loop(n, [steps = steps, done = done.data()](index i) { done[i * 16] = spin(steps); });
  }
  [[nodiscard]] bool is_right() {
    const bool right = std::ranges::count(done, steps) == n;
    std::ranges::fill(done, 0);
    return right;
  }
};

/// One call site: cheap, then heavy.
struct flipping_case : overwriting {
  index heavy;
  template <class Runtime>
  void run() {
    for (const index steps : {index{0}, heavy}) {
      Runtime::loop(
          n, [steps, out = out.data()](index i) { out[i] = static_cast<double>(spin(steps)); });
    }
  }
  [[nodiscard]] bool is_right() {
    return matches([&](index) { return heavy; });
  }
};

/// 500 loops, each reading what the last wrote. Their lengths are spread evenly in log(length).
struct chain_case {
  explicit chain_case(index longest) : x{longest} {
    std::mt19937 random{1};
    for (index& length : lengths) {
      length = std::lround(std::pow(longest, static_cast<double>(random()) / 0x1p32));
    }
  }
  field<double> x;
  std::array<index, 500> lengths{};
  double runs = 0;
  template <class Runtime>
  void run() {
    ++runs;
    for (const index length : lengths)
      Runtime::loop(length, [x = x.data()](index i) { x[i] += 1; });
  }
  [[nodiscard]] bool is_right() const {
    const index written = std::accumulate(lengths.begin(), lengths.end(), index{0});
    return std::accumulate(x.begin(), x.end(), 0.0) == runs * static_cast<double>(written);
  }
};

/// Another process spins on one of the cores, and so takes half of it.
class crowded_case : public spinning_case {
 public:
  crowded_case() : spinning_case{20'000, 4000}, neighbour_{fork()} {
    if (neighbour_ != 0) return;
    // The launcher's mask, since OpenMP may have narrowed ours.
    cpu_set_t mask;
    sched_getaffinity(launcher_, sizeof mask, &mask);
    for (std::size_t cpu = 0; CPU_COUNT(&mask) > 1; ++cpu) CPU_CLR(cpu, &mask);
    sched_setaffinity(0, sizeof mask, &mask);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) spin(1000);
  }
  ~crowded_case() {
    if (neighbour_ > 0) kill(neighbour_, SIGKILL), waitpid(neighbour_, nullptr, 0);
  }
  crowded_case(const crowded_case&) = delete;
  crowded_case& operator=(const crowded_case&) = delete;

 private:
  pid_t launcher_ = getppid();
  pid_t neighbour_;
};

/// Calls `add(name, make)` for each case, where make() builds it.
void for_each_loop_case(const auto& add) {
  const auto sweep = [&](const std::string& name, auto make, index largest = 100'000'000) {
    for (const index n : {16, 256, 4096, 65'536, 1'000'000, 100'000'000}) {
      if (n <= largest) add(name + ", " + std::to_string(n), [=] { return make(n); });
    }
  };
  sweep("axpy", [](index n) { return axpy_case{n}; });
  sweep("dot", [](index n) { return dot_case{n}; });
  sweep("triad", [](index n) { return triad_case{{n}}; });
  sweep("stencil", [](index n) { return stencil_case{n}; });
  sweep("sparse", [](index n) { return sparse_case{n}; });
  sweep("triangular", [](index n) { return triangular_case{n}; });
  sweep("Mandelbrot", [](index n) { return mandelbrot_case{n}; });
  sweep("two heavy", [](index n) { return spinning_case{2, n / 2}; });
  sweep("flipping", [](index n) { return flipping_case{{16}, n / 16}; });
  sweep("chain", [](index n) { return chain_case{n}; }, 1'000'000);
  add("2 us on each core", [] { return spinning_case{sysconf(_SC_NPROCESSORS_ONLN), 4000}; });
  add("half a core taken", [] { return crowded_case{}; });
}

}  // namespace bench
