#include "scheduler.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>

#include "deque.hpp"
#include "frame.hpp"
#include "process.hpp"

namespace numafork::detail {
namespace {

/// In one write, so that ranks do not interleave.
void print(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

/// Registering is cheap only while the process has one thread, so this comes before the workers.
bool prepare_membarrier() {
  static const bool tried = [] {
    this_process().has_membarrier.store(register_membarrier());
    return true;
  }();
  return tried && this_process().has_membarrier.load();
}

}  // namespace

scheduler::scheduler(const pool_options& options)
    : config_{options}, seats_{config_.placement, config_.spin, config_.has_threads, this} {
  if (!prepare_membarrier()) {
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

scheduler::~scheduler() {
  for (const context* running = &this_thread().current; running != nullptr;
       running = running->outer) {
    if (running->place != nullptr && running->place->pool == &seats_) {
      std::fputs("numafork: a pool was destroyed by one of its own tasks\n", stderr);
      std::terminate();
    }
  }
  {
    // Its last tasks may call into the pool that we are in.
    const absence away;
    stop_workers();
  }
  report_stats();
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
    if (config_.report) report("statistics", to_string(stats()));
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
  seating* const pool = work.home != nullptr ? work.home->pin_pool(work) : nullptr;
  if (pool == nullptr) return print_error("a future that outlived its pool", error);
  pool->owner().report_error(error);
  pool->unpin();
}

std::stop_token pool_stop_token() noexcept {
  return this_thread().current.pool->owner().stopper().get_token();
}

// The common pool.

namespace {

/// Never destroyed: static destructors and other threads may use the pool until the process ends.
struct common_setup {
  std::mutex lock;
  pool_options options;
  std::vector<scheduler*> replaced;  // Futures and references may still lead there.
};

constinit std::atomic<scheduler*> common_instance{nullptr};

common_setup& setup() {
  static auto* const only = new common_setup;
  return *only;
}

}  // namespace

void configure_common_scheduler(const pool_options& options) {
  const configuration checked{options};
  const std::lock_guard guard{setup().lock};
  if (common_instance.load() != nullptr) {
    throw std::logic_error{
        "numafork: the common pool has started; configure it before its first use"};
  }
  setup().options = options;
}

scheduler& common_scheduler() {
  if (scheduler* const started = common_instance.load()) return *started;
  const std::lock_guard guard{setup().lock};
  if (common_instance.load() == nullptr) {
    common_instance = new scheduler{setup().options};
    std::atexit([] { common_scheduler().report_stats(); });
  }
  return *common_instance.load();
}

bool is_common(const seating& seats) noexcept { return &seats.owner() == common_instance.load(); }

void replan_common_scheduler(void (*announce)(scheduler&)) {
  std::unique_lock guard{setup().lock};
  scheduler* const old = common_instance.load();
  if (old == nullptr) return;
  const pool_options options = setup().options;
  guard.unlock();
  if (std::ranges::equal(configuration{options}.placement.workers, old->config().placement.workers,
                         {}, &plan::worker::cpus, &plan::worker::cpus)) {
    return;
  }
  // Tasks of the two would have the same indices.
  const bool is_inside = works_for(old->seats(), this_thread().current);
  if (!is_inside) old->seats().wait_until_idle(forever);
  auto* const fresh = new scheduler{options};
  old->seats().set_successor(fresh->seats());
  common_instance = fresh;
  announce(*fresh);
  old->seats().shut_down();
  setup().replaced.push_back(old);
  if (!is_inside) old->threads().wait_until_gone(forever);
}

scheduler& current_scheduler() { return current_seating().owner(); }

bool appoint_spare(seat& place, bool beyond_cap) noexcept {
  return place.pool->owner().threads().appoint(place, beyond_cap);
}

seating& common_seating() { return common_scheduler().seats(); }

void run_seated(scheduler& pool, void (*function)(void*), void* argument) {
  run_seated(pool.seats(), function, argument);
}

}  // namespace numafork::detail
