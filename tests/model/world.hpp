// The processor and kernel, as Relacy simulates them. Relacy defines operator new in its header, so
// the scheduler's sources are compiled here, into the one file that includes this.
#pragma once

#include <numafork/core/primitives.hpp>

#include "async/blocking.cpp"
#include "async/future_state.cpp"
#include "core/board.cpp"
#include "core/deque.cpp"
#include "core/ending.cpp"
#include "core/events.cpp"
#include "core/fork_path.cpp"
#include "core/frame.cpp"
#include "core/inbox.cpp"
#include "core/job.cpp"
#include "core/lending.cpp"
#include "core/linger.cpp"
#include "core/process.cpp"
#include "core/search.cpp"
#include "core/seat.cpp"
#include "core/seating.cpp"
#include "core/serve.cpp"
#include "core/time_off.cpp"
#include "core/wait.cpp"
#include "fork/fork.cpp"
#include "fork/task_group.cpp"

namespace model {

enum class barrier : std::uint8_t { real, refused, ordinary_fence };
inline barrier membarrier_is = barrier::real;

/// All that a process holds, made anew for each execution.
struct world {
  numafork::detail::process_state process;
  std::array<numafork::detail::thread_state, 7> threads;
  numafork::detail::seating* common = nullptr;
  std::vector<const void*> bell_subjects;
  std::vector<std::unique_ptr<std::byte[]>> blocks;  // NOLINT(modernize-avoid-c-arrays)
  std::chrono::nanoseconds clock{1};

  /// A thread that is sent to one seat at most.
  struct spare {
    numafork::detail::bell called;
    numafork::detail::bell::ticket unrung = called.listen();
    numafork::detail::seat* post = nullptr;
  };
  std::array<spare, 3> spares;
  std::size_t spares_sent = 0;
  std::size_t cap = 0;
};

inline world* current = nullptr;
inline std::uint64_t membarriers = 0;

}  // namespace model

// NOLINTBEGIN(misc-definitions-in-headers)
namespace numafork::detail {

struct model_access {
  static void set_window(deque& tasks, std::size_t size) { tasks.window_ = window{size}; }

  static void free_spares(process_state& process) {
    while (deque* const spare = process.spare_deques) {
      for (scope* next : {spare->spare_frames_, spare->spare_lanes_}) {
        while (next != nullptr) delete std::exchange(next, next->next);
      }
      process.spare_deques = spare->next_spare_;
      delete spare;
    }
    while (inbox* const spare = process.spare_inboxes) {
      process.spare_inboxes = spare->next_spare_;
      delete spare;
    }
  }
};

thread_state& this_thread() noexcept { return model::current->threads.at(rl::thread_index()); }
process_state& this_process() noexcept { return model::current->process; }
seating& common_seating() { return *model::current->common; }
scheduler& current_scheduler() { std::abort(); }
void start_observing() {}
bool keep_loaded(const void* /*address*/) noexcept { return true; }
void report_unread(const job& /*work*/, const std::exception_ptr& /*error*/) noexcept {}

bool appoint_spare(seat& place, bool beyond_cap) noexcept {
  model::world& all = *model::current;
  if (!beyond_cap && all.spares_sent >= all.cap) return false;
  model::world::spare& next = all.spares.at(all.spares_sent++);
  next.post = &place;
  next.called.ring();
  return true;
}

void run_seated(scheduler& /*pool*/, void (* /*function*/)(void*), void* /*argument*/) {
  std::abort();  // The scenarios enter a seating directly.
}

/// By order of first use, so that an execution does not depend on addresses.
unsigned bell_number(const void* subject) noexcept {
  auto& seen = model::current->bell_subjects;
  if (std::ranges::count(seen, subject) == 0) seen.push_back(subject);
  return static_cast<unsigned>(std::ranges::find(seen, subject) - seen.begin()) % bell_count;
}

/// Jumps at random, so that both patient and impatient paths are taken.
nanoseconds now() noexcept {
  model::maybe_stall();
  return model::current->clock += (patience * rl::rand(2)) + nanoseconds{1};
}

void relax(bool /*yield*/) noexcept { rl::yield(1, RL_INFO); }
int current_cpu() noexcept { return 0; }
fp_mode current_fp_mode() noexcept { return {}; }
void set_fp_mode(fp_mode /*mode*/) noexcept {}

bool futex_wait(atomic<std::uint32_t>& word, std::uint32_t expected,
                nanoseconds deadline) noexcept {
  if (deadline != forever) return relax(true), false;
  if (word.word.debug_value() == expected) word.word.wait(rl::ctx(), false, false, RL_INFO);
  return true;
}

void futex_wake_all(atomic<std::uint32_t>& word) noexcept {
  word.word.wake(rl::ctx(), 64, RL_INFO);
}

bool membarrier() noexcept {
  ++model::membarriers;
  if (model::membarrier_is == model::barrier::real) {
    rl::systemwide_fence(RL_INFO);
  } else {
    rl::atomic_thread_fence(rl::mo_seq_cst, RL_INFO);
  }
  return model::membarrier_is != model::barrier::refused;
}

void block_cache::refill(std::size_t block_size) {
  room_ = 1 << 20;
  release(model::current->blocks.emplace_back(new std::byte[block_size]).get());
}

void block_cache::overflow() noexcept { room_ = 1 << 20; }

}  // namespace numafork::detail
// NOLINTEND(misc-definitions-in-headers)

// Relacy replaces only the unsized forms.
// NOLINTBEGIN(misc-definitions-in-headers,misc-new-delete-overloads)
void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
void operator delete[](void* memory, std::size_t /*size*/) noexcept { operator delete[](memory); }
// NOLINTEND(misc-definitions-in-headers,misc-new-delete-overloads)
