#include "scheduler.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>

#include "frame.hpp"
#include "process.hpp"

namespace numafork::detail {
namespace {

std::string thread_name(const std::string& pool, int index) {
  constexpr std::size_t longest = 15;
  const std::string suffix = '-' + std::to_string(index);
  return pool.substr(0, longest - suffix.size()) + suffix;
}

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
    : config_{options}, seats_{config_.placement, config_.spin} {
  if (!prepare_membarrier()) {
    config_.placement.notes.push_back(
        {"the kernel refuses membarrier, so every fork takes a lock; allow it in the seccomp "
         "profile, on Linux 4.14 or later"});
  }
  try {
    start_workers();
    note_refusals();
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

void* scheduler::run_worker(void* argument) noexcept {
  auto& self = *static_cast<worker*>(argument);
  scheduler& pool = *self.pool;
  const plan& placement = pool.config_.placement;
  if (placement.binds) {
    self.refusal = bind_this_thread(placement.workers[static_cast<std::size_t>(self.index)].cpus);
  }
  pthread_setname_np(pthread_self(), self.name.c_str());
  if (++pool.ready_ == placement.workers.size()) pool.all_ready_.ring();
  work(pool.seats_[self.index]);
  return nullptr;
}

void scheduler::start_workers() {
  const bell::ticket heard = all_ready_.listen();
  workers_.reserve(config_.placement.workers.size());
  for (int index = 0; index < seats_.size(); ++index) {
    worker& next = workers_.emplace_back(worker{this, index, thread_name(config_.name, index)});
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    int error = pthread_attr_setstacksize(&attributes, config_.stack_size);
    if (error == 0) error = pthread_create(&next.thread, &attributes, run_worker, &next);
    pthread_attr_destroy(&attributes);
    if (error != 0) {
      workers_.pop_back();
      throw std::system_error{
          error, std::generic_category(),
          "numafork: cannot create thread " + std::to_string(index + 1) + " of " +
              std::to_string(seats_.size()) + " with a stack of " +
              std::to_string(config_.stack_size >> 10U) +
              " KiB (lower NUMAFORK_WORKERS or NUMAFORK_STACK, or raise ulimit -u or -v)"};
    }
  }
  all_ready_.sleep(heard);
}

void scheduler::stop_workers() noexcept {
  seats_.stop();
  for (const worker& each : workers_) pthread_join(each.thread, nullptr);
}

void scheduler::note_refusals() {
  const auto refused = [](const worker& each) { return static_cast<bool>(each.refusal); };
  const auto first = std::ranges::find_if(workers_, refused);
  if (first == workers_.end()) return;
  // An unbound worker keeps its creator's mask, which may be narrower than the allowance.
  const bool costs_cores = !std::ranges::includes(mask_of(0), config_.mask);
  config_.placement.notes.push_back(
      {"binding was refused for " + std::to_string(std::ranges::count_if(workers_, refused)) +
           " worker(s): " + first->refusal.message() +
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
    all.workers.push_back(seats_[index].counts.read());
  }
  return all;
}

scheduler& common_scheduler() {
  // Never destroyed: static destructors and other threads may use it until the process ends.
  static scheduler* const common = [] {
    auto* const started = new scheduler{{}};
    std::atexit([] { common_scheduler().report_stats(); });
    return started;
  }();
  return *common;
}

seating& common_seating() { return common_scheduler().seats(); }

void run_seated(scheduler& pool, void (*function)(void*), void* argument) {
  run_seated(pool.seats(), function, argument);
}

}  // namespace numafork::detail
