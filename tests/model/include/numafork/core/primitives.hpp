// Stands in for sched's header of this name, so that the real scheduler runs on Relacy's atomics.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <optional>
#include <source_location>
#include <stop_token>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

// Relacy's macros come last, and are taken back at once.
#include <relacy/relacy.hpp>
#undef new
#undef delete
#undef errno
#undef free
#undef memory_order_relaxed
#undef memory_order_acquire
#undef memory_order_release
#undef memory_order_seq_cst

namespace model {

/// Every atomic access in a function whose name contains this is made relaxed.
inline std::string_view weakened_function;

/// Relacy gives each thread equal turns, but some races need one to stand still for many steps.
inline void maybe_stall() {
  if (rl::rand(4) != 0) return;
  for (unsigned steps = rl::rand(100); steps > 0; --steps) rl::ctx().sched();
}

}  // namespace model

namespace numafork::detail {

template <class T>
class atomic {
  using order = std::memory_order;
  using site = std::source_location;
  static constexpr order strongest = std::memory_order_seq_cst;

 public:
  explicit atomic(T value = {}) : word{encode(value)} {}

  [[nodiscard]] T load(order how = strongest, site at = site::current()) const {
    return decode(word.load(translate(how, at), info(at)));
  }
  void store(T value, order how = strongest, site at = site::current()) {
    word.store(encode(value), translate(how, at), info(at));
  }
  T exchange(T value, order how = strongest, site at = site::current()) {
    return decode(word.exchange(encode(value), translate(how, at), info(at)));
  }
  bool compare_exchange_strong(T& expected, T value, site at = site::current()) {
    std::uint64_t seen = encode(expected);
    const bool swapped =
        word.compare_exchange_strong(seen, encode(value), translate(strongest, at), info(at));
    expected = decode(seen);
    return swapped;
  }
  bool compare_exchange_weak(T& expected, T value, site at = site::current()) {
    return compare_exchange_strong(expected, value, at);
  }
  T fetch_add(T value, order how = strongest, site at = site::current()) {
    return decode(word.fetch_add(encode(value), translate(how, at), info(at)));
  }
  T fetch_sub(T value, site at = site::current()) {
    return decode(word.fetch_sub(encode(value), translate(strongest, at), info(at)));
  }
  T fetch_or(T value, site at = site::current()) {
    return decode(word.fetch_or(value, translate(strongest, at), info(at)));
  }
  T fetch_and(T value, site at = site::current()) {
    return decode(word.fetch_and(value, translate(strongest, at), info(at)));
  }

  rl::atomic<std::uint64_t> word;

 private:
  static std::uint64_t encode(T value) {
    if constexpr (std::is_pointer_v<T>) {
      return std::bit_cast<std::uint64_t>(value);
    } else {
      return static_cast<std::uint64_t>(value);
    }
  }
  static T decode(std::uint64_t bits) {
    if constexpr (std::is_pointer_v<T>) {
      return std::bit_cast<T>(bits);
    } else {
      return static_cast<T>(bits);
    }
  }
  static rl::debug_info info(site at) { return {at.function_name(), at.file_name(), at.line()}; }
  static rl::memory_order translate(order how, site at) {
    const std::string_view weakened = model::weakened_function;
    if (!weakened.empty() &&
        std::string_view{at.function_name()}.find(weakened) != std::string_view::npos) {
      return rl::mo_relaxed;
    }
    switch (how) {
      case std::memory_order_relaxed:
        return rl::mo_relaxed;
      case std::memory_order_acquire:
        return rl::mo_acquire;
      case std::memory_order_release:
        return rl::mo_release;
      default:
        return rl::mo_seq_cst;
    }
  }
};

inline constexpr unsigned bell_count = 16;
inline constexpr unsigned lane_count = 2;

inline void light_fence() noexcept { model::maybe_stall(); }

struct thread_state;
[[nodiscard]] thread_state& this_thread() noexcept;

}  // namespace numafork::detail
