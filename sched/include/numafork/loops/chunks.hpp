// What every loop comes down to: calls for disjoint parts of [0, count).
#pragma once

#include <cstdint>
#include <functional>
#include <source_location>
#include <type_traits>

#include <numafork/core/loop_job.hpp>
#include <numafork/fork/call_task.hpp>
#include <numafork/topology/api.hpp>

namespace numafork {

/// Overrides a loop's automatic grain: it is cut at multiples of this many iterations. 0 is
/// automatic.
struct grain {
  constexpr grain(std::source_location line = std::source_location::current()) noexcept
      : from{line} {}
  explicit constexpr grain(std::uint64_t iterations, detail::origin where = {}) noexcept
      : size{iterations}, from{where} {}

  std::uint64_t size = 0;
  detail::origin from;  ///< As each loop's last argument, it also tells the profile where that is.
};

namespace detail {

/// Runs a loop of at least one iteration, in the caller's pool or else the common one.
NUMAFORK_API void run_loop(const loop_job& job);

[[noreturn]] NUMAFORK_API void throw_bad_range(const char* why);

template <class Body>
inline constinit call_site site_of;

/// A loop's function as its chunks carry it. A small temporary is copied: then it reaches a worker
/// in the cache line that starts it, and the compiler knows that the loop's stores leave it alone.
template <class Function>
[[nodiscard]] auto carried(std::remove_reference_t<Function>& function) {
  if constexpr (cheap_temporary<Function, 4 * loop_job::largest_copy>) {
    return function;
  } else {
    return std::cref(function);
  }
}

/// Calls body(first, last) in parallel for parts that cover [0, count). It may copy `body`.
template <class Body>
void for_chunks(std::uint64_t count, origin from, const Body& body) {
  static_assert(std::is_trivially_copy_constructible_v<Body>);
  constexpr bool fits = sizeof(Body) <= loop_job::largest_copy && alignof(Body) <= 64;
  const auto run = [](const void* erased, std::uint64_t first, std::uint64_t last) {
    const Body local = *static_cast<const Body*>(erased);
    local(first, last);
  };
  call_site* const site = from.foreign != nullptr ? from.foreign : &site_of<Body>;
  if (count != 0) run_loop({run, &body, fits ? sizeof(Body) : 0, count, site, from});
}

/// `count` iterations, cut into pieces of one size, and a last that may be shorter.
struct pieces {
  std::uint64_t count;
  std::uint64_t size;

  [[nodiscard]] std::uint64_t number() const { return count == 0 ? 0 : ((count - 1) / size) + 1; }
  [[nodiscard]] std::uint64_t first(std::uint64_t piece) const { return piece * size; }
  [[nodiscard]] std::uint64_t last(std::uint64_t piece) const {
    return count - first(piece) < size ? count : first(piece) + size;
  }
};

/// The same, with one call for each grain if that is given.
template <class Body>
void for_chunks(std::uint64_t count, grain given, const Body& body) {
  if (given.size == 0) return for_chunks(count, given.from, body);
  const pieces grains{count, given.size};
  for_chunks(grains.number(), given.from, [grains, body](std::uint64_t first, std::uint64_t last) {
    for (; first < last; ++first) body(grains.first(first), grains.last(first));
  });
}

}  // namespace detail
}  // namespace numafork
