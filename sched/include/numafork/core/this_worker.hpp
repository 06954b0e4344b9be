#pragma once

#include <numafork/core/fork_path.hpp>

namespace numafork::this_worker {

/// The index of the seat that the calling thread works on, from 0 to the pool's size - 1 in
/// topology order, or -1 outside a pool. No two running tasks of a pool have the same index.
[[nodiscard]] inline int index() noexcept { return detail::this_thread().current.index; }

}  // namespace numafork::this_worker
