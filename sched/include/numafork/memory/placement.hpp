#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>

#include <numafork/loops/ranges.hpp>
#include <numafork/topology/api.hpp>
#include <numafork/topology/pages.hpp>

namespace numafork {

/// Which NUMA nodes some memory should lie on. The workers meant are those of the caller's pool, or
/// else of the common pool.
struct NUMAFORK_API placement {
  enum class kind : std::uint8_t { like_loops, high_bandwidth, interleaved, on_node };

  /// Each element is on the node of the worker that a loop over all of them gives it to.
  [[nodiscard]] static placement like_loops() noexcept { return {}; }

  /// The same for a loop over `looped`, on elements that are stored as the points of `stored`,
  /// which may add a halo. Throws std::invalid_argument unless `stored` contains `looped`.
  template <std::size_t Dimensions>
  [[nodiscard]] static placement like_loops(const box<Dimensions>& looped,
                                            const box<Dimensions>& stored) {
    if constexpr (Dimensions == 2) {
      return for_shape({{0, 1}, looped.sides[0], looped.sides[1]},
                       {{0, 1}, stored.sides[0], stored.sides[1]});
    } else {
      return for_shape(looped, stored);
    }
  }

  /// As like_loops, but in each worker's high-bandwidth memory, if it has any.
  [[nodiscard]] static placement high_bandwidth() noexcept { return {kind::high_bandwidth}; }

  /// Pages take turns among the workers' nodes, for data that all read all over.
  [[nodiscard]] static placement interleaved() noexcept { return {kind::interleaved}; }

  /// `number` is the operating system's. Throws std::invalid_argument if there is no such node.
  [[nodiscard]] static placement on_node(int number);

  struct shape {
    box<3> looped;
    box<3> stored;
  };

  kind how = kind::like_loops;
  int node = 0;
  std::optional<shape> grid{};

 private:
  [[nodiscard]] static placement for_shape(const box<3>& looped, const box<3>& stored);
};

namespace detail {

/// Memory that is placed by the page is mapped; the rest comes from the heap.
[[nodiscard]] inline bool maps_small_blocks(const placement& where) noexcept {
  return where.how != placement::kind::like_loops;
}

/// `count` elements of `size` bytes. Throws std::bad_alloc, or std::invalid_argument if they are
/// not the shape's points. The block starts with `lead` more bytes, a multiple of the alignment.
[[nodiscard]] NUMAFORK_API void* allocate_placed(std::size_t count, std::size_t size,
                                                 std::size_t alignment, const placement& where,
                                                 std::size_t lead = 0);
NUMAFORK_API void free_placed(void* memory, std::size_t bytes, std::size_t alignment,
                              bool always_mapped) noexcept;

NUMAFORK_API bool move_pages(const void* memory, std::size_t count, std::size_t size,
                             const placement& where);

}  // namespace detail

/// Moves the pages of memory that you already have; its contents and address stay the same. A page
/// that it shares with other data moves too. Returns false if the kernel refuses.
template <std::ranges::contiguous_range Range>
  requires std::ranges::sized_range<Range>
bool place(Range&& range, const placement& where = {}) {
  return detail::move_pages(std::ranges::data(range), std::ranges::size(range),
                            sizeof(std::ranges::range_value_t<Range>), where);
}

}  // namespace numafork
