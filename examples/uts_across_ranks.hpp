#pragma once

#include <functional>

#include <numafork/mpi/cluster.hpp>

#include "uts.hpp"

namespace uts {

inline counts explore(numafork::mpi::cluster& world, const tree& shape,
                      const numafork::mpi::progress_callback& progress = {}) {
  const auto visit = [&](const node& parent, counts& total, auto& spawn) {
    const int children = shape.children(parent);
    total = total + counts{1, children == 0 ? 1 : 0, parent.depth};
    for (int i = 0; i < children; ++i) spawn(parent.child(i));
  };
  return world.explore(shape.root(), counts{}, visit, std::plus{}, progress);
}

}  // namespace uts
