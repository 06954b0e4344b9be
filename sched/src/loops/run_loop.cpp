// Sends a pool's outermost loop to its board, and splits any other with join.
#include <numafork/loops/chunks.hpp>

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include <numafork/fork/join.hpp>

#include "../core/deque.hpp"
#include "../core/frame.hpp"
#include "../core/pace.hpp"

namespace numafork::detail {
namespace {

class nested_loop {
 public:
  nested_loop(const loop_job& job, int workers)
      : job_{job},
        usual_{job.site->rate(job.count)},
        // However cheap it was, it is split enough for a thief to notice if it no longer is.
        largest_{((job.count - 1) / static_cast<std::uint64_t>(std::min(workers, 8))) + 1} {}

  void run() {
    if (takes_under(nanoseconds{2000}, job_.count, usual_) && !should_sample()) {
      split({0, job_.count}, nullptr);
    } else {
      run_timed({0, job_.count}, true);
    }
  }

 private:
  struct stopwatch {
    pace speed;
    std::uint64_t iterations = 0;
    nanoseconds time{};
  };

  void run_timed(chunk part, bool trust_history) {
    stopwatch watch{{usual_, trust_history}};
    split(part, &watch);
    if (watch.iterations != 0) job_.site->record(job_.count, rate_of(watch.time, watch.iterations));
  }

  void split(chunk part, stopwatch* watch) {
    if (failed_.load(std::memory_order_relaxed)) return;  // join carries the exception.
    if (part.size() <= largest_ && (watch == nullptr || part.size() <= watch->speed.longest())) {
      return run_leaf(part, watch);
    }
    std::uint64_t half = part.size() / 2;
    if (half > 512) half -= half % 64;
    join([&] { split({part.first, part.first + half}, watch); },
         [&, forker = this_thread().current.scope.id] {
           const chunk rest{part.first + half, part.last};
           if (this_thread().current.scope.id == forker) return split(rest, watch);
           run_timed(rest, watch != nullptr);
         });
  }

  void run_leaf(chunk part, stopwatch* watch) try {
    const nanoseconds start = watch != nullptr ? now() : nanoseconds{};
    job_.run(job_.body, part.first, part.last);
    if (watch == nullptr) return;
    const nanoseconds time = now() - start;
    watch->speed.record(part.size(), time);
    watch->iterations += part.size();
    watch->time += time;
  } catch (...) {
    failed_ = true;
    throw;
  }

  const loop_job& job_;
  std::uint64_t usual_;
  std::uint64_t largest_;
  std::atomic<bool> failed_{false};
};

void share_out(const loop_job& job) {
  const thread_state& self = this_thread();
  seating& pool = *self.current.pool;
  if (job.count == 1 || pool.size() == 1) return job.run(job.body, 0, job.count);
  const bool is_outermost =
      self.current.is_root && newest(self) == nullptr && self.current.tasks->public_tasks() == 0;
  if (is_outermost && pool.loops().try_run(job, *self.current.place)) return;
  nested_loop{job, pool.size()}.run();
}

void run_in_pool(const loop_job& job) {
  the_observer == nullptr ? share_out(job) : the_observer->run_loop(job, share_out);
}

}  // namespace

void run_loop(const loop_job& job) {
  if (this_thread().current.pool != nullptr) {
    const nested_call call;
    return run_in_pool(job);
  }
  if (keeps_loops_to_itself()) return job.run(job.body, 0, job.count);
  const root_call call{current_seating()};
  run_in_pool(job);
}

void throw_bad_range(const char* why) {
  throw std::invalid_argument{std::string{"numafork: "} + why};
}

}  // namespace numafork::detail
