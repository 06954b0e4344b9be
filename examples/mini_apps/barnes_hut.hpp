// The kernels of Barnes-Hut gravity. Bodies are sorted along a Morton curve, and a cell of the tree
// is a run of them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <span>

#include "common.hpp"

namespace gravity {

inline constexpr int steps = 3;
inline constexpr double time_step = 1e-4;
inline constexpr double tolerance = 0.02;

struct vector {
  friend vector operator+(vector a, vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend vector operator-(vector a, vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend vector operator*(double a, vector b) { return {a * b.x, a * b.y, a * b.z}; }
  [[nodiscard]] double square() const { return (x * x) + (y * y) + (z * z); }

  double x, y, z;
};

/// All have the same mass, and together a mass of 1.
struct body {
  /// In one of eight Plummer spheres, of very different sizes and populations.
  static body numbered(long number) {
    mini::random own{number};
    const int sphere = std::min(std::countr_one(static_cast<unsigned long>(number)), 7);
    mini::random shared{-1 - sphere};
    const vector centre{0.2 + (0.6 * shared.next()), 0.2 + (0.6 * shared.next()),
                        0.2 + (0.6 * shared.next())};
    const double radius =
        0.002 * (1 + sphere) / std::sqrt(std::pow(0.98 * own.next(), -2.0 / 3) - 1);
    const double z = (2 * own.next()) - 1;
    const double angle = 2 * std::numbers::pi * own.next();
    const double across = std::sqrt(1 - (z * z));
    body made{
        centre + (radius * vector{across * std::cos(angle), across * std::sin(angle), z}), {}, 0};
    made.advance({});
    return made;
  }

  void advance(vector acceleration) {
    velocity = velocity + (time_step * acceleration);
    position = position + (time_step * velocity);
    key = 0;
    for (const double along : {position.x, position.y, position.z}) {
      auto bits = static_cast<std::uint64_t>(std::clamp(along, 0.0, 0.999999) * 0x1p21);
      for (const auto& [shift, mask] : spreading) bits = (bits | (bits << shift)) & mask;
      key = (key << 1U) | bits;
    }
  }

  friend bool operator<(const body& a, const body& b) { return a.key < b.key; }

  /// These steps put two zeros after each of 21 bits.
  static constexpr std::array<std::pair<unsigned, std::uint64_t>, 5> spreading{
      {{32, 0x1f00000000ffff},
       {16, 0x1f0000ff0000ff},
       {8, 0x100f00f00f00f00f},
       {4, 0x10c30c30c30c30c3},
       {2, 0x1249249249249249}}};

  vector position;
  vector velocity;
  std::uint64_t key;
};

/// Bodies [first, last), and where their cell is stored. There is room for any division of them.
struct run {
  [[nodiscard]] bool is_leaf() const { return last - first <= 16; }
  [[nodiscard]] run low(long middle) const { return {first, middle, cell + 1}; }
  [[nodiscard]] run high(long middle) const {
    return {middle, last, cell + (2 * (middle - first))};
  }

  long first;
  long last;
  long cell;
};

struct cell {
  vector centre;  ///< Of mass.
  double reach;   ///< No body is farther from that.
  long middle;
};

/// `cells` has room for twice as many as there are bodies.
struct tree {
  [[nodiscard]] run root() const { return {0, size, 0}; }

  /// Where the keys' highest differing bit changes.
  [[nodiscard]] long middle_of(run some) const {
    const std::uint64_t bit = std::bit_floor(bodies[some.first].key ^ bodies[some.last - 1].key);
    if (bit == 0) return (some.first + some.last) / 2;
    const auto is_low = [bit](const body& each) { return (each.key & bit) == 0; };
    return std::partition_point(bodies + some.first, bodies + some.last, is_low) - bodies;
  }

  void make_leaf(run some) const {
    cell made{};
    for (const body& each : members(some)) made.centre = made.centre + each.position;
    made.centre = (1 / count(some)) * made.centre;
    for (const body& each : members(some))
      made.reach = std::max(made.reach, std::sqrt((each.position - made.centre).square()));
    cells[some.cell] = made;
  }

  void make_parent(run some, long middle) const {
    const cell& low = cells[some.low(middle).cell];
    const cell& high = cells[some.high(middle).cell];
    const double share = count(some.high(middle)) / count(some);
    const vector apart = high.centre - low.centre;
    const double distance = std::sqrt(apart.square());
    cells[some.cell] = {
        low.centre + (share * apart),
        std::max(low.reach + (share * distance), high.reach + ((1 - share) * distance)), middle};
  }

  [[nodiscard]] vector acceleration(long number) const {
    return per_body() * walk(root(), bodies[number].position);
  }

  /// The root-mean-square relative error of some accelerations, against direct summation.
  [[nodiscard]] double error(const vector* accelerations) const {
    constexpr int samples = 100;
    double sum = 0;
    for (long sample = 0; sample < samples; ++sample) {
      const long number = sample * size / samples;
      const vector exact = per_body() * directly(root(), bodies[number].position);
      sum += (accelerations[number] - exact).square() / exact.square();
    }
    return std::sqrt(sum / samples);
  }

  const body* bodies;
  long size;
  cell* cells;

 private:
  static double count(run some) { return static_cast<double>(some.last - some.first); }
  [[nodiscard]] double per_body() const { return 1 / count(root()); }
  [[nodiscard]] std::span<const body> members(run some) const {
    return {bodies + some.first, bodies + some.last};
  }

  static vector pull(vector towards) {
    constexpr double softening = 1e-4;
    const double square = towards.square() + (softening * softening);
    return (1 / (square * std::sqrt(square))) * towards;
  }

  [[nodiscard]] vector directly(run some, vector at) const {
    vector sum{};
    for (const body& each : members(some)) sum = sum + pull(each.position - at);
    return sum;
  }

  [[nodiscard, gnu::noinline]] vector walk(run some, vector at) const {
    constexpr double opening = 0.5;
    const cell& here = cells[some.cell];
    if (here.reach * here.reach < opening * opening * (here.centre - at).square())
      return count(some) * pull(here.centre - at);
    if (some.is_leaf()) return directly(some, at);
    return walk(some.low(here.middle), at) + walk(some.high(here.middle), at);
  }
};

}  // namespace gravity
