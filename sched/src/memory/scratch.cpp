#include <numafork/memory/scratch.hpp>

#include <pthread.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <new>
#include <vector>

#include <numafork/core/this_worker.hpp>
#include <numafork/memory/placement.hpp>

#include "../core/frame.hpp"

namespace numafork {
namespace {

using detail::scratch_block;

constexpr std::size_t alignment = 64;

/// Blocks that wait to be used again, least recently used first.
class alignas(detail::cache_line) shelf {
 public:
  /// A block's pages match the loops only if it is about the size that they cover.
  scratch_block take(std::size_t bytes, const void* pool) {
    const std::lock_guard guard{lock_};
    const auto found =
        std::ranges::find_if(kept_.rbegin(), kept_.rend(), [&](const scratch_block& block) {
          return block.pool == pool && block.bytes >= bytes &&
                 block.bytes - bytes <= (bytes / 16) + 4096;
        });
    if (found == kept_.rend()) return {};
    const scratch_block block = *found;
    kept_.erase(std::next(found).base());
    kept_bytes_ -= block.bytes;
    used_bytes_ += block.bytes;
    detail::sanitizer::acquire(block.memory);
    return block;
  }

  void count_new(const scratch_block& block) noexcept {
    const std::lock_guard guard{lock_};
    used_bytes_ += block.bytes;
    most_used_ = std::max(most_used_, used_bytes_);
  }

  void put(const scratch_block& block) noexcept {
    const std::lock_guard guard{lock_};
    detail::sanitizer::release(block.memory);
    used_bytes_ -= block.bytes;
    try {
      kept_.push_back(block);
      kept_bytes_ += block.bytes;
    } catch (const std::bad_alloc&) {
      free(block);
    }
    // Sizes that are no longer asked for must not pile up.
    trim_to(4 * most_used_);
  }

  /// Keeps it whole across a fork.
  [[nodiscard]] detail::spin_lock& lock() noexcept { return lock_; }

  void clear() noexcept {
    const std::lock_guard guard{lock_};
    trim_to(0);
    most_used_ = used_bytes_;
  }

 private:
  static void free(const scratch_block& block) noexcept {
    detail::free_placed(block.memory, block.bytes, alignment, false);
  }

  void trim_to(std::size_t bytes) noexcept {
    auto oldest = kept_.begin();
    for (; kept_bytes_ > bytes; ++oldest) {
      kept_bytes_ -= oldest->bytes;
      free(*oldest);
    }
    kept_.erase(kept_.begin(), oldest);
  }

  detail::spin_lock lock_;
  std::vector<scratch_block> kept_;
  std::size_t kept_bytes_ = 0;
  std::size_t used_bytes_ = 0;
  std::size_t most_used_ = 0;
};

constexpr std::size_t task_shelves = 64;

/// The first is for callers; tasks spread over the rest.
using shelving = std::array<shelf, 1 + task_shelves>;

/// Never destroyed, as the common pool is not. Not on the heap, which may be full by now.
shelving& shelves() noexcept {
  alignas(shelving) static std::array<std::byte, sizeof(shelving)> room;
  static auto* const all = [] {
    const detail::sanitizer::unseen hidden;
    auto* const made = new (room.data()) shelving;
    const auto hold = [] {
      std::ranges::for_each(shelves(), &detail::spin_lock::lock, &shelf::lock);
    };
    const auto let_go = [] {
      std::ranges::for_each(shelves(), &detail::spin_lock::unlock, &shelf::lock);
    };
    pthread_atfork(hold, let_go, let_go);
    return made;
  }();
  return *all;
}

}  // namespace

scratch_block detail::take_scratch(std::size_t count, std::size_t size) {
  if (count == 0) return {};
  if (count > (PTRDIFF_MAX / 2) / size) throw std::bad_alloc{};
  const context& here = this_thread().current;
  const bool is_caller = here.pool == nullptr || here.is_root;
  const std::size_t number =
      is_caller ? 0 : 1 + (static_cast<std::size_t>(here.index) % task_shelves);
  shelf& own = shelves()[number];
  const void* const pool = &current_seating();
  if (const scratch_block kept = own.take(count * size, pool); kept.memory != nullptr) return kept;

  // A little room lets the size drift from step to step.
  const std::size_t bytes = (count * size) + (count * size / 64);
  scratch_block fresh{nullptr, bytes, pool, number};
  try {
    fresh.memory = allocate_placed(bytes, 1, alignment, {});
  } catch (const std::bad_alloc&) {
    release_scratch();
    fresh.memory = allocate_placed(bytes, 1, alignment, {});
  }
  own.count_new(fresh);
  return fresh;
}

void detail::return_scratch(const scratch_block& block) noexcept {
  if (block.memory != nullptr) shelves()[block.shelf].put(block);
}

void release_scratch() noexcept {
  for (shelf& each : shelves()) each.clear();
}

}  // namespace numafork
