#include <numafork/fork/fork.hpp>

#include <stdexcept>

void numafork::detail::throw_joined_twice() {
  throw std::logic_error{"numafork: this fork_handle has been joined already"};
}
