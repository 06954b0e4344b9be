// What pool::invoke_all and pool::invoke_any are made of.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <stdexcept>
#include <stop_token>
#include <thread>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <numafork/async/when.hpp>

namespace numafork::detail {

/// Jobs that may refer to the caller's variables, so none outlives this.
template <class T>
class batch {
 public:
  explicit batch(seating& pool) noexcept : pool_{pool} {}
  batch(const batch&) = delete;
  batch& operator=(const batch&) = delete;

  ~batch() {  // NOLINT(bugprone-exception-escape): only an empty future would.
    cancel();
    // There is no safe way on without the wait. Each try gives the seat back to the jobs.
    for (;;) {
      try {
        wait();
        return;
      } catch (const std::exception&) {  // No thread, or no memory to say so.
        std::this_thread::yield();
      }
    }
  }

  void add(auto function) {
    futures.emplace_back();  // First, so that a job is never started and then forgotten.
    futures.back() = submit(pool_, std::move(function));
  }

  void cancel() const {
    for (const future<T>& each : futures) {
      if (each.valid()) each.cancel();
    }
  }

  void wait() const {
    for (const future<T>& each : futures) {
      if (each.valid()) each.wait();
    }
  }

  std::vector<future<T>> futures;

 private:
  seating& pool_;
};

template <class Functions>
auto invoke_all(seating& pool, Functions& functions) {
  batch<job_result_t<decltype(*std::begin(functions))>> jobs{pool};
  for (auto&& each : functions) {
    if constexpr (std::is_lvalue_reference_v<decltype(each)>) {
      jobs.add(std::ref(each));
    } else {
      jobs.add(std::forward<decltype(each)>(each));
    }
  }
  jobs.wait();
  return get_all(jobs.futures);
}

/// Functions of which the first to succeed gives the result.
template <class T>
class race {
 public:
  explicit race(seating& pool) : jobs_{pool} {}

  /// An lvalue is not copied.
  template <class Function>
  void add(Function&& function) {
    if (winner_ != nobody) return;
    jobs_.add([this, number = jobs_.futures.size(),
               own = std::tuple<Function>{std::forward<Function>(function)}](
                  const std::stop_token& token) mutable -> or_monostate<T> {
      const std::stop_callback link{token, [this] { stop_.request_stop(); }};
      if (stop_.stop_requested()) throw cancelled_error{};
      or_monostate<T> value = value_or_monostate([&]() -> T {
        return call_with_any_token(std::get<0>(std::move(own)), [&] { return stop_.get_token(); });
      });
      if (std::size_t open = nobody; winner_.compare_exchange_strong(open, number))
        stop_.request_stop();
      return std::forward<or_monostate<T>>(value);
    });
  }

  T result() {
    if (jobs_.futures.empty()) {
      throw std::invalid_argument{"numafork: invoke_any needs at least one function"};
    }
    // They start in order, so the one that we wait for is running if any has won.
    for (const auto& each : jobs_.futures) {
      if (winner_ == nobody) each.wait();
    }
    jobs_.cancel();
    jobs_.wait();
    for (const auto& each : jobs_.futures) future_access::state_of(each).mark_read();
    return static_cast<T>(jobs_.futures[winner_ == nobody ? 0 : winner_.load()].get());
  }

 private:
  static constexpr std::size_t nobody = SIZE_MAX;

  std::stop_source stop_;
  std::atomic<std::size_t> winner_{nobody};
  batch<or_monostate<T>> jobs_;  // Last, so that they end before the rest does.
};

}  // namespace numafork::detail
