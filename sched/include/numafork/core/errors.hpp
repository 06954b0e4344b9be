#pragma once

#include <exception>
#include <stdexcept>

#include <numafork/topology/api.hpp>

namespace numafork {

/// A pool has refused new work, because it was shut down or is gone.
class NUMAFORK_API rejected_error : public std::runtime_error {
 public:
  rejected_error()
      : runtime_error{"numafork: the pool has been shut down, and takes no new work"} {}
};

/// What a future holds if its task was cancelled before it started.
class NUMAFORK_API cancelled_error : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override {
    return "numafork: the task was cancelled before it started";
  }
};

}  // namespace numafork
