// Factorises A = L L^T by tiles. The graph is built once, and run for several matrices.
#include <array>
#include <cmath>
#include <iostream>
#include <vector>

#include <numafork/numafork.hpp>

namespace nf = numafork;

namespace {

constexpr std::size_t tile_side = 32;
constexpr std::size_t tiles = 8;
constexpr std::size_t side = tiles * tile_side;

using row = std::array<double, tile_side>;

struct tile {
  std::array<row, tile_side> rows;
  std::vector<nf::task_graph::node> last_writer;  // Empty before the first.
};

double dot(const row& a, const row& b, std::size_t count) {
  double sum = 0;
  for (std::size_t k = 0; k < count; ++k) sum += a[k] * b[k];
  return sum;
}

/// Solves X L^T = `target` in place. If `target` is the diagonal tile itself, this factorises it.
void solve(tile& target, const tile& diagonal) {
  for (std::size_t j = 0; j < tile_side; ++j) {
    for (std::size_t i = &target == &diagonal ? j : 0; i < tile_side; ++i) {
      row& own = target.rows[i];
      const row& pivot = diagonal.rows[j];
      const double rest = own[j] - dot(own, pivot, j);
      own[j] = &own == &pivot ? std::sqrt(rest) : rest / pivot[j];
    }
  }
}

/// target -= a b^T
void update(tile& target, const tile& a, const tile& b) {
  for (std::size_t i = 0; i < tile_side; ++i) {
    for (std::size_t j = 0; j < tile_side; ++j)
      target.rows[i][j] -= dot(a.rows[i], b.rows[j], tile_side);
  }
}

class matrix {
 public:
  tile& at(std::size_t i, std::size_t j) { return tiles_[(i * tiles) + j]; }
  double& operator()(std::size_t i, std::size_t j) {
    return at(i / tile_side, j / tile_side).rows[i % tile_side][j % tile_side];
  }

 private:
  std::vector<tile> tiles_{tiles * tiles};
};

nf::task_graph factorisation_of(matrix& a) {
  nf::task_graph graph;
  // A task follows the last writer of each tile that it uses. No tile is written after it is read.
  const auto add = [&](const char* name, auto kernel, tile& target, const auto&... inputs) {
    std::vector<nf::task_graph::node> after = target.last_writer;
    (after.insert(after.end(), inputs.last_writer.begin(), inputs.last_writer.end()), ...);
    target.last_writer = {
        graph.add(name, [kernel, &target, &inputs...] { kernel(target, inputs...); }, after)};
  };
  for (std::size_t k = 0; k < tiles; ++k) {
    for (std::size_t i = k; i < tiles; ++i) add("solve", solve, a.at(i, k), a.at(k, k));
    for (std::size_t i = k + 1; i < tiles; ++i) {
      for (std::size_t j = k + 1; j <= i; ++j)
        add("update", update, a.at(i, j), a.at(i, k), a.at(j, k));
    }
  }
  return graph;
}

void for_lower_triangle(const auto& use) {
  for (std::size_t i = 0; i < side; ++i) {
    for (std::size_t j = 0; j <= i; ++j) use(i, j);
  }
}

}  // namespace

int main() {
  matrix a;
  nf::task_graph graph = factorisation_of(a);
  bool is_right = true;
  for (const double shift : {1.0, 2.0, 3.0}) {
    const auto entry = [&](std::size_t i, std::size_t j) {
      return (1 / static_cast<double>(1 + i - j)) + (i == j ? shift : 0);
    };
    for_lower_triangle([&](std::size_t i, std::size_t j) { a(i, j) = entry(i, j); });
    graph.run();

    double squared_error = 0;
    for_lower_triangle([&](std::size_t i, std::size_t j) {
      double product = 0;
      for (std::size_t k = 0; k <= j; ++k) product += a(i, k) * a(j, k);
      squared_error += std::pow(product - entry(i, j), 2);
    });
    std::cout << graph.size() << " tasks; |L L^T - A| = " << std::sqrt(squared_error) << '\n';
    is_right = is_right && std::sqrt(squared_error) < 1e-12;
  }
  return is_right ? 0 : 1;
}
