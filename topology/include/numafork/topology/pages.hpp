// Where the kernel puts pages.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <numafork/topology/api.hpp>

namespace numafork {

[[nodiscard]] NUMAFORK_API std::size_t page_size() noexcept;

/// The NUMA node of each page that holds part of `memory`. It is -1 for a page that has not been
/// written yet, and for all where the kernel will not say.
[[nodiscard]] NUMAFORK_API std::vector<int> page_nodes(std::span<const std::byte> memory);

namespace detail {

/// The size of a transparent huge page, or of an ordinary one if there are none.
[[nodiscard]] std::size_t huge_page_size();

/// Asks that whole pages lie on one node, or in turn on several, and moves those that exist. A full
/// node spills over to others. Returns false if the kernel refuses.
[[nodiscard]] bool bind_pages(std::span<std::byte> pages, std::span<const int> nodes) noexcept;

}  // namespace detail
}  // namespace numafork
