#pragma once

#include <optional>
#include <string>

#include "thread_log.hpp"

namespace numafork::detail {

/// The table of loops and regions, and the work and span.
[[nodiscard]] std::string profile_of(const recording& all, std::optional<int> rank);

}  // namespace numafork::detail
