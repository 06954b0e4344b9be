#pragma once

#include <vector>

#include <numafork/topology/plan.hpp>

#include "divide.hpp"

namespace numafork::detail {

/// Each worker's rings, nearest first. `homes` holds the first CPU of each worker's share.
[[nodiscard]] std::vector<std::vector<ring>> steal_orders(const machine& host, cpu_span homes);

}  // namespace numafork::detail
