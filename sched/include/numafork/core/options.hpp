#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

namespace numafork {

/// How to start a pool. An option that is not set here is read from the environment.
struct pool_options {
  /// From 1 to 8192. By default NUMAFORK_WORKERS, else one for each core of the allowance.
  std::optional<int> workers{};
  /// Threads are named "name-index", with the name cut to fit Linux's 15 bytes.
  std::string name = "numafork";
  /// Whether to bind each worker to its share. By default NUMAFORK_PIN, else true.
  std::optional<bool> pin{};
  /// Whether to count hardware threads, not cores. By default NUMAFORK_SMT, else false.
  std::optional<bool> smt{};
  /// Cores at the end of the allowance that get no worker, say for an I/O thread.
  int free_cores = 0;
  /// How long an idle worker looks for work before it sleeps. By default NUMAFORK_SPIN, else 200us.
  std::optional<std::chrono::nanoseconds> spin{};
  /// Bytes of stack for each worker. By default NUMAFORK_STACK, else 64 MiB.
  std::optional<std::size_t> stack_size{};
  /// An hwloc XML file or synthetic string, to rehearse another machine. Empty means this one.
  std::string topology{};
};

}  // namespace numafork
