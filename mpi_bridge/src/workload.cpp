#include "workload.hpp"

#include <algorithm>
#include <memory>

namespace numafork::mpi::detail {

void workload::fail(std::exception_ptr cause) noexcept {
  const std::lock_guard guard{lock_};
  if (!error_) error_ = std::move(cause);
  is_stopped_ = has_news_ = true;
  changed_.notify_one();
}

std::exception_ptr workload::error() noexcept {
  const std::lock_guard guard{lock_};
  return error_;
}

bool workload::is_busy() noexcept {
  const std::lock_guard guard{lock_};
  return runners_ != 0;
}

void workload::announce() noexcept {
  const std::lock_guard guard{lock_};
  has_news_ = true;
  changed_.notify_one();
}

bool workload::pause(seconds longest) noexcept {
  std::unique_lock guard{lock_};
  if (runners_ != 0) changed_.wait_for(guard, longest, [&] { return has_news_; });
  return std::exchange(has_news_, false);
}

void workload::launch(std::function<void()> runner) {
  // It counts the runner out even if the pool refuses or cancels it.
  struct count_out {
    bool has_run = false;
    void operator()(workload* self) const noexcept {
      if (!has_run) self->fail(std::make_exception_ptr(rejected_error{}));
      const std::lock_guard guard{self->lock_};
      --self->runners_;
      self->has_news_ = true;
      self->changed_.notify_one();
    }
  };
  {
    const std::lock_guard guard{lock_};
    ++runners_;
  }
  pool_.execute(
      [self = std::unique_ptr<workload, count_out>{this}, run = std::move(runner)]() mutable {
        self.get_deleter().has_run = true;
        self->attempt(std::exchange(run, nullptr));
      });
}

}  // namespace numafork::mpi::detail
