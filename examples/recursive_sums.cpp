// Java's RecursiveAction and RecursiveTask are plain functions here.
#include <array>
#include <atomic>
#include <iostream>
#include <span>

#include <numafork/numafork.hpp>

namespace nf = numafork;

namespace {

void add_doubled(std::span<const int> values, std::atomic<int>& total) {
  if (values.size() == 1) {
    total += 2 * values.front();
    return;
  }
  const std::size_t half = values.size() / 2;
  nf::join([&] { add_doubled(values.first(half), total); },
           [&] { add_doubled(values.subspan(half), total); });
}

int sum(std::span<const int> values) {
  if (values.size() == 1) return values.front();
  const std::size_t half = values.size() / 2;
  auto left = nf::fork([=] { return sum(values.first(half)); });
  auto right = nf::fork([=] { return sum(values.subspan(half)); });
  const int first = left.join();  // Handles may be joined in any order.
  return first + right.join();
}

}  // namespace

int main() {
  std::atomic<int> doubled{0};
  add_doubled(std::array{1, 5, 10, 15, 20, 25, 50}, doubled);
  const int plain = sum(std::array{1, 3, 5, 7, 9});
  std::cout << "action: " << doubled << "\ntask: " << plain << '\n';
  return doubled == 252 && plain == 25 ? 0 : 1;
}
