#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <numafork/topology/pages.hpp>

namespace numafork::detail {

/// The accessors of a contiguous container.
template <class T>
class elements {
 public:
  using value_type = T;

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] T* data() noexcept { return data_; }
  [[nodiscard]] const T* data() const noexcept { return data_; }
  [[nodiscard]] T* begin() noexcept { return data_; }
  [[nodiscard]] const T* begin() const noexcept { return data_; }
  [[nodiscard]] T* end() noexcept { return data_ + size_; }
  [[nodiscard]] const T* end() const noexcept { return data_ + size_; }
  // Any integer type, since a loop's index may be signed.
  [[nodiscard]] T& operator[](std::integral auto index) noexcept { return data_[index]; }
  [[nodiscard]] const T& operator[](std::integral auto index) const noexcept {
    return data_[index];
  }

  /// As numafork::page_nodes.
  [[nodiscard]] std::vector<int> page_nodes() const {
    return numafork::page_nodes(std::as_bytes(std::span{data_, size_}));
  }

  elements(const elements&) = delete;
  elements& operator=(const elements&) = delete;

 protected:
  elements() = default;
  elements(T* data, std::size_t size) noexcept : data_{data}, size_{size} {}
  ~elements() = default;

  void swap(elements& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace numafork::detail
