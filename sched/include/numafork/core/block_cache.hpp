#pragma once

#include <cstddef>
#include <new>

namespace numafork::detail {

/// A seat's spare memory for group tasks. Only the thread on the seat may use it.
class block_cache {
 public:
  static constexpr std::size_t block_size = 128;

  block_cache() = default;
  block_cache(const block_cache&) = delete;
  block_cache& operator=(const block_cache&) = delete;
  ~block_cache() {
    while (first_ != nullptr) ::operator delete(allocate(this));
  }

  /// `cache` is null outside a pool. Throws std::bad_alloc.
  [[nodiscard]] static void* allocate(block_cache* cache) {
    if (cache == nullptr || cache->first_ == nullptr) [[unlikely]] {
      return ::operator new(block_size);
    }
    spare* const block = cache->first_;
    cache->first_ = block->next;
    --cache->count_;
    return block;
  }

  /// The block may have come from any cache.
  static void release(block_cache* cache, void* block) noexcept {
    if (cache == nullptr || cache->count_ == capacity) [[unlikely]] {
      ::operator delete(block);
      return;
    }
    cache->first_ = new (block) spare{cache->first_};
    ++cache->count_;
  }

 private:
  static constexpr std::size_t capacity = 2048;

  struct spare {
    spare* next;
  };

  spare* first_ = nullptr;
  std::size_t count_ = 0;
};

}  // namespace numafork::detail
