#pragma once

#include <numafork/topology/api.hpp>

namespace numafork::detail {

/// Keeps dlclose from unmapping the shared object that holds this address.
NUMAFORK_API bool keep_loaded(const void* address) noexcept;

/// A shared object whose code names `is_kept` is kept, from the time that it is loaded.
template <class = void>
struct [[gnu::visibility("hidden")]] this_module {
  static inline const bool is_kept = keep_loaded(&this_module::is_kept);
};

/// A worker is still in a job's code after the job's future is ready, so a plug-in that makes jobs
/// cannot know when it is safe to unload.
template <class Job, class Unused = decltype(void(sizeof(Job*)))>
[[gnu::always_inline]] inline void keep_code_of() noexcept {
  static_cast<void>(&this_module<Unused>::is_kept);
}

}  // namespace numafork::detail
