#include "configuration.hpp"

#include <optional>

#include <numafork/topology/settings.hpp>

namespace numafork::detail {
namespace {

using namespace std::chrono_literals;

constexpr auto default_spin = 200us;
constexpr auto longest_spin = 10s;
constexpr std::size_t default_stack = std::size_t{64} << 20U;
constexpr std::size_t smallest_stack = std::size_t{128} << 10U;  // AArch64's PTHREAD_STACK_MIN.
constexpr std::size_t largest_stack = std::size_t{64} << 30U;

bool switch_or(std::optional<bool> in_code, const char* variable, bool fallback) {
  if (in_code) return *in_code;
  const auto given = setting::from_environment(variable);
  return given ? given->boolean() : fallback;
}

std::optional<int> workers_of(const pool_options& options) {
  if (options.workers) return options.workers;
  const auto given = setting::from_environment("NUMAFORK_WORKERS");
  return given ? std::optional{given->integer(1, max_workers)} : std::nullopt;
}

// A value from code passes through the same reader as a typed one, so both get the same checks.

std::chrono::nanoseconds spin_of(const pool_options& options) {
  const auto given = options.spin ? setting{"spin", std::to_string(options.spin->count()) + "ns"}
                                  : setting::from_environment("NUMAFORK_SPIN");
  return given ? given->duration(default_spin, longest_spin) : default_spin;
}

std::size_t stack_size_of(const pool_options& options) {
  const auto given = options.stack_size ? setting{"stack_size", std::to_string(*options.stack_size)}
                                        : setting::from_environment("NUMAFORK_STACK");
  return given ? given->bytes(smallest_stack, largest_stack) : default_stack;
}

}  // namespace

configuration::configuration(const pool_options& options)
    : name{options.name},
      spin{spin_of(options)},
      stack_size{stack_size_of(options)},
      report{switch_or(std::nullopt, "NUMAFORK_REPORT", false)} {
  const plan_options wanted{.workers = workers_of(options),
                            .pin = switch_or(options.pin, "NUMAFORK_PIN", true),
                            .smt = switch_or(options.smt, "NUMAFORK_SMT", false),
                            .free_cores = options.free_cores};
  std::optional<machine> described;
  if (!options.topology.empty()) described = load_machine(options.topology);
  const machine& host = described ? *described : this_machine();
  const allowance allowed = this_allowance(host);
  on_node = allowed.on_node;
  mask = allowed.mask;
  placement = make_plan(host, allowed, wanted);
}

}  // namespace numafork::detail
