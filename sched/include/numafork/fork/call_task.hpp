#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <type_traits>
#include <utility>
#include <variant>

#include <numafork/core/enter.hpp>
#include <numafork/core/task.hpp>

namespace numafork {

/// Anything that can be called with no arguments, and returns void, a reference or a movable value.
template <class Function>
concept callable =
    std::invocable<Function> && (std::is_void_v<std::invoke_result_t<Function>> ||
                                 std::move_constructible<std::invoke_result_t<Function>>);

namespace detail {

template <class T>
using or_monostate = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

/// Small temporaries are copied, so that their captures can stay in registers.
template <class Function, std::size_t Largest = 64>
concept cheap_temporary =
    !std::is_reference_v<Function> && std::is_trivially_copy_constructible_v<Function> &&
    std::is_trivially_destructible_v<Function> && sizeof(Function) <= Largest;

/// A task that calls a function and keeps the outcome. If no thief runs it, only the function and
/// two words are ever written.
template <class Function>
class call_task : public task {
 public:
  using result = std::invoke_result_t<Function>;

  template <class From>
  call_task(std::in_place_t /*unused*/, From&& from) : function_(std::forward<From>(from)) {
    run = execute;
  }
  ~call_task() {}  // NOLINT(modernize-use-equals-default): the union would delete it.
  call_task(const call_task&) = delete;
  call_task& operator=(const call_task&) = delete;

  /// Calls the function of a task that was taken back.
  result call() { return std::invoke(std::move(function_)); }

  /// Returns or throws what came of a task that ran elsewhere. Call once.
  [[gnu::noinline]] result outcome() {
    if (!failed_) return result_.take();
    std::exception_ptr error = std::move(error_);
    error_.~exception_ptr();
    std::rethrow_exception(std::move(error));
  }

  /// Destroys the outcome instead, since another exception is on its way.
  void discard_outcome() noexcept {
    try {
      static_cast<void>(outcome());
    } catch (...) {  // NOLINT(bugprone-empty-catch): only one exception can propagate.
    }
  }

 private:
  static void execute(task& base) noexcept {
    auto& self = static_cast<call_task&>(base);
    try {
      self.result_.fill(std::move(self.function_));
      self.failed_ = false;
    } catch (...) {
      new (&self.error_) std::exception_ptr{std::current_exception()};
      self.failed_ = true;
    }
  }

  bool failed_;
  Function function_;
  result_slot<result> result_;
  union {
    std::exception_ptr error_;
  };
};

}  // namespace detail
}  // namespace numafork
