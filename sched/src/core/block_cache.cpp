#include <numafork/core/block_cache.hpp>

#include <pthread.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstddef>

namespace numafork::detail {
namespace {

constexpr int blocks_per_slab = 32;
constexpr int cache_capacity = 4 * blocks_per_slab;  // At worst each pins a slab: under 600 KiB.

struct slab;

struct block {
  alignas(std::max_align_t) std::array<std::byte, block_cache::block_size> bytes;
  slab* owner;
};

struct slab {
  std::atomic<int> in_use{blocks_per_slab};
  std::array<block, blocks_per_slab> blocks;
};

slab* owner_of(void* bytes) noexcept { return static_cast<block*>(bytes)->owner; }

}  // namespace

void block_cache::refill() {
  auto* const fresh = new slab;
  make_room();
  for (std::size_t index = blocks_per_slab; index-- > 0;) {
    fresh->blocks[index].owner = fresh;
    release(&fresh->blocks[index]);
  }
}

void block_cache::overflow() noexcept {
  empty();
  make_room();
}

void block_cache::empty() noexcept {
  while (first_ != nullptr) {
    slab* const owner = owner_of(first_);
    int returned = 0;
    for (; first_ != nullptr && owner_of(first_) == owner; first_ = first_->next) ++returned;
    if (owner->in_use.fetch_sub(returned) == returned) delete owner;
  }
  room_ = 0;
}

// A key, since a thread_local destructor cannot be registered again once it has run, and glibc
// aborts if it has no memory to register one.
void block_cache::make_room() noexcept {
  static const pthread_key_t at_thread_exit = [] {
    pthread_key_t key = PTHREAD_KEYS_MAX;  // Invalid, in case none is left.
    pthread_key_create(&key, [](void* cache) { static_cast<block_cache*>(cache)->empty(); });
    return key;
  }();
  pthread_setspecific(at_thread_exit, this);
  room_ = cache_capacity;
}

}  // namespace numafork::detail
