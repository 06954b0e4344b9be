#include <numafork/pool/neighbours.hpp>

#include "../core/frame.hpp"
#include "../core/scheduler.hpp"

namespace numafork {

void sleep_now() noexcept {
  if (detail::seating* const own = detail::own_seating()) return own->hush();
  if (detail::scheduler* const common = detail::started_common_scheduler()) common->hush();
}

unpinned::unpinned() {
  const plan& placement = detail::current_seating().placement();
  if (!placement.binds) return;
  own_ = mask_of(0);
  cpu_set all = own_;
  for (const plan::worker& worker : placement.workers) {
    all.insert(all.end(), worker.cpus.begin(), worker.cpus.end());
  }
  if (own_.empty() || bind_this_thread(all)) own_.clear();  // If refused, nothing was pinned.
}

unpinned::~unpinned() {
  if (!own_.empty()) static_cast<void>(bind_this_thread(own_));
}

}  // namespace numafork
