#include <numafork/topology/pages.hpp>

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>

#include "kernel_mask.hpp"

namespace numafork {

std::size_t page_size() noexcept { return static_cast<std::size_t>(getpagesize()); }

std::vector<int> page_nodes(std::span<const std::byte> memory) {
  if (memory.empty()) return {};
  const auto start = reinterpret_cast<std::uintptr_t>(memory.data());
  std::vector<std::uintptr_t> pages;
  for (auto page = start - (start % page_size()); page < start + memory.size();
       page += page_size()) {
    pages.push_back(page);
  }
  std::vector<int> nodes(pages.size(), -1);
  syscall(SYS_move_pages, 0, pages.size(), pages.data(), nullptr, nodes.data(), 0);
  for (int& node : nodes) node = std::max(node, -1);  // The kernel gives a negative errno.
  return nodes;
}

std::size_t detail::huge_page_size() {
  static const std::size_t size = [] {
    std::size_t huge = 0;
    std::ifstream{"/sys/kernel/mm/transparent_hugepage/hpage_pmd_size"} >> huge;
    return std::max(huge, page_size());
  }();
  return size;
}

bool detail::bind_pages(std::span<std::byte> pages, std::span<const int> nodes) noexcept {
  constexpr unsigned most_nodes = 1024;  // Linux's limit.
  const kernel_mask mask = to_kernel_mask(nodes);
  return syscall(SYS_mbind, pages.data(), pages.size(),
                 nodes.size() == 1 ? MPOL_PREFERRED : MPOL_INTERLEAVE, mask.data(), most_nodes + 1,
                 MPOL_MF_MOVE) == 0;
}

}  // namespace numafork
