// Where exceptions become status codes, and a task's failure an exception.
#pragma once

#include <numafork.h>

#include <cstring>
#include <exception>
#include <utility>

#include <numafork/core/episode.hpp>
#include <numafork/loops/exact_sum.hpp>
#include <numafork/pool/pool.hpp>

struct numafork_pool : numafork::pool {
  using pool::pool;
};

namespace numafork::detail {

struct c_thread_state {
  std::exception_ptr* failure = nullptr;  ///< Of the task that is running.
  const void* call_site = nullptr;
};

[[gnu::tls_model(
    "initial-exec")]] NUMAFORK_API extern constinit thread_local c_thread_state c_thread;

/// For a catch block. Keeps the exception's message for this thread.
NUMAFORK_API numafork_status status_of_exception() noexcept;

[[gnu::always_inline]] inline numafork_status guarded(const auto& call) noexcept try {
  call();
  return NUMAFORK_OK;
} catch (...) {
  return status_of_exception();
}

[[noreturn]] NUMAFORK_API void throw_null(const char* name);

/// Throws std::invalid_argument for a null pointer.
template <class T>
T& needed(T* pointer, const char* name) {
  if (pointer == nullptr) throw_null(name);
  return *pointer;
}

/// Calls a user's function, and throws if that has called numafork_fail.
template <class... Arguments>
[[gnu::always_inline]] inline void call_back(auto* function, Arguments... arguments) {
  struct attempt {
    std::exception_ptr failure;
    std::exception_ptr* outer = std::exchange(c_thread.failure, &failure);
    ~attempt() { c_thread.failure = outer; }
  } own;
  function(arguments...);
  if (own.failure) [[unlikely]] {
    std::rethrow_exception(own.failure);
  }
}

/// All loops from C share their code here, so each is known by its return address and its body.
class foreign_call {
 public:
  /// For the first thing that a public function does.
  [[gnu::always_inline]] foreign_call() noexcept
      : code_{c_thread.call_site != nullptr ? std::exchange(c_thread.call_site, nullptr)
                                            : __builtin_return_address(0)} {}

  /// Throws std::bad_alloc.
  template <class Body>
  [[nodiscard]] origin with(Body* body) const {
    return find(reinterpret_cast<const void*>(body));
  }

 private:
  [[nodiscard]] origin find(const void* body) const;

  const void* code_;
};

// By copying, since C's and Fortran's are less aligned.

[[nodiscard]] inline exact_sum from_c(const numafork_exact_sum& sum) noexcept {
  exact_sum same;
  static_assert(sizeof same == sizeof sum);
  std::memcpy(static_cast<void*>(&same), &sum, sizeof sum);
  return same;
}

inline void to_c(const exact_sum& sum, numafork_exact_sum& same) noexcept {
  std::memcpy(&same, &sum, sizeof sum);
}

}  // namespace numafork::detail
