#pragma once

#include <cstddef>
#include <new>

#include <numafork/topology/api.hpp>

namespace numafork::detail {

/// A thread's spare memory for tasks of one size. Blocks are cut from slabs, so that a thief that
/// frees many does not fight their forker for malloc's lock. Unused slabs are freed in batches.
class NUMAFORK_API block_cache {
 public:
  /// With the word that finds its slab, each is a multiple of 16.
  static constexpr std::size_t small = 88;
  static constexpr std::size_t large = 168;

  /// Throws std::bad_alloc.
  [[nodiscard]] void* allocate(std::size_t block_size) {
    if (first_ == nullptr) [[unlikely]] {
      refill(block_size);
    }
    spare* const block = first_;
    first_ = block->next;
    ++room_;
    return block;
  }

  /// The block may have come from any thread's cache for that size.
  void release(void* block) noexcept {
    first_ = new (block) spare{first_};
    if (--room_ < 0) [[unlikely]] {
      overflow();
    }
  }

 private:
  struct spare {
    spare* next;
  };

  void refill(std::size_t block_size);
  void overflow() noexcept;
  void empty() noexcept;
  void free_retired() noexcept;
  void make_room() noexcept;

  spare* first_ = nullptr;
  int room_ = 0;  // Zero at first, so that a thread's first use arranges to empty it at exit.
  int retired_count_ = 0;
  spare* retired_ = nullptr;  // Slabs with no block in use.
};

}  // namespace numafork::detail
