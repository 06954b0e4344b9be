#include "system.hpp"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <climits>

#include <numafork/core/fork_path.hpp>

#include "process.hpp"

namespace numafork::detail {
namespace {

/// Returns the error, or 0. A task may read errno after a join, so this leaves errno alone.
template <class... Arguments>
int system_call(long number, Arguments... arguments) noexcept {
  const int saved = errno;
  return syscall(number, arguments...) >= 0 ? 0 : std::exchange(errno, saved);
}

constinit process_state process_instance;

}  // namespace

[[gnu::tls_model("initial-exec")]] constinit thread_local thread_state thread_instance;

process_state& this_process() noexcept { return process_instance; }

unsigned bell_number(const void* subject) noexcept {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  const std::uint64_t mixed = reinterpret_cast<std::uintptr_t>(subject) * golden_ratio;
  return static_cast<unsigned>(mixed >> (64 - std::countr_zero(bell_count)));
}

nanoseconds now() noexcept { return std::chrono::steady_clock::now().time_since_epoch(); }

int current_cpu() noexcept { return sched_getcpu(); }

bool futex_wait(atomic<std::uint32_t>& word, std::uint32_t expected,
                nanoseconds deadline) noexcept {
  const timespec until{deadline.count() / std::nano::den, deadline.count() % std::nano::den};
  return system_call(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                     deadline == forever ? nullptr : &until, nullptr,
                     FUTEX_BITSET_MATCH_ANY) != ETIMEDOUT;
}

void futex_wake_all(atomic<std::uint32_t>& word) noexcept {
  system_call(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

bool register_membarrier() noexcept {
  return system_call(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
         membarrier();
}

bool membarrier() noexcept {
  for (;; relax(true)) {
    const int error = system_call(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    if (error != ENOMEM) return error == 0;
  }
}

#if defined(__x86_64__)

void relax(bool yield) noexcept {
  yield ? static_cast<void>(sched_yield()) : __builtin_ia32_pause();
}

namespace {

constexpr std::uint32_t sse_flags = 0x3f;  // MXCSR's record of exceptions; the rest is control.

std::uint32_t read_mxcsr() noexcept {
  std::uint32_t value = 0;
  asm volatile("stmxcsr %0" : "=m"(value));
  return value;
}

}  // namespace

fp_mode current_fp_mode() noexcept {
  std::uint16_t x87 = 0;
  asm volatile("fnstcw %0" : "=m"(x87));
  return fp_mode{(std::uint32_t{x87} << 16U) | (read_mxcsr() & 0xffffU & ~sse_flags)};
}

void set_fp_mode(fp_mode mode) noexcept {
  if (mode == current_fp_mode()) return;
  const auto bits = static_cast<std::uint32_t>(mode);
  const auto x87 = static_cast<std::uint16_t>(bits >> 16U);
  const std::uint32_t sse = (bits & 0xffffU) | (read_mxcsr() & sse_flags);
  // An x87 flag left by earlier work would trap as soon as it is unmasked.
  asm volatile("fnclex; fldcw %0; ldmxcsr %1" : : "m"(x87), "m"(sse));
}

#elif defined(__aarch64__)

void relax(bool yield) noexcept {
  if (yield) {
    sched_yield();
  } else {
    asm volatile("isb");  // The yield instruction is a no-op on server cores.
  }
}

fp_mode current_fp_mode() noexcept {
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  return fp_mode{static_cast<std::uint32_t>(control)};
}

void set_fp_mode(fp_mode mode) noexcept {
  if (mode == current_fp_mode()) return;
  asm volatile("msr fpcr, %0" : : "r"(static_cast<std::uint64_t>(mode)));
}

#else
#error "numafork runs on x86-64 and AArch64"
#endif

}  // namespace numafork::detail
