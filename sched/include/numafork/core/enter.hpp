#pragma once

#include <functional>
#include <new>
#include <type_traits>
#include <utility>

#include <numafork/topology/api.hpp>

namespace numafork::detail {

class scheduler;

/// The pool that the thread is in, or has left to block, or else the common one, which this starts
/// if need be.
[[nodiscard]] NUMAFORK_API scheduler& current_scheduler();

/// Restarts the common pool if it has started, and set_exact_share has since changed its plan.
NUMAFORK_API void replan_common_pool();

/// Calls `function(argument)` on this thread, seated in `pool`. Throws rejected_error.
NUMAFORK_API void run_seated(scheduler& pool, void (*function)(void*), void* argument);

/// Room for a function's result, which may be void or a reference. It does not know if it is full.
template <class Result>
class result_slot {
 public:
  result_slot() noexcept {}  // NOLINT(modernize-use-equals-default): the union would delete it.
  ~result_slot() {}          // NOLINT(modernize-use-equals-default)
  result_slot(const result_slot&) = delete;
  result_slot& operator=(const result_slot&) = delete;

  template <class Function>
  void fill(Function&& function) {
    new (&box_) box{std::invoke(std::forward<Function>(function))};
  }

  [[nodiscard]] Result& full() noexcept { return box_.value; }

  Result take() {
    struct emptier {
      box& full;
      ~emptier() { full.~box(); }
    } const on_return{box_};
    return std::forward<Result>(box_.value);
  }

 private:
  struct box {
    Result value;
  };
  union {
    box box_;
  };
};

template <>
class result_slot<void> {
 public:
  template <class Function>
  void fill(Function&& function) {
    std::invoke(std::forward<Function>(function));
  }
  void take() {}
};

/// Calls the function object of this type that `erased` points to.
template <class Function>
void call_erased(void* erased) {
  (*static_cast<Function*>(erased))();
}

/// Has `run(erased function, argument)` call `function`, and returns its result.
template <class Function>
std::invoke_result_t<Function> call_through(const auto& run, Function&& function) {
  result_slot<std::invoke_result_t<Function>> result;
  auto call = [&] { result.fill(std::forward<Function>(function)); };
  run(call_erased<decltype(call)>, &call);
  return result.take();
}

/// Calls `function` on this thread, seated in `pool`, and returns its result.
template <class Function>
std::invoke_result_t<Function> enter(scheduler& pool, Function&& function) {
  return call_through([&](auto erased, void* argument) { run_seated(pool, erased, argument); },
                      std::forward<Function>(function));
}

}  // namespace numafork::detail
