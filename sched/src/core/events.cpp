#include "events.hpp"

namespace numafork::detail {

constinit bool follows_forks = false;

std::int64_t own_path() noexcept { return the_observer->own_path(); }

void follow_path(std::int64_t path) noexcept { the_observer->follow_path(path); }

named_episode::named_episode(activity what, std::string_view name, origin from,
                             std::uint64_t iterations) {
  record_.log = nullptr;
  start_observing();
  if (the_observer == nullptr) return;
  record_ = {};
  record_.what = what;
  record_.iterations = iterations;
  the_observer->begin(record_, name, from);
}

void named_episode::end() noexcept {
  if (the_observer != nullptr) the_observer->end(record_);
}

}  // namespace numafork::detail
