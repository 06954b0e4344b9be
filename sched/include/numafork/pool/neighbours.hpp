// For sharing the cores with other runtimes, such as OpenMP or a threaded BLAS. Each acts on the
// caller's pool, or else on the common one.
#pragma once

#include <numafork/topology/api.hpp>
#include <numafork/topology/cpu_set.hpp>

namespace numafork {

/// Has idle workers sleep without spinning first, until work wakes one. It does not wait for them,
/// nor start the common pool. Any thread may call.
NUMAFORK_API void sleep_now() noexcept;

/// While it lives, the thread may run on the CPUs of all the pool's workers, and threads or
/// programs that it starts inherit those. Make and destroy it on one thread. It may start the
/// common pool, and then throws as that does.
class NUMAFORK_API [[nodiscard]] unpinned {
 public:
  unpinned();
  ~unpinned();
  unpinned(const unpinned&) = delete;
  unpinned& operator=(const unpinned&) = delete;

 private:
  cpu_set own_;
};

}  // namespace numafork
