// Reads settings as people type them: in any case, with spaces around.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <numafork/topology/api.hpp>

namespace numafork::detail {

/// A named value. Each reader throws std::invalid_argument with the name, the value and what is
/// allowed.
class NUMAFORK_API setting {
 public:
  setting(std::string_view name, std::string_view value);

  /// Empty if the variable is unset or blank.
  [[nodiscard]] static std::optional<setting> from_environment(const char* name);

  [[nodiscard]] const std::string& text() const { return value_; }
  [[nodiscard]] std::optional<int> try_integer() const;
  [[nodiscard]] int integer(int least, int most) const;
  [[nodiscard]] std::optional<bool> try_boolean() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::size_t bytes(std::size_t least, std::size_t most) const;
  /// A bare number is microseconds, and "off" is zero.
  [[nodiscard]] std::chrono::nanoseconds duration(std::chrono::nanoseconds when_on,
                                                  std::chrono::seconds most) const;

  [[noreturn]] void reject(std::string_view allowed) const;

 private:
  std::string name_;
  std::string value_;
};

}  // namespace numafork::detail
