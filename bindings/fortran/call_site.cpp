#include <numafork.h>

#pragma GCC diagnostic ignored "-Wframe-address"

/// Credits the next loop to whoever called the procedure that calls this. Fortran has no way to say
/// that. The build gives both a frame pointer, and inlines neither.
extern "C" [[gnu::noinline]] void numafork_mark_call() {
  numafork_set_call_site(__builtin_return_address(1));
}
