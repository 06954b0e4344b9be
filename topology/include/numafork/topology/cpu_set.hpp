#pragma once

#include <span>
#include <string>
#include <system_error>
#include <vector>

#include <numafork/topology/api.hpp>

namespace numafork {

/// The operating system's CPU numbers, ascending.
using cpu_set = std::vector<int>;

/// Writes ascending numbers as the kernel does: "0-3,8".
[[nodiscard]] NUMAFORK_API std::string to_list(std::span<const int> numbers);

/// The CPUs that the thread with this kernel id may run on; 0 is the calling thread. Empty if the
/// kernel will not say.
[[nodiscard]] NUMAFORK_API cpu_set mask_of(int thread_id);

/// Binds the calling thread, and returns the kernel's reason if it refuses.
[[nodiscard]] NUMAFORK_API std::error_code bind_this_thread(const cpu_set& cpus) noexcept;

}  // namespace numafork
