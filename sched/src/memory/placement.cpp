#include <numafork/memory/placement.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <new>
#include <stdexcept>
#include <string>

#include "../core/frame.hpp"
#include "nodes.hpp"

namespace numafork {
namespace {

using kind = placement::kind;

/// A smaller block stays in the caches anyway, and is not worth a system call.
constexpr std::size_t smallest_placed = std::size_t{64} << 10U;
constexpr std::size_t line = 64;

std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

std::size_t offset_in_page(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % page_size();
}

/// Bytes [first, last) of some pages, and the nodes that take turns in them.
struct page_run {
  std::size_t first;
  std::size_t last;
  std::vector<int> nodes;
};

/// The first element that a worker's slice of the loop touches.
std::uint64_t first_element(const placement& where, std::size_t count, std::size_t workers,
                            std::size_t worker) {
  if (!where.grid || where.grid->looped.size() == 0)
    return detail::slice_start(count, workers, worker);
  const auto& [looped, stored] = *where.grid;
  const std::uint64_t point = detail::slice_start(looped.size(), workers, worker);
  std::uint64_t element = 0;
  looped.for_rows(point, point + 1, [&, &sides = stored.sides](auto i, auto j, auto row) {
    const std::array index{i, j, row.first};
    for (std::size_t d = 0; d < index.size(); ++d) {
      element = (element * sides[d].size()) + static_cast<std::uint64_t>(index[d] - sides[d].first);
    }
  });
  return element;
}

/// Elements that start `offset` bytes into some pages.
struct layout {
  std::size_t count;
  std::size_t size;
  std::size_t offset;

  [[nodiscard]] std::size_t length() const {
    return round_up(offset + std::max<std::size_t>(count * size, 1), page_size());
  }

