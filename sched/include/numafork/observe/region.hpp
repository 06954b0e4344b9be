#pragma once

#include <string_view>

#include <numafork/core/episode.hpp>

namespace numafork {

/// Names a scope in the trace and the profile. Any thread or task may make one, and must end its
/// regions in the reverse order. The name is copied. Throws std::invalid_argument if NUMAFORK_TRACE
/// or NUMAFORK_PROFILE is bad.
class [[nodiscard]] region {
 public:
  explicit region(std::string_view name, detail::origin from = {})
      : episode_{detail::activity::region, name, from} {}

 private:
  detail::named_episode episode_;
};

}  // namespace numafork
