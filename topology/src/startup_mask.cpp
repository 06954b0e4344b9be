// GCC's OpenMP runtime binds the main thread in its constructor, which may run before ours. An
// indirect function's resolver runs earlier still, while the loader relocates, in static and shared
// builds alike. So early, neither libc nor a sanitizer is ready: it makes its own system call, and
// the build leaves this file uninstrumented.
#include <sys/syscall.h>

#include "kernel_mask.hpp"

namespace {

using numafork::detail::kernel_mask;
using mask_reader = const kernel_mask*();

kernel_mask at_startup;

const kernel_mask* read_saved_mask() { return &at_startup; }

}  // namespace

extern "C" {

[[gnu::visibility("hidden")]] mask_reader* numafork_save_startup_mask() {
#if defined(__x86_64__)
  long call = SYS_sched_getaffinity;
  asm volatile("syscall"
               : "+a"(call)
               : "D"(0L), "S"(sizeof at_startup), "d"(&at_startup)
               : "rcx", "r11", "memory");
#else
  asm volatile("mov x0, #0; mov x1, %1; mov x2, %2; mov x8, %0; svc #0"
               :
               : "i"(SYS_sched_getaffinity), "i"(sizeof at_startup), "r"(&at_startup)
               : "x0", "x1", "x2", "x8", "memory");
#endif
  return read_saved_mask;
}

[[gnu::visibility("hidden"), gnu::ifunc("numafork_save_startup_mask")]] const kernel_mask*
numafork_startup_mask();
}

numafork::cpu_set numafork::detail::startup_mask() { return to_cpu_set(*numafork_startup_mask()); }
