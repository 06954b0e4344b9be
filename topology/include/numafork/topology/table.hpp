#pragma once

#include <string>
#include <vector>

#include <numafork/topology/api.hpp>

namespace numafork::detail {

using table_row = std::vector<std::string>;

/// Lines up rows of equal length in columns.
[[nodiscard]] NUMAFORK_API std::string tabulate(const std::vector<table_row>& rows);

}  // namespace numafork::detail
