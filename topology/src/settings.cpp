#include <numafork/topology/settings.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <span>
#include <stdexcept>

#include "quiet_floating_point.hpp"

namespace numafork::detail {
namespace {

struct unit {
  std::string_view name;
  double size;
};

constexpr double kibi = 1024;
constexpr double mebi = kibi * kibi;
constexpr double gibi = kibi * mebi;

constexpr auto byte_units = std::to_array<unit>({{"", 1},
                                                 {"b", 1},
                                                 {"k", kibi},
                                                 {"kb", kibi},
                                                 {"kib", kibi},
                                                 {"m", mebi},
                                                 {"mb", mebi},
                                                 {"mib", mebi},
                                                 {"g", gibi},
                                                 {"gb", gibi},
                                                 {"gib", gibi}});
constexpr auto nanosecond_units = std::to_array<unit>(
    {{"", 1e3}, {"ns", 1}, {"us", 1e3}, {"\u00b5s", 1e3}, {"ms", 1e6}, {"s", 1e9}});

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

// Not std::tolower, whose answer depends on the program's locale.
std::string lowered(std::string_view text) {
  std::string result{text};
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

/// Reads the number that `text` starts with, and leaves the rest.
template <class Number>
std::optional<Number> take_number(std::string_view& text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

std::optional<std::size_t> quantity(std::string_view text, std::span<const unit> units,
                                    std::size_t least, std::size_t most) {
  const quiet_floating_point quiet;
  const auto number = take_number<double>(text);
  const auto found = std::ranges::find(units, lowered(trimmed(text)), &unit::name);
  if (!number || found == units.end()) return std::nullopt;
  const double amount = *number * found->size;
  const bool in_range = amount >= static_cast<double>(least) && amount <= static_cast<double>(most);
  return in_range ? std::optional{static_cast<std::size_t>(amount)} : std::nullopt;
}

}  // namespace

setting::setting(std::string_view name, std::string_view value)
    : name_{name}, value_{trimmed(value)} {}

std::optional<setting> setting::from_environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || trimmed(value).empty()) return std::nullopt;
  return setting{name, value};
}

std::optional<int> setting::try_integer() const {
  std::string_view rest = value_;
  const auto number = take_number<int>(rest);
  return rest.empty() ? number : std::nullopt;
}

int setting::integer(int least, int most) const {
  const auto number = try_integer();
  if (number && *number >= least && *number <= most) return *number;
  reject("a whole number from " + std::to_string(least) + " to " + std::to_string(most));
}

std::optional<bool> setting::try_boolean() const {
  const std::string word = lowered(value_);
  if (word == "on" || word == "true" || word == "yes" || word == "1") return true;
  if (word == "off" || word == "false" || word == "no" || word == "0") return false;
  return std::nullopt;
}

bool setting::boolean() const {
  if (const auto is_on = try_boolean()) return *is_on;
  reject("on or off (also true, false, yes, no, 1, 0)");
}

std::size_t setting::bytes(std::size_t least, std::size_t most) const {
  if (const auto size = quantity(value_, byte_units, least, most)) return *size;
  reject("a size from " + std::to_string(least >> 10U) + "K to " + std::to_string(most >> 30U) +
         "G, such as 64M or 64MiB");
}

std::chrono::nanoseconds setting::duration(std::chrono::nanoseconds when_on,
                                           std::chrono::seconds most) const {
  if (lowered(value_) == "on") return when_on;
  if (lowered(value_) == "off") return {};
  const auto limit = static_cast<std::size_t>(std::chrono::nanoseconds{most}.count());
  if (const auto time = quantity(value_, nanosecond_units, 0, limit)) {
    return std::chrono::nanoseconds{*time};
  }
  reject("on, off, or a time from 0 to " + std::to_string(most.count()) +
         "s, such as 200us or 5ms");
}

void setting::reject(std::string_view allowed) const {
  throw std::invalid_argument{"numafork: " + name_ + " is \"" + value_ + "\", but must be " +
                              std::string{allowed}};
}

}  // namespace numafork::detail
