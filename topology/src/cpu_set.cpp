#include <numafork/topology/cpu_set.hpp>

#include <sched.h>

#include <cerrno>

#include "kernel_mask.hpp"

namespace numafork {

using detail::kernel_mask;

cpu_set detail::to_cpu_set(const kernel_mask& mask) {
  cpu_set cpus;
  for (unsigned cpu = 0; cpu < max_workers; ++cpu) {
    if (((mask[cpu / cpus_per_word] >> (cpu % cpus_per_word)) & 1U) != 0) {
      cpus.push_back(static_cast<int>(cpu));
    }
  }
  return cpus;
}

std::string to_list(std::span<const int> numbers) {
  std::string list;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    if (first != 0) list += ',';
    list += std::to_string(numbers[first]);
    if (last != first) list.append("-").append(std::to_string(numbers[last]));
  }
  return list;
}

cpu_set mask_of(int thread_id) {
  kernel_mask mask{};
  if (sched_getaffinity(thread_id, sizeof mask, reinterpret_cast<cpu_set_t*>(&mask)) != 0) {
    return {};
  }
  return detail::to_cpu_set(mask);
}

kernel_mask detail::to_kernel_mask(std::span<const int> numbers) noexcept {
  kernel_mask mask{};
  for (const int number : numbers) {
    const auto bit = static_cast<unsigned>(number);
    if (bit < max_workers) mask[bit / cpus_per_word] |= 1UL << (bit % cpus_per_word);
  }
  return mask;
}

std::error_code bind_this_thread(const cpu_set& cpus) noexcept {
  kernel_mask mask = detail::to_kernel_mask(cpus);
  if (sched_setaffinity(0, sizeof mask, reinterpret_cast<cpu_set_t*>(&mask)) == 0) return {};
  return {errno, std::generic_category()};
}

}  // namespace numafork
