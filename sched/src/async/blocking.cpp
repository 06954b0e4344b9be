#include <numafork/async/blocking.hpp>

#include "../core/time_off.hpp"

void numafork::detail::run_blocking(void (*function)(void*), void* argument) {
  const time_off away;
  function(argument);
}

void numafork::detail::run_waiting(void (*function)(void*), void* argument) {
  const wait_for_pool away{forever};
  away.throw_if_stuck();
  function(argument);
  if (follows_forks) the_observer->follow_jobs();
}
