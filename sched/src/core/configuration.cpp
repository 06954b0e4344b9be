#include "configuration.hpp"

#include <optional>

#include <numafork/topology/settings.hpp>

namespace numafork::detail {
namespace {

using namespace std::chrono_literals;

constexpr auto default_spin = 200us;
constexpr auto longest_spin = 10s;
constexpr int most_spares = 32767;
constexpr std::size_t default_stack = std::size_t{64} << 20U;
constexpr std::size_t smallest_stack = std::size_t{128} << 10U;  // AArch64's PTHREAD_STACK_MIN.
constexpr std::size_t largest_stack = std::size_t{64} << 30U;

bool switch_or(std::optional<bool> in_code, const char* variable, bool fallback) {
  if (in_code) return *in_code;
  const auto given = setting::from_environment(variable);
  return given ? given->boolean() : fallback;
}

// A value from code passes through the same reader as a typed one, so both get the same checks.

std::optional<int> workers_of(const pool_options& options) {
  const auto given = options.workers ? setting{"workers", std::to_string(*options.workers)}
                                     : setting::from_environment("NUMAFORK_WORKERS");
  return given ? std::optional{given->integer(0, max_workers)} : std::nullopt;
}

setting as_setting(const char* name, std::chrono::nanoseconds time) {
  return {name, std::to_string(time.count()) + "ns"};
}

std::chrono::nanoseconds spin_of(const pool_options& options) {
  const auto given =
      options.spin ? as_setting("spin", *options.spin) : setting::from_environment("NUMAFORK_SPIN");
  return given ? given->duration(default_spin, longest_spin) : default_spin;
}

std::size_t stack_size_of(const pool_options& options) {
  const auto given = options.stack_size ? setting{"stack_size", std::to_string(*options.stack_size)}
                                        : setting::from_environment("NUMAFORK_STACK");
  return given ? given->bytes(smallest_stack, largest_stack) : default_stack;
}

}  // namespace

plan_options plan_options_of(const pool_options& options) {
  const std::optional<int> workers = workers_of(options);
  return {.workers = workers != 0 ? workers : 1,
          .pin = switch_or(options.pin, "NUMAFORK_PIN", true),
          .smt = switch_or(options.smt, "NUMAFORK_SMT", false),
          .free_cores = options.free_cores};
}

configuration::configuration(const pool_options& options)
    : name{options.name},
      spin{spin_of(options)},
      stack_size{stack_size_of(options)},
      report{switch_or(std::nullopt, "NUMAFORK_REPORT", false)},
      max_spares{static_cast<std::size_t>(
          setting{"max_spares", std::to_string(options.max_spares)}.integer(0, most_spares))},
      keep_alive{as_setting("keep_alive", options.keep_alive).duration({}, 24h)},
      on_worker_start{options.on_worker_start},
      on_worker_stop{options.on_worker_stop},
      on_error{options.on_error} {
  has_threads = workers_of(options) != 0;
  const plan_options wanted = plan_options_of(options);
  std::optional<machine> described;
  if (!options.topology.empty()) described = load_machine(options.topology);
  const machine& host = described ? *described : this_machine();
  allowance allowed = this_allowance(host);
  if (auto exact = this_exact_share(); exact && !described && exact->mask == allowed.mask) {
    allowed.on_node = exact->on_node;
    allowed.share = std::move(exact->share);
  }
  on_node = allowed.on_node;
  mask = allowed.mask;
  placement = make_plan(host, allowed, wanted);
}

}  // namespace numafork::detail
