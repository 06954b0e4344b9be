#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <numafork/memory/elements.hpp>
#include <numafork/topology/api.hpp>

namespace numafork {
namespace detail {

struct scratch_block {
  void* memory = nullptr;
  std::size_t bytes = 0;
  const void* pool = nullptr;  ///< It is placed for this pool's loops.
  std::size_t shelf = 0;
};

[[nodiscard]] NUMAFORK_API scratch_block take_scratch(std::size_t count, std::size_t size);
NUMAFORK_API void return_scratch(const scratch_block& block) noexcept;

}  // namespace detail

/// An uninitialised array, placed as numafork::array is, whose memory is kept when it is destroyed.
/// The next one of about that size gets it with no system call or page fault. Any thread may make
/// one. Throws std::bad_alloc.
template <class T>
  requires std::is_trivially_destructible_v<T> && std::is_trivially_copyable_v<T> &&
           (alignof(T) <= 64)
class scratch : public detail::elements<T> {
 public:
  explicit scratch(std::size_t count) : scratch{detail::take_scratch(count, sizeof(T)), count} {}
  scratch(scratch&& other) noexcept { swap(other); }
  scratch& operator=(scratch&& other) noexcept {
    swap(other);
    return *this;
  }
  ~scratch() { detail::return_scratch(block_); }

  void swap(scratch& other) noexcept {
    detail::elements<T>::swap(other);
    std::swap(block_, other.block_);
  }

 private:
  scratch(const detail::scratch_block& block, std::size_t count) noexcept
      : detail::elements<T>{static_cast<T*>(block.memory), count}, block_{block} {}

  detail::scratch_block block_;
};

/// Frees the memory that is kept for scratch arrays.
NUMAFORK_API void release_scratch() noexcept;

}  // namespace numafork
