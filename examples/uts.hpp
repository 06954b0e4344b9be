// The trees of the Unbalanced Tree Search benchmark (Olivier and others, 2006). A tree is generated
// as it is walked, so nobody can know in advance where the work lies.
#pragma once

#include <nettle/sha1.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>

namespace uts {

struct counts {
  std::int64_t nodes;
  std::int64_t leaves;
  int depth;

  friend bool operator==(const counts&, const counts&) = default;
  friend counts operator+(const counts& a, const counts& b) {
    return {a.nodes + b.nodes, a.leaves + b.leaves, std::max(a.depth, b.depth)};
  }
};

struct node {
  std::array<std::uint8_t, SHA1_DIGEST_SIZE> state;
  int depth;

  [[nodiscard]] static node hashed(std::span<const std::uint8_t> prefix, int number, int depth) {
    const auto byte = [&](int shift) { return static_cast<std::uint8_t>(number >> shift); };
    const std::array suffix{byte(24), byte(16), byte(8), byte(0)};
    sha1_ctx hash;
    sha1_init(&hash);
    sha1_update(&hash, prefix.size(), prefix.data());
    sha1_update(&hash, suffix.size(), suffix.data());
    node made{{}, depth};
    sha1_digest(&hash, made.state.size(), made.state.data());
    return made;
  }

  [[nodiscard]] node child(int index) const { return hashed(state, index, depth + 1); }

  /// In [0, 1).
  [[nodiscard]] double random() const {
    std::uint32_t bits = 0;
    for (const std::uint8_t byte : std::span{state}.last<4>()) bits = (bits << 8U) | byte;
    return (bits & 0x7fffffffU) / 0x1p31;
  }
};

struct tree {
  const char* name;
  int seed;
  int root_branching;
  int max_depth;     ///< Of a geometric tree; 0 for a binomial one.
  double fertility;  ///< The chance that a binomial node has children.
  int litter;        ///< How many it then has.
  counts published;

  [[nodiscard]] node root() const { return node::hashed(std::array<std::uint8_t, 16>{}, seed, 0); }

  [[nodiscard]] int children(const node& parent) const {
    if (max_depth == 0) {
      if (parent.depth == 0) return root_branching;
      return parent.random() < fertility ? litter : 0;
    }
    if (parent.depth == max_depth) return 0;
    const double stop = 1.0 / (1 + root_branching);
    return std::min(100, static_cast<int>(std::log(1 - parent.random()) / std::log(1 - stop)));
  }
};

inline constexpr tree t1{"T1", 19, 4, 10, 0, 0, {4130071, 3305118, 10}};
inline constexpr tree t3{"T3", 42, 2000, 0, 0.124875, 8, {4112897, 3599034, 1572}};
inline constexpr tree t3l{"T3L", 7, 2000, 0, 0.200014, 5, {111345631, 89076904, 17844}};

/// Counts a subtree. `Adder::sum(n, f)` adds f(0) to f(n - 1), serially or in parallel.
template <class Adder>
counts count(const tree& shape, const node& parent) {
  const int children = shape.children(parent);
  if (children == 0) return {1, 1, parent.depth};
  const auto subtree = [&](int i) { return count<Adder>(shape, parent.child(i)); };
  return counts{1, 0, 0} + Adder::sum(children, subtree);
}

}  // namespace uts
