// The linker sends the library's calls here, which unlike a replaced operator new leaves the
// sanitizers their own.
#include "faults.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>

#include <atomic>
#include <cerrno>
#include <new>
#include <thread>
#include <utility>

#include "random_program.hpp"

namespace soak {
namespace {

// Relaxed throughout, so that they hide no race.
constexpr auto unordered = std::memory_order_relaxed;
std::atomic<std::uint64_t> next_seed{0};
std::atomic<unsigned> no_memory{0};
std::atomic<unsigned> no_thread{0};
std::atomic<unsigned> delay{0};
std::atomic<bool> refuses{false};
thread_local bool is_spared = false;
thread_local bool next_must_fail = false;

std::uint64_t draw() {
  thread_local std::uint64_t state = next_seed.fetch_add(1, unordered);
  return (state = test::next_random(state)) >> 8U;
}

bool strikes(const std::atomic<unsigned>& odds) {
  const unsigned one_in = odds.load(unordered);
  return one_in != 0 && draw() % one_in == 0;
}

void maybe_delay() {
  if (strikes(delay)) std::this_thread::sleep_for(std::chrono::microseconds{draw() % 200});
}

bool lacks_memory() {
  return is_spared ? std::exchange(next_must_fail, false) : strikes(no_memory);
}

void maybe_throw() {
  if (lacks_memory()) throw std::bad_alloc{};
}

}  // namespace

void inject(std::uint64_t seed, fault_odds odds) {
  next_seed.store(seed, unordered);
  no_memory.store(odds.no_memory, unordered);
  no_thread.store(odds.no_thread, unordered);
  delay.store(odds.delay, unordered);
}

void spare_this_threads_memory() { is_spared = true; }

void fail_next_allocation() { next_must_fail = true; }

void refuse_system_calls() { refuses.store(true, unordered); }

}  // namespace soak

#define WRAP(result, name, parameters)        \
  extern "C" result __real_##name parameters; \
  extern "C" result __wrap_##name parameters

// NOLINTBEGIN(readability-identifier-naming)

WRAP(void*, _Znwm, (std::size_t size)) { return soak::maybe_throw(), __real__Znwm(size); }

WRAP(void*, _Znam, (std::size_t size)) { return soak::maybe_throw(), __real__Znam(size); }

WRAP(void*, _ZnwmSt11align_val_t, (std::size_t size, std::align_val_t alignment)) {
  return soak::maybe_throw(), __real__ZnwmSt11align_val_t(size, alignment);
}

WRAP(void*, _ZnwmSt11align_val_tRKSt9nothrow_t,
     (std::size_t size, std::align_val_t alignment, const std::nothrow_t& tag)) {
  return soak::lacks_memory() ? nullptr
                              : __real__ZnwmSt11align_val_tRKSt9nothrow_t(size, alignment, tag);
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t* attributes, void* (*start)(void*),
      void* argument)) {
  return soak::strikes(soak::no_thread)
             ? EAGAIN
             : __real_pthread_create(thread, attributes, start, argument);
}

WRAP(int, sched_setaffinity, (pid_t thread, std::size_t size, const cpu_set_t* mask)) {
  if (soak::refuses.load(soak::unordered)) return errno = EPERM, -1;
  return __real_sched_setaffinity(thread, size, mask);
}

WRAP(long, syscall, (long number, long a, long b, long c, long d, long e, long f)) {
  soak::maybe_delay();
  const bool is_refusable = number == SYS_membarrier || number == SYS_mbind;
  if (is_refusable && soak::refuses.load(soak::unordered)) return errno = EPERM, -1;
  return __real_syscall(number, a, b, c, d, e, f);
}

WRAP(long, _ZNSt6chrono3_V212steady_clock3nowEv, ()) {
  return soak::maybe_delay(), __real__ZNSt6chrono3_V212steady_clock3nowEv();
}

// NOLINTEND(readability-identifier-naming)
