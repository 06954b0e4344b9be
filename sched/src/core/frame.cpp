#include "frame.hpp"

#include <new>

#include <numafork/core/this_worker.hpp>

#include "deque.hpp"

namespace numafork::detail {
namespace {

/// A call into the pool that the thread is in already. It keeps its seat and scope, but its tasks
/// get the mode that it has now.
class nested_call {
 public:
  nested_call() noexcept : outer_mode_{adopt(own_mode_)} {}
  ~nested_call() {
    adopt(outer_mode_);
    set_fp_mode(own_mode_);
  }
  nested_call(const nested_call&) = delete;
  nested_call& operator=(const nested_call&) = delete;

 private:
  static fp_mode adopt(fp_mode mode) noexcept {
    context& current = this_thread().current;
    if (current.mode == mode) return mode;
    current.tasks->open();
    return std::exchange(current.mode, mode);
  }

  fp_mode own_mode_ = current_fp_mode();
  fp_mode outer_mode_;
};

}  // namespace

frame::frame(seat& place, fp_mode mode, group_state* group) noexcept
    : outer_{this_thread().current}, own_mode_{current_fp_mode()} {
  deque& tasks = *place.tasks;
  this_thread().current = {&place, &tasks, &place.blocks, tasks.begin_frame(),
                           group,  mode,   &outer_};
  place.counts.set_idle(false);
  if (mode != own_mode_) set_fp_mode(mode);
}

frame::~frame() {
  context& current = this_thread().current;
  current.tasks->end_frame(*current.scope.address);
  current = outer_;
  set_fp_mode(own_mode_);
}

void run_taken(seat& place, task& taken, int victim) noexcept {
  place.counts.count_steal(victim);
  if (group_task* const member = as_group_task(&taken)) {
    group_state& group = *member->group;
    {
      const frame running{place, taken.mode, &group};
      member->consume(*member);
      drain(group);
    }
    leave(group);
  } else {
    bell& joiner = bell_for(&taken);
    {
      const frame running{place, taken.mode, nullptr};
      taken.run(taken);
    }
    joiner.ring();
  }
}

void drain(group_state& group) noexcept {
  for (thread_state& self = this_thread();;) {
    group_task* next = pop(self, group);
    if (next == nullptr) next = self.current.tasks->reclaim(group);
    if (next == nullptr) return;
    next->consume(*next);
  }
}

void leave(group_state& group) noexcept {
  bell& joiner = bell_for(&group);
  if (group.pending.fetch_sub(1) == 1) joiner.ring();
}

absence::absence() noexcept : lent_{this_thread().current.place} {
  if (lent_ == nullptr) return;
  lent_->tasks->open();
  lent_->pool->lend(*lent_, seat::loan::in_other_pool);
}

absence::~absence() {
  if (lent_ != nullptr) lent_->pool->take_back(*lent_);
}

guest::guest(seating& pool, if_full policy) noexcept
    : taken_{policy == if_full::wait ? &pool.take(away_.has_lent()) : pool.try_take()} {}

guest::~guest() {
  if (taken_ != nullptr) taken_->pool->vacate(*taken_, false);
}

seat* guest::place() const noexcept {
  return taken_ != nullptr && taken_->tasks->next_frame() != nullptr ? taken_ : nullptr;
}

void run_seated(seating& pool, void (*function)(void*), void* argument) {
  if (const seat* const own = this_thread().current.place; own != nullptr && own->pool == &pool) {
    const nested_call call;
    function(argument);
    return;
  }
  const guest stay{pool, guest::if_full::wait};
  seat* const place = stay.place();
  if (place == nullptr) throw std::bad_alloc{};
  const frame root{*place, current_fp_mode(), nullptr};
  function(argument);
}

}  // namespace numafork::detail

int numafork::this_worker::index() noexcept {
  const detail::seat* const place = detail::this_thread().current.place;
  return place != nullptr ? place->index : -1;
}
