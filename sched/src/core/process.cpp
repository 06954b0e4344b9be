#include "process.hpp"

namespace numafork::detail {

bool heavy_fence(atomic<std::uint64_t>* issued) noexcept {
  process_state& process = this_process();
  // One that is in flight may have begun too early. Writing here orders us before the next.
  const std::uint64_t needed = process.fences_started.fetch_add(0) + 1;
  for (std::uint64_t finished = 0; (finished = process.fences_finished.load()) < needed;) {
    if (std::uint64_t idle = finished;
        process.fences_started.compare_exchange_strong(idle, finished + 1)) {
      if (!membarrier()) process.has_membarrier.store(false);
      if (issued != nullptr) issued->fetch_add(1);
      process.fences_finished.store(finished + 1);
    } else {
      relax(true);
    }
  }
  return process.has_membarrier.load();
}

}  // namespace numafork::detail
