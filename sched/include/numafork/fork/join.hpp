#pragma once

#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include <numafork/core/enter.hpp>
#include <numafork/core/fork_path.hpp>
#include <numafork/fork/call_task.hpp>

namespace numafork {
namespace detail {

/// A callable's element in join's result.
template <class Function>
using joined_t = or_monostate<std::invoke_result_t<Function>>;

/// One of join's callables, by value or by reference, made to return something.
template <class Function>
struct branch {
  std::conditional_t<cheap_temporary<Function>, Function, Function&> function;

  [[gnu::always_inline]] joined_t<Function> operator()() {
    if constexpr (std::is_void_v<std::invoke_result_t<Function>>) {
      std::invoke(static_cast<Function&&>(function));
      return {};
    } else {
      return std::invoke(static_cast<Function&&>(function));
    }
  }
};

template <class Function>
[[gnu::cold, gnu::noinline]] void abandon(call_task<Function>& sibling) noexcept {
  const cleanup destructor;
  if (!pop(this_thread(), sibling) && !withdraw_or_wait(sibling)) sibling.discard_outcome();
}

/// If its scope ends by an exception, drops a task or, if that has started, waits for it.
template <class Function>
struct sibling_guard {
  call_task<Function>* sibling;
  [[gnu::always_inline]] ~sibling_guard() {
    if (sibling != nullptr) abandon(*sibling);
  }
};

template <class First, class Second>
using pair_of = std::pair<std::invoke_result_t<First&>, std::invoke_result_t<Second&>>;

template <class First, class Second>
[[gnu::cold, gnu::noinline]] pair_of<First, Second> join_from_outside(First first, Second second);

template <class First, class Second>
[[gnu::always_inline]] inline pair_of<First, Second> join_two(First& first, Second& second) {
  using first_result = std::invoke_result_t<First&>;
  thread_state& self = this_thread();
  call_task<Second> forked{std::in_place, second};
  if (task* const below = newest(self); !push(self, forked, below)) [[unlikely]] {
    if (!publish(below)) return join_from_outside(first, second);
  }
  sibling_guard<Second> guard{&forked};
  first_result result = first();
  guard.sibling = nullptr;
  if (!pop(self, forked)) [[unlikely]] {
    if (!reclaim_or_wait(forked)) return {std::forward<first_result>(result), forked.outcome()};
  }
  return {std::forward<first_result>(result), second()};
}

template <class First, class Second>
pair_of<First, Second> join_from_outside(First first, Second second) {
  return enter(current_scheduler(), [&] { return join_two(first, second); });
}

/// A recursive function that calls this copy is small enough to be inlined into it. The recursion
/// then runs through this function, and the leaves cost no call.
template <class First, class Second>
[[gnu::noinline]] pair_of<First, Second> join_two_out_of_line(First first, Second second) {
  return join_two(first, second);
}

/// Whether that call passes everything in registers. GCC would spill a two-word closure and reload
/// it as a vector, a stall that costs more than the call saves.
template <class First, class Second>
concept cheap_to_pass = sizeof(First) <= sizeof(void*) && sizeof(Second) <= sizeof(void*) &&
                        sizeof(pair_of<First, Second>) <= 2 * sizeof(void*);

template <class First, class Second>
[[gnu::always_inline]] inline pair_of<First, Second> join_all(First first, Second second) {
  if constexpr (cheap_to_pass<First, Second>) {
    return join_two_out_of_line(first, second);
  } else {
    return join_two(first, second);
  }
}

/// Two branches as one. Nesting them to the left leaves the last argument oldest, for thieves.
template <class First, class Second>
struct both {
  First first;
  Second second;
  [[gnu::always_inline]] pair_of<First, Second> operator()() { return join_all(first, second); }
};

template <class First, class Second, class Third, class... Rest>
[[gnu::always_inline]] inline auto join_all(First first, Second second, Third third, Rest... rest) {
  return join_all(both<First, Second>{first, second}, third, rest...);
}

/// Moves `Count` results out of left-nested pairs, and into a tuple ahead of `later`.
template <class Tuple, std::size_t Count, class Nested, class... Later>
[[gnu::always_inline]] inline Tuple flatten(Nested&& nested, Later&&... later) {
  if constexpr (Count == 1) {
    return Tuple{std::forward<Nested>(nested), std::forward<Later>(later)...};
  } else {
    return flatten<Tuple, Count - 1>(std::forward<typename Nested::first_type>(nested.first),
                                     std::forward<typename Nested::second_type>(nested.second),
                                     std::forward<Later>(later)...);
  }
}

}  // namespace detail

/// Calls two or more functions, in parallel if a worker is free, and returns when all have ended.
///
/// Returns a std::tuple of their results, with std::monostate for void; or void, if all are void.
/// The first runs on the calling thread. Any thread may call; outside a pool, the work runs on the
/// common pool.
///
/// If a function throws, later ones that have not started are skipped. When the started ones have
/// ended, the exception of the earliest argument that threw propagates, and any others are dropped.
template <callable... Functions>
  requires(sizeof...(Functions) >= 2)
[[gnu::always_inline]] inline auto join(Functions&&... functions) {
  [[maybe_unused]] auto results = detail::join_all(detail::branch<Functions>{functions}...);
  if constexpr (!(std::is_void_v<std::invoke_result_t<Functions>> && ...)) {
    using tuple = std::tuple<detail::joined_t<Functions>...>;
    return detail::flatten<tuple, sizeof...(Functions)>(std::move(results));
  }
}

}  // namespace numafork
