#pragma once

#include <string>
#include <vector>

namespace numafork::detail {

using table_row = std::vector<std::string>;

/// Lines up rows of equal length in columns.
[[nodiscard]] std::string tabulate(const std::vector<table_row>& rows);

}  // namespace numafork::detail
