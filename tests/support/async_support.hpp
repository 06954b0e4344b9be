#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "support.hpp"

namespace test {

/// Keeps one worker busy for a scope, so that what is submitted meanwhile stays queued.
class busy_worker {
 public:
  explicit busy_worker(nf::pool& pool)
      : done_{pool.submit([this] { started_.set(), released_.wait(); })} {
    started_.wait();
  }
  ~busy_worker() {  // NOLINT(bugprone-exception-escape)
    released_.set();
    done_.wait();
  }
  busy_worker(const busy_worker&) = delete;
  busy_worker& operator=(const busy_worker&) = delete;

 private:
  flag started_;
  flag released_;
  nf::future<void> done_;
};

/// Collects what a pool's on_error gets.
class error_log {
 public:
  [[nodiscard]] std::function<void(std::exception_ptr)> handler() {
    return [this](const std::exception_ptr& error) {
      try {
        std::rethrow_exception(error);
      } catch (const std::exception& known) {
        const std::lock_guard guard{lock_};
        messages_.emplace_back(known.what());
      }
    };
  }

  [[nodiscard]] std::vector<std::string> messages() {
    const std::lock_guard guard{lock_};
    return messages_;
  }

 private:
  std::mutex lock_;
  std::vector<std::string> messages_;
};

template <class Result = int>
auto fails_with(const char* message) {
  return [message]() -> Result { throw std::runtime_error{message}; };
}

inline auto throws_message(const char* message) {
  return testing::ThrowsMessage<std::runtime_error>(testing::StrEq(message));
}

}  // namespace test
