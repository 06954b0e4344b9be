#include "scheduler.hpp"

#include <pthread.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <string>

#include <numafork/core/module.hpp>

#include "deque.hpp"
#include "frame.hpp"
#include "process.hpp"

namespace numafork::detail {
namespace {

/// In one write, so that ranks do not interleave.
void print(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

/// The parent's other threads are gone, and what they were changing is left half done.
void begin_child() noexcept {
  process_generation = static_cast<std::uint16_t>((process_generation % UINT16_MAX) + 1);
  process_state& process = this_process();
  process.fences_finished.store(process.fences_started.load());
  process.stuck_pools.store(0);
  process.spare_deques = nullptr;
  process.spare_inboxes = nullptr;
}

/// Before any static constructor can start a pool.
[[gnu::constructor(101)]] void watch_for_forks() noexcept {
  pthread_atfork(nullptr, nullptr, begin_child);
}

/// Whether this thread is inside a call of exit.
bool is_exiting() noexcept {
  const auto look = [](_Unwind_Context* frame, void* found) {
    *static_cast<bool*>(found) |=
        _Unwind_GetRegionStart(frame) == reinterpret_cast<_Unwind_Ptr>(&std::exit);
    return _URC_NO_REASON;
  };
  bool found = false;
  _Unwind_Backtrace(look, &found);
  return found;
}

/// For a child that has narrowed its mask. The seats stay as they are, since values are made for
/// them.
void keep_within(plan& placement, const cpu_set& mask) {
  for (plan::worker& worker : placement.workers) {
    std::erase_if(worker.cpus, [&](int cpu) { return !std::ranges::binary_search(mask, cpu); });
    if (!worker.cpus.empty()) continue;
    worker.cpus = mask;
    placement.crowded = true;
  }
}

/// Returns false if the kernel refuses membarrier. Registering for it is cheap only while the
/// process has one thread, so this comes before the workers.
bool prepare_process() {
  // Workers run our code until the process ends, even from a static library inside a plug-in.
  static_cast<void>(&this_module<>::is_kept);
  start_observing();
  static const bool needs_public_forks = [] {
    // These two must see each fork as it is made.
    if (follows_forks || sanitizer::is_blind()) return true;
    this_process().has_membarrier.store(register_membarrier());
    return false;
  }();
  return needs_public_forks || this_process().has_membarrier.load();
}

}  // namespace

scheduler* scheduler::start(const pool_options& options) {
  const sanitizer::unseen hidden;
  return new scheduler{options};
}

scheduler::scheduler(const pool_options& options)
    : config_{options}, seats_{config_.placement, config_.spin, config_.has_threads, this} {
  if (!prepare_process()) {
    config_.placement.notes.push_back(
        {"the kernel refuses membarrier, so every fork takes a lock; allow it in the seccomp "
         "profile, on Linux 4.14 or later"});
  }
  try {
    note_refusals(threads_.start());
    if (config_.report) {
      report("plan", to_string(config_.placement));
    } else {
      warn_of_lost_cores();
    }
  } catch (...) {
    stop_workers();
    throw;
  }
}

void scheduler::dispose(scheduler* unused) noexcept {
  // Any pool's work may be waiting for a task that exits.
  if (unused->is_inherited() || (this_thread().current.outer != nullptr && is_exiting())) return;
  if (!works_for(unused->seats_, this_thread().current)) return delete unused;
  const auto end = [](void* waiting) -> void* {
    delete static_cast<scheduler*>(waiting);
    return nullptr;
  };
  if (pthread_t thread{}; pthread_create(&thread, nullptr, end, unused) == 0) {
    pthread_detach(thread);
  } else {
    unused->shut_down();
  }
}

scheduler::~scheduler() {
  {
    // Its last tasks may call into the pool that we are in.
    const absence away;
    stop_workers();
  }
  report_stats();
}

/// In place, since values such as a per_worker know their pool by its address. The parent's parts
/// are not destroyed: that would wait for its threads.
void scheduler::restart() {
  const std::lock_guard guard{restart_lock_};
  if (!is_inherited()) return;
  if (config_.placement.binds) keep_within(config_.placement, this_allowance(this_machine()).mask);
  std::construct_at(&stopper_);
  std::construct_at(&errand_lock_);
  std::construct_at(&seats_, config_.placement, config_.spin, config_.has_threads, this);
  std::construct_at(&threads_, seats_, config_);
  try {
    static_cast<void>(threads_.start());
  } catch (...) {
    stop_workers();
    std::destroy_at(&threads_);
    std::destroy_at(&seats_);
    throw;
  }
  if (is_shut_down_) seats_.shut_down();
  generation_ = process_generation;
}

void scheduler::shut_down() noexcept {
  seats_.shut_down();
  is_shut_down_ = true;
}

bool scheduler::is_terminated() noexcept {
  if (is_inherited()) return is_shut_down_;
  return seats_.is_stopped() && threads_.wait_until_gone({});
}

void scheduler::hush() noexcept {
  if (!is_inherited()) seats_.hush();
}

void scheduler::stop_workers() noexcept {
  seats_.stop();
  threads_.join();
}

void scheduler::note_refusals(const std::vector<std::error_code>& refusals) {
  if (refusals.empty()) return;
  // An unbound worker keeps its creator's mask, which may be narrower than the allowance.
  const bool costs_cores = !std::ranges::includes(mask_of(0), config_.mask);
  config_.placement.notes.push_back(
      {"binding was refused for " + std::to_string(refusals.size()) +
           " worker(s): " + refusals.front().message() +
           "; allow sched_setaffinity in the seccomp profile, or set NUMAFORK_PIN=off",
       costs_cores});
}

void scheduler::warn_of_lost_cores() const {
  static std::atomic_flag warned;
  std::string line;
  for (const plan::note& note : config_.placement.notes) {
    if (note.costs_cores) line.append(line.empty() ? "numafork: " : "; also, ").append(note.text);
  }
  if (!line.empty() && config_.on_node.index == 0 && !warned.test_and_set()) print(line + '\n');
}

void scheduler::report(const std::string& what, const std::string& table) const {
  std::string title = "numafork: " + what + " of pool \"" + config_.name + '"';
  if (config_.on_node.count > 1) title += ", local rank " + std::to_string(config_.on_node.index);
  print(title + '\n' + table);
}

void scheduler::report_stats() noexcept {
  try {
    if (config_.report && !is_inherited()) report("statistics", to_string(stats()));
  } catch (const std::bad_alloc&) {
    std::fputs("numafork: no memory for the report\n", stderr);
  }
}

pool_stats scheduler::stats() {
  pool_stats all;
  for (int index = 0; index < seats_.size(); ++index) {
    const seat& place = seats_[index];
    all.workers.push_back(place.counts.read());
    all.queued += place.tasks->public_tasks();
    all.running += static_cast<std::size_t>(!place.counts.is_idle());
  }
  all.queued += seats_.count_jobs();
  all.blocked = seats_.absentees();
  all.spare_threads = threads_.spares();
  return all;
}

// Errors that nobody catches.

void print_error(const char* origin, const std::exception_ptr& error) noexcept {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    std::fprintf(stderr, "numafork: unhandled exception in %s: %s\n", origin, known.what());
  } catch (...) {
    std::fprintf(stderr, "numafork: unhandled exception of unknown type in %s\n", origin);
  }
}

void scheduler::report_error(const std::exception_ptr& error) const noexcept {
  try {
    if (config_.on_error) return config_.on_error(error);
  } catch (...) {
    if (std::current_exception() != error) print_error("on_error", std::current_exception());
  }
  std::array<char, 80> origin{};
  std::snprintf(origin.data(), origin.size(), "pool \"%.64s\"", config_.name.c_str());
  print_error(origin.data(), error);
}

void report_unread(const job& work, const std::exception_ptr& error) noexcept {
  seating* const pool = work.home != nullptr ? work.home->pin_pool(work.generation) : nullptr;
  if (pool == nullptr) return print_error("a future that outlived its pool", error);
  pool->owner().report_error(error);
  pool->unpin();
}

std::stop_token pool_stop_token() noexcept {
  return this_thread().current.pool->owner().stopper().get_token();
}

scheduler& current_scheduler() { return current_seating().owner(); }

bool appoint_spare(seat& place, bool beyond_cap) noexcept {
  return place.pool->owner().threads().appoint(place, beyond_cap);
}

void run_seated(scheduler& pool, void (*function)(void*), void* argument) {
  run_seated(pool.seats(), function, argument);
}

}  // namespace numafork::detail
