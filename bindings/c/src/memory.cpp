#include <cstddef>
#include <new>
#include <stdexcept>

#include <numafork/memory/placement.hpp>

#include "boundary.hpp"
#include "grid.hpp"

namespace numafork::detail {
namespace {

/// What numafork_free must know. The elements follow it.
struct alignas(64) block_header {
  std::size_t bytes;
  bool is_always_mapped;
};

placement kind_of(const numafork_placement& given) {
  switch (given.kind) {
    case NUMAFORK_LIKE_LOOPS:
      return placement::like_loops();
    case NUMAFORK_HIGH_BANDWIDTH:
      return placement::high_bandwidth();
    case NUMAFORK_INTERLEAVED:
      return placement::interleaved();
    case NUMAFORK_ON_NODE:
      return placement::on_node(given.node);
  }
  throw std::invalid_argument{"numafork: the placement's kind is none of the four"};
}

placement placement_of(const numafork_placement* given, std::size_t size) {
  if (size == 0) throw std::invalid_argument{"numafork: an element must have at least one byte"};
  if (given == nullptr) return {};
  placement where = kind_of(*given);
  if (given->looped.dimensions != given->stored.dimensions) {
    throw std::invalid_argument{"numafork: the looped and stored boxes differ in dimensions"};
  }
  if (given->stored.dimensions != 0) {
    where.grid = placement::like_loops(in_three_dimensions(given->looped),
                                       in_three_dimensions(given->stored))
                     .grid;
  }
  return where;
}

}  // namespace
}  // namespace numafork::detail

namespace detail = numafork::detail;
using detail::block_header;

numafork_status numafork_allocate(size_t count, size_t size, const numafork_placement* where,
                                  void** memory) {
  return detail::guarded([&] {
    void*& made = detail::needed(memory, "memory");
    const numafork::placement wanted = detail::placement_of(where, size);
    void* const block =
        detail::allocate_placed(count, size, alignof(block_header), wanted, sizeof(block_header));
    made = 1 + new (block) block_header{sizeof(block_header) + (count * size),
                                        detail::maps_small_blocks(wanted)};
  });
}

void numafork_free(void* memory) {
  if (memory == nullptr) return;
  block_header* const block = static_cast<block_header*>(memory) - 1;
  detail::free_placed(block, block->bytes, alignof(block_header), block->is_always_mapped);
}

numafork_status numafork_place(const void* memory, size_t count, size_t size,
                               const numafork_placement* where, bool* moved) {
  return detail::guarded([&] {
    if (memory == nullptr && count != 0) detail::throw_null("memory");
    const bool has_moved =
        detail::move_pages(memory, count, size, detail::placement_of(where, size));
    if (moved != nullptr) *moved = has_moved;
  });
}
