#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include <numafork/loops/parallel_for.hpp>
#include <numafork/memory/allocator.hpp>
#include <numafork/memory/elements.hpp>

namespace numafork {

/// A fixed number of elements, on the NUMA nodes of the workers that will use them. Constructors
/// throw std::bad_alloc if it is too large.
template <class T>
class array : public detail::elements<T> {
 public:
  array() = default;

  /// The elements are value-initialised.
  explicit array(std::size_t count, const placement& where = {})
      : array{count, where, [](T* at, std::size_t) noexcept(noexcept(T())) { new (at) T(); }} {}

  array(std::size_t count, const T& value, const placement& where = {})
      : array{count, where,
              [&](T* at, std::size_t) noexcept(copies_safely) { new (at) T(value); }} {}

  /// One element for each point of `stored`, in row order, placed for loops over `looped`.
  template <std::size_t Dimensions>
  array(const box<Dimensions>& looped, const box<Dimensions>& stored)
      : array(stored.size(), placement::like_loops(looped, stored)) {}

  template <std::size_t Dimensions>
  explicit array(const box<Dimensions>& shape) : array(shape, shape) {}

  array(const array& other)
      : array{other.size(), other.memory_.where(),
              [&](T* at, std::size_t i) noexcept(copies_safely) { new (at) T(other[i]); }} {}

  array(array&& other) noexcept { swap(other); }

  array& operator=(array other) noexcept {
    swap(other);
    return *this;
  }

  ~array() {
    std::destroy(this->begin(), this->end());
    if (this->data() != nullptr) memory_.deallocate(this->data(), this->size());
  }

  void swap(array& other) noexcept {
    detail::elements<T>::swap(other);
    std::swap(memory_, other.memory_);
  }

 private:
  static constexpr bool copies_safely = std::is_nothrow_copy_constructible_v<T>;

  template <std::invocable<T*, std::size_t> Construct>
  array(std::size_t count, const placement& where, const Construct& construct)
      : detail::elements<T>{allocator<T>{where}.allocate(count), count}, memory_{where} {
    T* const first = this->data();
    std::size_t made = 0;
    try {
      // Only serially is it known, after an exception, which elements exist.
      if constexpr (noexcept(construct(first, made)) || std::is_trivially_destructible_v<T>) {
        parallel_for(made, count, [first, &construct](std::size_t i) { construct(first + i, i); });
      } else {
        for (; made < count; ++made) construct(first + made, made);
      }
    } catch (...) {
      std::destroy_n(first, made);
      memory_.deallocate(first, count);
      throw;
    }
  }

  allocator<T> memory_;
};

}  // namespace numafork
