// The kernels of particle transport in an infinite medium, with many groups of energy. At each
// collision a particle stays in its group, slows to the next, or is absorbed.
#pragma once

#include <cmath>
#include <vector>

#include "common.hpp"

namespace transport {

inline constexpr long groups = 20'000;
inline constexpr double tolerance = 4;  // Standard errors.

struct group {
  double free_path;
  double stays;  ///< A probability.
  double slows;  ///< Another.
};

/// Most histories have about five collisions. In the first groups they have thousands.
struct medium {
  medium() {
    mini::random draw{0};
    for (long number = 0; number < groups; ++number) {
      const bool is_window = number < groups / 200;
      table.push_back(
          {0.5 + draw.next(), is_window ? 0.9995 : 0.4 * draw.next(), is_window ? 0.0001 : 0.6});
    }
    table.back().slows = 0;
  }

  /// The length of the track of a particle that starts in group `start`.
  [[nodiscard, gnu::noinline]] double history(long particle, long start) const {
    mini::random draw{particle};
    double length = 0;
    for (const group* here = table.data() + start;;) {
      length -= here->free_path * std::log(draw.next());
      const double fate = draw.next();
      if (fate > here->stays + here->slows) return length;
      if (fate > here->stays) ++here;
    }
  }

  /// The mean length, from the balance of collisions in each group.
  [[nodiscard]] double known_length() const {
    double length = 0;
    double arrivals = 0;
    for (const group& each : table) {
      const double collisions = ((1.0 / groups) + arrivals) / (1 - each.stays);
      length += collisions * each.free_path;
      arrivals = collisions * each.slows;
    }
    return length;
  }

  /// How many standard errors the mean of some histories is from that.
  [[nodiscard]] double error(double lengths, double squares, long histories) const {
    const auto count = static_cast<double>(histories);
    const double mean = lengths / count;
    return std::abs(mean - known_length()) / std::sqrt(((squares / count) - (mean * mean)) / count);
  }

  std::vector<group> table;
};

}  // namespace transport
