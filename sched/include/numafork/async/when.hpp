// Futures of several futures. They never throw rejected_error, and what follows them runs in the
// first one's pool. Cancelling one does not cancel its inputs.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <numafork/async/future.hpp>

namespace numafork {
namespace detail {

/// Calls its function, on the thread that brings the news, when enough inputs are ready.
template <class Function>
class junction final : public call_state<Function> {
 public:
  junction(Function function, std::size_t inputs, std::size_t needed)
      : call_state<Function>{std::in_place, std::move(function)}, ears_(inputs), missing_{needed} {}

  void listen_to(const std::vector<future_state*>& inputs) noexcept {
    if (inputs.empty()) return fire_all(claim() ? this->run() : nullptr);
    const auto first =
        std::ranges::find_if(inputs, [](const job* each) { return has_pool(*each); });
    if (first != inputs.end()) {
      this->home = (*first)->home;
      this->generation = (*first)->generation;
    }
    this->expect_cancellation();
    const bool needs_all = missing_ == inputs.size();
    for (std::size_t index = 0; index < inputs.size() && !is_claimed_; ++index) {
      future_state& input = *inputs[index];
      this->retain();
      ears_[index].owner = this;
      // Whoever waits for this tells only its own pool.
      if (input.home != this->home || input.generation != this->generation)
        ears_[index].watch.start(input);
      input.retain();  // The function may drop it as soon as the ear is in place.
      // Or a slow input would keep every earlier junction alive.
      if (!needs_all) input.drop_spent_listeners();
      input.listen(ears_[index]);
      input.release();
    }
  }

 private:
  struct ear final : listener {
    listener* fire() noexcept override { return watch.stop(), owner->hear(*this); }
    [[nodiscard]] bool is_spent() const noexcept override { return owner->is_claimed_; }
    junction* owner = nullptr;
    pool_watch watch;
  };

  listener* hear(const ear& from) noexcept {
    listener* ended = nullptr;
    if (--missing_ == 0 && claim()) {
      if constexpr (requires { this->function().index; }) {
        this->function().index = static_cast<std::size_t>(&from - ears_.data());
      }
      ended = this->run();
    }
    this->release();
    return ended;
  }

  bool claim() noexcept override { return !is_claimed_.exchange(true); }

  std::vector<ear> ears_;
  std::atomic<std::size_t> missing_;
  std::atomic<bool> is_claimed_{false};
};

/// `function` owns the inputs' futures.
template <class Function>
[[nodiscard]] future_of<Function> when(const std::vector<future_state*>& inputs, std::size_t needed,
                                       Function function) {
  auto* const state = new junction<Function>{std::move(function), inputs.size(), needed};
  state->listen_to(inputs);
  return future_access::adopt(state);
}

template <class T>
[[nodiscard]] std::vector<future_state*> states_of(const std::vector<future<T>>& futures) {
  std::vector<future_state*> states;
  states.reserve(futures.size());
  for (const future<T>& each : futures) states.push_back(&future_access::state_of(each));
  return states;
}

/// All the results, or the first exception. A vector holds references as std::reference_wrapper.
template <class T>
auto get_all(std::vector<future<T>>& futures) {
  if constexpr (std::is_void_v<T>) {
    for (future<T>& each : futures) each.get();
  } else {
    using plain = std::remove_reference_t<T>;
    std::vector<std::conditional_t<std::is_lvalue_reference_v<T>, std::reference_wrapper<plain>,
                                   std::remove_const_t<plain>>>
        results;
    results.reserve(futures.size());
    for (future<T>& each : futures) results.emplace_back(each.get());
    return results;
  }
}

template <class Function, class T = std::invoke_result_t<Function>>
or_monostate<T> value_or_monostate(const Function& function) {
  if constexpr (std::is_void_v<T>) {
    return function(), std::monostate{};
  } else {
    return function();
  }
}

}  // namespace detail

/// Ready when all are. It holds a std::vector of their results (nothing, for void), or else the
/// exception of the earliest in the vector that failed. Other exceptions go to on_error.
template <class T>
[[nodiscard]] auto when_all(std::vector<future<T>> futures) {
  const auto inputs = detail::states_of(futures);
  return detail::when(inputs, inputs.size(),
                      [all = std::move(futures)]() mutable { return detail::get_all(all); });
}

/// The same with a std::tuple, which has std::monostate for void.
template <class... T>
[[nodiscard]] future<std::tuple<detail::or_monostate<T>...>> when_all(future<T>... futures) {
  const std::vector<detail::future_state*> inputs{&detail::future_access::state_of(futures)...};
  return detail::when(inputs, inputs.size(), [... each = std::move(futures)]() mutable {
    return std::tuple<detail::or_monostate<T>...>{
        detail::value_or_monostate(std::bind_front(&future<T>::get, &each))...};
  });
}

template <class T>
struct when_any_result {
  std::size_t index;               ///< Of the first to be ready, with a result or an exception.
  std::vector<future<T>> futures;  ///< All that were given.
};

/// Ready when one is. Throws std::invalid_argument if there is none.
template <class T>
[[nodiscard]] future<when_any_result<T>> when_any(std::vector<future<T>> futures) {
  if (futures.empty()) throw std::invalid_argument{"numafork: when_any needs at least one future"};
  struct hand_back : when_any_result<T> {
    when_any_result<T> operator()() { return std::move(*this); }
  };
  const auto inputs = detail::states_of(futures);
  return detail::when(inputs, 1, hand_back{{0, std::move(futures)}});
}

template <class T, std::same_as<future<T>>... More>
[[nodiscard]] future<when_any_result<T>> when_any(future<T> first, More... more) {
  std::vector<future<T>> futures;
  futures.push_back(std::move(first));
  (futures.push_back(std::move(more)), ...);
  return when_any(std::move(futures));
}

}  // namespace numafork
