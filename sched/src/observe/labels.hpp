#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include <numafork/core/episode.hpp>

#include "../core/spin_lock.hpp"

namespace numafork::detail {

/// What episodes of one kind, from one place, are called. It outlasts a plug-in that it came from.
struct label {
  std::size_t number;
  activity what;
  std::string name;
  std::string file;
  std::uint_least32_t line;
  const void* code;  ///< A return address, in place of a file.
};

class label_table {
 public:
  /// One thread's recent look-ups, by a hash of the arguments.
  using cache = std::unordered_map<std::size_t, const label*>;

  /// Beyond `most` labels, new ones are all one. Throws std::bad_alloc.
  [[nodiscard]] const label& find(activity what, std::string_view name, origin from, cache& known);

  /// All so far, by number.
  [[nodiscard]] std::vector<const label*> all();

 private:
  static constexpr std::size_t most = 16384;
  static constexpr std::size_t longest_name = 200;
  using key = std::tuple<activity, std::string, std::string, std::uint_least32_t, const void*>;

  spin_lock lock_;
  std::deque<label> labels_{{0, activity::region, "(further names)", "", 0, nullptr}};
  std::map<key, const label*> index_;
};

/// "file:line" for each label, or nothing if it has no place. Runs addr2line for return addresses.
[[nodiscard]] std::vector<std::string> source_lines(const std::vector<const label*>& labels);

}  // namespace numafork::detail
