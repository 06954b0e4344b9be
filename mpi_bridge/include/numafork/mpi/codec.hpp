// How values travel between ranks. All ranks must share a byte order and the types' layouts.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <numafork/topology/api.hpp>

namespace numafork::mpi {

class writer;
class reader;

/// Specialise this for a type of your own, with `static void write(writer&, const T&)` and
/// `static T read(reader&)`.
template <class T>
struct codec {};

namespace detail {

template <class T>
concept has_codec = requires(writer& out, reader& in, const T& value) {
  codec<T>::write(out, value);
  { codec<T>::read(in) } -> std::convertible_to<T>;
};

/// An address means nothing on another rank.
template <class T>
concept travels_as_bytes = !has_codec<T> && std::is_trivially_copyable_v<T> &&
                           !std::is_pointer_v<T> && !std::ranges::borrowed_range<T>;

/// Whether an array of them can be sized first, and then filled with bytes.
template <class T>
concept travels_in_blocks =
    travels_as_bytes<T> && std::default_initializable<T> && !std::same_as<T, bool>;

[[noreturn]] NUMAFORK_API void throw_short_message();

}  // namespace detail

template <class T>
concept transferable = detail::has_codec<T> || detail::travels_as_bytes<T>;

class NUMAFORK_API writer {
 public:
  template <transferable T>
  void write(const T& value) {
    if constexpr (detail::has_codec<T>) {
      codec<T>::write(*this, value);
    } else {
      write_bytes(std::as_bytes(std::span{std::addressof(value), 1}));
    }
  }

  void write_bytes(std::span<const std::byte> some);

  /// What was written. The writer is then empty.
  [[nodiscard]] std::vector<std::byte> take() noexcept { return std::move(bytes_); }

 private:
  std::vector<std::byte> bytes_;
};

/// Its members throw std::length_error at an attempt to read more than was written.
class reader {
 public:
  explicit reader(std::span<const std::byte> bytes) noexcept : rest_{bytes} {}

  template <transferable T>
  [[nodiscard]] T read() {
    if constexpr (detail::has_codec<T>) {
      return codec<T>::read(*this);
    } else {
      std::array<std::byte, sizeof(T)> bytes;
      std::memcpy(bytes.data(), read_bytes(sizeof(T)).data(), sizeof(T));
      return std::bit_cast<T>(bytes);
    }
  }

  [[nodiscard]] std::span<const std::byte> read_bytes(std::size_t count) {
    if (count > rest_.size()) detail::throw_short_message();
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }

 private:
  std::span<const std::byte> rest_;
};

namespace detail {

template <class Sequence, class T = typename Sequence::value_type>
struct sequence_codec {
  static void write(writer& out, const Sequence& values) {
    out.write<std::uint64_t>(values.size());
    if constexpr (travels_in_blocks<T>) {
      out.write_bytes(std::as_bytes(std::span{values}));
    } else {
      for (const auto& each : values) out.write<T>(each);
    }
  }

  static Sequence read(reader& in) {
    const auto size = in.read<std::uint64_t>();
    Sequence values;
    if constexpr (travels_in_blocks<T>) {
      const auto raw = in.read_bytes(size * sizeof(T));
      values.resize(size);
      if (size != 0) std::memcpy(static_cast<void*>(values.data()), raw.data(), raw.size());
    } else {
      while (values.size() < size) values.push_back(in.read<T>());
    }
    return values;
  }
};

template <class Tuple, class... T>
struct tuple_codec {
  static void write(writer& out, const Tuple& values) {
    std::apply([&](const T&... each) { (out.write(each), ...); }, values);
  }
  static Tuple read([[maybe_unused]] reader& in) { return Tuple{in.read<T>()...}; }
};

}  // namespace detail

template <transferable T, class Allocator>
struct codec<std::vector<T, Allocator>> : detail::sequence_codec<std::vector<T, Allocator>> {};

template <class Letter, class Traits, class Allocator>
struct codec<std::basic_string<Letter, Traits, Allocator>>
    : detail::sequence_codec<std::basic_string<Letter, Traits, Allocator>> {};

template <transferable First, transferable Second>
struct codec<std::pair<First, Second>>
    : detail::tuple_codec<std::pair<First, Second>, First, Second> {};

template <transferable... T>
struct codec<std::tuple<T...>> : detail::tuple_codec<std::tuple<T...>, T...> {};

}  // namespace numafork::mpi
