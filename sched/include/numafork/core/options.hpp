#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <optional>
#include <string>

#include <numafork/topology/plan.hpp>

namespace numafork {

/// How to start a pool. An option that is not set here is read from the environment.
struct pool_options {
  /// Up to 8192. By default NUMAFORK_WORKERS, else one for each core of the allowance. With 0, the
  /// pool has one seat and no thread, and callers run everything themselves.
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
  /// How many threads may stand in for blocked workers, from 0 to 32767.
  int max_spares = 256;
  /// How long a spare thread is idle before it ends, up to a day.
  std::chrono::nanoseconds keep_alive = std::chrono::seconds{5};
  /// Called on each of the pool's threads, spares too, before its first task and after its last,
  /// with the index of the seat that it serves at the time. Several threads may have the same one,
  /// so keep what they set up in thread_local variables. They must not use the pool.
  std::function<void(int)> on_worker_start{};
  std::function<void(int)> on_worker_stop{};
  /// Gets each exception that escapes execute, or is left in a future, on any thread and perhaps
  /// on several at once. By default it is printed on stderr.
  std::function<void(std::exception_ptr)> on_error{};
};

namespace detail {
/// The options that shape a plan, completed from the environment. Throws std::invalid_argument.
[[nodiscard]] NUMAFORK_API plan_options plan_options_of(const pool_options& options);
}  // namespace detail

}  // namespace numafork
