#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include <numafork/core/options.hpp>
#include <numafork/topology/plan.hpp>

namespace numafork::detail {

/// A pool's options, completed from the environment and checked.
struct configuration {
  /// Throws std::invalid_argument, naming the option or the variable.
  explicit configuration(const pool_options& options);

  std::string name;
  std::chrono::nanoseconds spin;
  std::size_t stack_size;
  bool report;
  std::size_t max_spares;
  std::chrono::nanoseconds keep_alive;
  std::function<void(int)> on_worker_start;
  std::function<void(int)> on_worker_stop;
  std::function<void(std::exception_ptr)> on_error;
  bool has_threads = true;
  rank_position on_node;
  cpu_set mask;
  plan placement;
};

}  // namespace numafork::detail