  /// Runs meet at multiples of `unit`.
  [[nodiscard]] std::vector<page_run> runs(const plan& placed, const placement& where,
                                           std::size_t unit) const {
    if (where.how == kind::on_node) return {{0, length(), {where.node}}};
    if (where.how == kind::interleaved) {
      page_run all{0, length(), {}};
      for (const auto& node : detail::cpus_by_node(placed)) all.nodes.push_back(node.first);
      return {all};
    }
    std::vector<page_run> found;
    for (std::size_t index = 0; const plan::worker& worker : placed.workers) {
      const int node = where.how == kind::high_bandwidth ? worker.fast_node : worker.numa_node;
      if (found.empty()) {
        found.push_back({0, length(), {node}});
      } else if (found.back().nodes[0] != node) {
        const std::size_t byte =
            offset + (size * first_element(where, count, placed.workers.size(), index));
        const std::size_t nearest = std::min((byte + (unit / 2)) / unit * unit, length());
        found.push_back({found.back().last = nearest, length(), {node}});
      }
      ++index;
    }
    std::erase_if(found, [](const page_run& run) { return run.first == run.last; });
    return found;
  }
};

void check_shape(const placement& where, std::size_t count) {
  if (!where.grid || where.grid->stored.size() == count) return;
  throw std::invalid_argument{"numafork: the placement's shape has " +
                              std::to_string(where.grid->stored.size()) +
                              " points, but there are " + std::to_string(count) + " elements"};
}

bool bind_runs(std::byte* pages, const std::vector<page_run>& runs) {
  return std::ranges::all_of(runs, [&](const page_run& run) {
    return detail::bind_pages({pages + run.first, pages + run.last}, run.nodes);
  });
}

/// Where the kernel refuses to bind, a page lies on the node of whoever first writes it.
void touch_first(std::byte* pages, const std::vector<page_run>& runs, std::size_t unit,
                 const std::map<int, cpu_set>& nodes) {
  std::vector<std::jthread> threads;
  threads.reserve(nodes.size());
  for (const auto& [number, cpus] : nodes) {
    threads.push_back(detail::thread_on(cpus, [&, node = number] {
      for (const page_run& run : runs) {
        for (std::size_t byte = run.first; byte < run.last; byte += page_size()) {
          if (run.nodes[byte / unit % run.nodes.size()] == node) pages[byte] = std::byte{};
        }
      }
    }));
  }
}

std::byte* map_aligned(std::size_t length, std::size_t alignment) {
  const std::size_t slack = alignment - page_size();
  void* const mapped =
      mmap(nullptr, length + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc{};
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::size_t skipped = round_up(address, alignment) - address;
  std::byte* const pages = static_cast<std::byte*>(mapped) + skipped;
  if (skipped != 0) munmap(mapped, skipped);
  if (skipped != slack) munmap(pages + length, slack - skipped);
  return pages;
}

std::byte* map_placed(const layout& elements, std::size_t alignment, const placement& where) {
  const plan& placed = detail::current_seating().placement();
  const auto nodes = detail::cpus_by_node(placed);
  // A boundary moves by up to half a page, so huge ones must be small beside each node's part.
  const std::size_t huge = detail::huge_page_size();
  const bool is_huge = elements.length() >= huge * (nodes.size() == 1 ? 1 : 8 * nodes.size());
  const std::size_t unit = is_huge ? huge : page_size();
  const auto runs = elements.runs(placed, where, unit);

  std::byte* const pages = map_aligned(elements.length(), std::max(unit, alignment));
  madvise(pages, elements.length(), is_huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  try {
    // With every worker on one node, the default leaves any policy of the process's own in force.
    const bool has_choice = nodes.size() > 1 || where.how != kind::like_loops;
    if (placed.binds && has_choice && !bind_runs(pages, runs))
      touch_first(pages, runs, unit, nodes);
  } catch (...) {
    munmap(pages, elements.length());
    throw;
  }
  return pages;
}

/// Arrays that all began at the start of a page would fight for the same cache sets.
std::size_t next_stagger(std::size_t alignment) {
  static std::atomic<std::size_t> turn{0};
  return round_up(turn++ % 8 * 7 * line, alignment) % page_size();
}

std::align_val_t heap_alignment(std::size_t alignment) {
  return std::align_val_t{std::max(alignment, line)};
}

}  // namespace

placement placement::on_node(int number) {
  const auto is_there = [&](const machine::cpu& cpu) { return cpu.numa_node == number; };
  if (!std::ranges::any_of(this_machine().cpus, is_there) &&
      !std::filesystem::exists("/sys/devices/system/node/node" + std::to_string(number))) {
    throw std::invalid_argument{"numafork: this machine has no NUMA node " +
                                std::to_string(number)};
  }
  return {kind::on_node, number};
}

placement placement::for_shape(const box<3>& looped, const box<3>& stored) {
  const auto fits = [](box<3>::side inner, box<3>::side outer) {
    return outer.first <= inner.first && inner.last <= outer.last;
  };
  if (looped.size() != 0 && !std::ranges::equal(looped.sides, stored.sides, fits)) {
    throw std::invalid_argument{"numafork: the looped box must lie inside the stored one"};
  }
  return {kind::like_loops, 0, shape{looped, stored}};
}

void* detail::allocate_placed(std::size_t count, std::size_t size, std::size_t alignment,
                              const placement& where, std::size_t lead) {
  if (count > (PTRDIFF_MAX / 2) / size) throw std::bad_alloc{};
  check_shape(where, count);
  if (lead + (count * size) < smallest_placed && !maps_small_blocks(where)) {
    return ::operator new(lead + (count * size), heap_alignment(alignment));
  }

  const layout elements{count, size, next_stagger(alignment) + lead};
  if (const int node = this_thread().only_node; node >= 0) {
    // If binding is refused, this thread is on that node, and will be the first to write.
    std::byte* const pages = map_aligned(elements.length(), std::max(page_size(), alignment));
    static_cast<void>(bind_pages({pages, elements.length()}, {&node, 1}));
    return pages + elements.offset - lead;
  }
  return map_placed(elements, alignment, where) + elements.offset - lead;
}

void detail::free_placed(void* memory, std::size_t bytes, std::size_t alignment,
                         bool always_mapped) noexcept {
  if (bytes < smallest_placed && !always_mapped) {
    ::operator delete(memory, heap_alignment(alignment));
  } else {
    const std::size_t offset = offset_in_page(memory);
    munmap(static_cast<std::byte*>(memory) - offset, offset + std::max<std::size_t>(bytes, 1));
  }
}

bool detail::move_pages(const void* memory, std::size_t count, std::size_t size,
                        const placement& where) {
  check_shape(where, count);
  const plan& placed = current_seating().placement();
  if (count == 0 || !placed.binds) return count == 0;
  const layout elements{count, size, offset_in_page(memory)};
  auto* const pages = static_cast<std::byte*>(const_cast<void*>(memory)) - elements.offset;
  const auto runs = elements.runs(placed, where, page_size());
  // A huge page would move whole. Advice about a part of one makes the kernel split it.
  for (const page_run& run : runs) {
    if (run.first != 0) madvise(pages + run.first, page_size(), MADV_COLD);
  }
  return bind_runs(pages, runs);
}

}  // namespace numafork
