#pragma once

#include <cstddef>
#include <type_traits>

#include <numafork/memory/placement.hpp>

namespace numafork {

/// Places each allocation as a whole, before anything writes to it. So a std::vector should have no
/// more capacity than the loops over it cover.
template <class T>
class allocator {
 public:
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  allocator() noexcept = default;
  allocator(const placement& where) noexcept : where_{where} {}
  template <class Other>
  allocator(const allocator<Other>& other) noexcept : where_{other.where()} {}

  /// Throws std::bad_alloc.
  [[nodiscard]] T* allocate(std::size_t count) const {
    return static_cast<T*>(detail::allocate_placed(count, sizeof(T), alignof(T), where_));
  }

  void deallocate(T* memory, std::size_t count) const noexcept {
    detail::free_placed(memory, count * sizeof(T), alignof(T), detail::maps_small_blocks(where_));
  }

  [[nodiscard]] const placement& where() const noexcept { return where_; }

  /// Whether each can free what the other allocated.
  template <class Other>
  bool operator==(const allocator<Other>& other) const noexcept {
    return detail::maps_small_blocks(where_) == detail::maps_small_blocks(other.where());
  }

 private:
  placement where_;
};

}  // namespace numafork
