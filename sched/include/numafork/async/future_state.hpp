// What a future refers to: a job, and what came of it.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <stop_token>
#include <type_traits>
#include <utility>
#include <variant>

#include <numafork/core/enter.hpp>
#include <numafork/core/errors.hpp>
#include <numafork/core/job.hpp>
#include <numafork/core/module.hpp>
#include <numafork/topology/api.hpp>

namespace numafork::detail {

/// It is freed once it is ready and nothing refers to it. By then its function is gone, so freeing
/// one never leads to freeing a chain of others.
class NUMAFORK_API future_state : public job {
 public:
  [[nodiscard]] bool is_ready() const noexcept { return (word_.load() & ready) != 0; }

  void retain() noexcept { word_.fetch_add(one_reference); }

  void release() noexcept {
    const auto is_last = [](std::uint32_t word) {
      return (word & ready) != 0 && word / one_reference == 1;
    };
    if (is_last(word_.load()) || is_last(word_.fetch_sub(one_reference))) destroy();
  }

  /// Returns false at the deadline, which is a time of std::chrono::steady_clock. With none, it
  /// may run the job. Throws std::system_error.
  bool wait_until(std::chrono::nanoseconds deadline);

  /// In the child of a fork, ends one that is still pending. Returns whether it did.
  bool fail_if_inherited() noexcept;

  /// Has `next` fired when this is ready, which may be at once. The caller has a reference.
  void listen(listener& next) noexcept;
  void drop_spent_listeners() noexcept;

  /// Returns true if the function had not started, and now never will.
  bool cancel() noexcept;

  /// Keeps an exception from being reported.
  void mark_read() noexcept { word_.fetch_or(was_read); }

  /// For a state that is ready.
  void rethrow_any_error() {
    if (error_) [[unlikely]] {
      mark_read();
      std::rethrow_exception(error_);
    }
  }

 protected:
  /// Makes it ready. It may be gone on return.
  [[nodiscard]] listener* finish() noexcept {
    if (follows_forks) [[unlikely]] {
      path = own_path();
    }
    const std::uint32_t before = word_.fetch_add(ready);
    return before == one_reference ? nullptr : tell_others(this, before);
  }

  [[nodiscard]] bool has_value() const noexcept { return is_ready() && !error_; }
  void fail(std::exception_ptr error) noexcept { error_ = std::move(error); }

  /// A cancelled_error here is one that somebody asked for, and need not be read.
  void expect_cancellation() noexcept { word_.fetch_or(expects_cancellation); }

  /// Takes the right to run or abandon it, if nobody has.
  [[nodiscard]] virtual bool claim() noexcept;
  virtual void request_stop() noexcept {}

 private:
  enum : std::uint32_t {
    ready = 1,
    has_sleepers = 2,
    has_listeners = 4,  // It comes with a reference, for whoever finishes.
    was_read = 8,
    expects_cancellation = 16,
    is_orphaned = 32,
    one_reference = 64,
  };

  void destroy() noexcept {
    if (error_) [[unlikely]] {
      report_if_unread();
    }
    delete this;
  }

  bool wait_for_job(std::chrono::nanoseconds deadline);
  void report_if_unread() noexcept;
  [[nodiscard]] static listener* tell_others(future_state* finished, std::uint32_t before) noexcept;
  [[nodiscard]] listener* take_listeners() noexcept;

  atomic<std::uint32_t> word_{one_reference};
  atomic<listener*> listeners_{nullptr};  // Newest first.
  std::exception_ptr error_;
};

/// Whether reading a result leaves it as it was.
template <class T>
concept rereadable = std::is_void_v<T> || std::is_reference_v<T> ||
                     (std::is_trivially_copy_constructible_v<T> && std::is_trivially_copyable_v<T>);

template <class T>
class result_state : public future_state {
 public:
  ~result_state() override {
    if constexpr (!rereadable<T>) {
      if (has_value()) std::destroy_at(std::addressof(result_.full()));
    }
  }

  T read() {
    rethrow_any_error();
    if constexpr (!std::is_void_v<T>) return std::forward<T>(result_.full());
  }

 protected:
  [[no_unique_address]] result_slot<T> result_;
};

/// A function that can be called with a std::stop_token gets one, as from std::jthread.
template <class Function>
concept stoppable = std::invocable<Function, std::stop_token>;

template <class Function>
decltype(auto) call_with_any_token(Function&& function, const auto& get_token) {
  if constexpr (stoppable<Function>) {
    return std::invoke(std::forward<Function>(function), get_token());
  } else {
    return std::invoke(std::forward<Function>(function));
  }
}

template <class Function>
using job_result_t =
    std::conditional_t<stoppable<Function>, std::invoke_result<Function, std::stop_token>,
                       std::invoke_result<Function>>::type;

/// A state that gets its result from a function.
template <class Function>
class call_state : public result_state<job_result_t<Function>> {
 public:
  template <class From>
  call_state(std::in_place_t /*unused*/, From&& from) : function_(std::forward<From>(from)) {
    keep_code_of<call_state>();
  }

  ~call_state() override {
    if (!this->is_ready()) std::destroy_at(std::addressof(function_));  // Its pool refused it.
  }

  listener* run() noexcept final {
    try {
      if constexpr (stoppable<Function>) {
        const std::stop_callback on_shutdown{pool_stop_token(), [this] { request_stop(); }};
        this->result_.fill([&]() -> decltype(auto) {
          return std::invoke(std::move(function_), stop_.get_token());
        });
      } else {
        this->result_.fill(std::move(function_));
      }
    } catch (...) {
      this->fail(std::current_exception());
    }
    return end();
  }

  listener* abandon(const std::exception_ptr& cause) noexcept final {
    this->expect_cancellation();
    this->fail(cause ? cause : std::make_exception_ptr(cancelled_error{}));
    return end();
  }

 protected:
  [[nodiscard]] Function& function() noexcept { return function_; }

 private:
  listener* end() noexcept {
    std::destroy_at(std::addressof(function_));
    return this->finish();
  }

  void request_stop() noexcept final {
    if constexpr (stoppable<Function>) stop_.request_stop();
  }

  union {
    Function function_;
  };
  [[no_unique_address]] std::conditional_t<stoppable<Function>, std::stop_source, std::monostate>
      stop_;
};

/// Its function is queued when another state is ready.
template <class Function>
class follower_state final : public call_state<Function>, public listener {
 public:
  using call_state<Function>::call_state;

  /// Throws rejected_error.
  void follow(future_state& leader) {
    this->expect_cancellation();
    hold(*this, leader);
    this->retain();
    leader.listen(*this);
  }

  listener* fire() noexcept override {
    listener* const ended = deliver(*this);
    this->release();
    return ended;
  }
};

/// A job with no future.
template <class Function>
class detached_job final : public job {
 public:
  template <class From>
  detached_job(std::in_place_t /*unused*/, From&& from) : function_(std::forward<From>(from)) {
    keep_code_of<detached_job>();
  }

  listener* run() noexcept override {
    try {
      static_cast<void>(call_with_any_token(std::move(function_), pool_stop_token));
    } catch (...) {
      report_unread(*this, std::current_exception());
    }
    return abandon({});
  }

  listener* abandon(const std::exception_ptr& /*cause*/) noexcept override {
    delete this;
    return nullptr;
  }

 private:
  Function function_;
};

}  // namespace numafork::detail
