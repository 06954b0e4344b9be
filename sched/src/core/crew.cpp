#include "crew.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>

#include "scheduler.hpp"
#include "search.hpp"

namespace numafork::detail {
namespace {

void name_this_thread(const std::string& pool, int index) noexcept {
  std::array<char, 16> name{};
  const int room = static_cast<int>(name.size()) - 1 - std::snprintf(nullptr, 0, "-%d", index);
  if (std::snprintf(name.data(), name.size(), "%.*s-%d", room, pool.c_str(), index) > 0) {
    pthread_setname_np(pthread_self(), name.data());
  }
}

std::exception_ptr call_hook(const std::function<void(int)>& hook, const seat& post) noexcept try {
  if (hook) hook(post.index);
  return nullptr;
} catch (...) {
  return std::current_exception();
}

}  // namespace

// For the pool.

std::vector<std::error_code> crew::start() {
  std::unique_lock guard{lock_};
  const int count = seats_.has_threads() ? seats_.size() : 0;
  refusals_.reserve(static_cast<std::size_t>(count));
  for (int index = 0; index < count; ++index, ++starting_) {
    if (const int error = create_thread(seats_[index])) {
      throw std::system_error{
          error, std::generic_category(),
          "numafork: cannot create thread " + std::to_string(index + 1) + " of " +
              std::to_string(count) + " with a stack of " +
              std::to_string(config_.stack_size >> 10U) +
              " KiB (lower NUMAFORK_WORKERS or NUMAFORK_STACK, or raise ulimit -u or -v)"};
    }
  }
  changed_.wait(guard, [&] { return starting_ == 0; });
  if (start_error_) std::rethrow_exception(start_error_);
  return std::move(refusals_);
}

int crew::create_thread(seat& post) {
  if (idle_.capacity() == threads_) idle_.reserve((2 * threads_) + 1);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_t thread{};
  int error = pthread_attr_setstacksize(&attributes, config_.stack_size);
  if (error == 0) error = pthread_create(&thread, &attributes, run_thread, &post);
  pthread_attr_destroy(&attributes);
  if (error == 0) ++threads_, ++on_duty_;
  return error;
}

bool crew::appoint(seat& place, bool beyond_cap) noexcept try {
  const std::lock_guard guard{lock_};
  if (!beyond_cap && on_duty_ >= config_.placement.workers.size() + config_.max_spares) {
    return false;
  }
  if (idle_.empty()) return create_thread(place) == 0;
  // The latest, so that the others can retire; and one that is bound here, if there is one.
  auto chosen = std::ranges::find(idle_.rbegin(), idle_.rend(), &place, &spare::last_post);
  if (chosen == idle_.rend()) chosen = idle_.rbegin();
  (*chosen)->post = &place;
  (*chosen)->called.notify_one();
  idle_.erase(std::next(chosen).base());
  ++on_duty_;
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

std::size_t crew::spares() noexcept {
  const std::lock_guard guard{lock_};
  return threads_ - std::min(threads_, config_.placement.workers.size());
}

bool crew::wait_until_gone(nanoseconds deadline) noexcept {
  std::unique_lock guard{lock_};
  return changed_.wait_until(guard, std::chrono::steady_clock::time_point{deadline},
                             [&] { return threads_ == 0; });
}

void crew::join() noexcept {
  wait_until_gone(forever);
  if (last_gone_) pthread_join(*last_gone_, nullptr);
}

// For a thread.

void* crew::run_thread(void* first_post) noexcept {
  seat* post = static_cast<seat*>(first_post);
  crew& all = post->pool->owner().threads();
  const bool has_started = all.report_for_duty(*post);
  for (;;) {
    work(*post);
    seat* const next = all.next_post(*post);
    if (next == nullptr) break;
    if (std::exchange(post, next) != next) static_cast<void>(all.settle(*post));
  }
  if (const auto error = has_started ? call_hook(all.config_.on_worker_stop, *post) : nullptr) {
    post->pool->owner().report_error(error);
  }
  all.retire();
  return nullptr;
}

std::error_code crew::settle(const seat& post) const noexcept {
  name_this_thread(config_.name, post.index);
  const plan& placement = config_.placement;
  if (!placement.binds) return {};
  return bind_this_thread(placement.workers[static_cast<std::size_t>(post.index)].cpus);
}

/// Returns false if the start hook threw.
bool crew::report_for_duty(const seat& post) noexcept {
  const std::error_code refusal = settle(post);
  const std::exception_ptr error = call_hook(config_.on_worker_start, post);
  if (const std::lock_guard guard{lock_}; starting_ != 0) {
    if (refusal) refusals_.push_back(refusal);
    if (!start_error_) start_error_ = error;
    if (--starting_ == 0) changed_.notify_all();
    return !error;
  }
  if (error) seats_.owner().report_error(error);
  return !error;
}

seat* crew::next_post(seat& last) noexcept {
  spare self{&last};
  std::unique_lock guard{lock_};
  --on_duty_;
  idle_.push_back(&self);
  self.called.wait_for(guard, config_.keep_alive,
                       [&] { return self.post != nullptr || seats_.is_stopped(); });
  if (self.post == nullptr) std::erase(idle_, &self);
  if (seats_.is_stopped() && !idle_.empty()) idle_.back()->called.notify_one();
  return self.post;
}

void crew::retire() noexcept {
  // A common pool is never destroyed, so nobody would join its last thread.
  const bool is_common =
      &seats_.owner() == started_common_scheduler() || seats_.successor() != nullptr;
  if (is_common) pthread_detach(pthread_self());
  std::unique_lock guard{lock_};
  const auto earlier =
      std::exchange(last_gone_, is_common ? std::nullopt : std::optional{pthread_self()});
  if (--threads_ == 0) changed_.notify_all();
  guard.unlock();
  if (earlier) pthread_join(*earlier, nullptr);
}

}  // namespace numafork::detail
