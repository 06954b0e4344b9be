// Tells ThreadSanitizer of each hand-off, in a program that it checks while it cannot see into this
// library. Only the orderings that users may rely on are told, so that their races still show.
#pragma once

// NOLINTBEGIN(readability-identifier-naming,readability-redundant-declaration)
extern "C" {
[[gnu::weak]] void __tsan_acquire(void* address);
[[gnu::weak]] void __tsan_release(void* address);
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char* file, int line);
}
// NOLINTEND(readability-identifier-naming,readability-redundant-declaration)

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define NUMAFORK_IS_INSTRUMENTED
#endif
#endif

namespace numafork::detail::sanitizer {

/// False if the library is instrumented too: then its own orderings are what is checked.
[[nodiscard]] inline bool is_blind() noexcept {
#if defined(__SANITIZE_THREAD__) || defined(NUMAFORK_IS_INSTRUMENTED)
  return false;
#else
  return __builtin_expect(static_cast<long>(__tsan_acquire != nullptr), 0) != 0;
#endif
}

inline void release(const void* subject) noexcept {
  if (is_blind()) __tsan_release(const_cast<void*>(subject));
}

inline void acquire(const void* subject) noexcept {
  if (is_blind()) __tsan_acquire(const_cast<void*>(subject));
}

// It does see our calls of malloc and memcpy. These two hide them, and order nothing.

inline void look_away() noexcept {
  if (is_blind()) AnnotateIgnoreWritesBegin("", 0);
}

inline void look_back() noexcept {
  if (is_blind()) AnnotateIgnoreWritesEnd("", 0);
}

struct unseen {
  unseen() noexcept { look_away(); }
  ~unseen() { look_back(); }
  unseen(const unseen&) = delete;
  unseen& operator=(const unseen&) = delete;
};

}  // namespace numafork::detail::sanitizer
