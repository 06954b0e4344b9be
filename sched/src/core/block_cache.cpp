#include <numafork/core/block_cache.hpp>

#include <pthread.h>

#include <atomic>
#include <climits>
#include <cstddef>
#include <initializer_list>
#include <utility>

#include <numafork/core/fork_path.hpp>

#include "sanitizer.hpp"

namespace numafork::detail {
namespace {

constexpr int blocks_per_slab = 32;
constexpr int cache_capacity = 3 * blocks_per_slab;  // At worst each pins a slab: 820 KiB in all.
constexpr int most_retired = 20;                     // Another 170 KiB.

/// Its blocks follow it, each after a pointer back to it.
struct alignas(8) slab {
  std::atomic<int> in_use{blocks_per_slab};
};

slab*& owner_of(void* block) noexcept { return static_cast<slab**>(block)[-1]; }

}  // namespace

void block_cache::refill(std::size_t block_size) {
  const sanitizer::unseen hidden;
  const std::size_t stride = sizeof(void*) + block_size;
  auto* const bytes =
      static_cast<std::byte*>(operator new(sizeof(slab) + (blocks_per_slab * stride)));
  auto* const fresh = new (bytes) slab;
  make_room();
  for (std::size_t index = blocks_per_slab; index-- > 0;) {
    void* const block = bytes + sizeof(slab) + sizeof(void*) + (index * stride);
    owner_of(block) = fresh;
    // The next slab often follows this one.
    __builtin_prefetch(static_cast<std::byte*>(block) + (blocks_per_slab * stride), 1);
    release(block);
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
    if (owner->in_use.fetch_sub(returned) != returned) continue;
    retired_ = new (owner) spare{retired_};
    if (++retired_count_ == most_retired) free_retired();
  }
  room_ = 0;
}

// Tasks end newest first. Freeing slabs in that order has malloc shrink its heap for each one.
void block_cache::free_retired() noexcept {
  const sanitizer::unseen hidden;
  while (retired_ != nullptr) operator delete(std::exchange(retired_, retired_->next));
  retired_count_ = 0;
}

// A key, since a thread_local destructor cannot be registered again once it has run, and glibc
// aborts if it has no memory to register one.
void block_cache::make_room() noexcept {
  static const pthread_key_t at_thread_exit = [] {
    pthread_key_t key = PTHREAD_KEYS_MAX;  // Invalid, in case none is left.
    pthread_key_create(&key, [](void* /*unused*/) {
      for (block_cache* cache : {&this_thread().small_blocks, &this_thread().large_blocks}) {
        cache->empty();
        cache->free_retired();
      }
    });
    return key;
  }();
  pthread_setspecific(at_thread_exit, this);
  room_ = cache_capacity;
}

}  // namespace numafork::detail
