#pragma once

#include <optional>
#include <string>

#include <numafork/core/options.hpp>

/// Starts MPI, and divides each node exactly. Rank 0 gets a table for the whole job or a picture of
/// its node, and the other ranks nothing to print. Empty if this MPI does not see the launcher's
/// other ranks.
[[nodiscard]] std::optional<std::string> job_table(const numafork::pool_options& options,
                                                   bool as_svg);
