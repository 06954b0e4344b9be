#include "deque.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "frame.hpp"
#include "seating.hpp"

namespace numafork::detail {
namespace {

// The lock orders everything but the hints that thieves peek at.
constexpr auto under_lock = std::memory_order_relaxed;
constexpr auto as_hint = std::memory_order_relaxed;

bool is_overdue(std::int64_t asked_at) noexcept {
  return now() - nanoseconds{asked_at} >= patience;
}

/// Whether all the group's tasks are descendants of the frame that made it, or awaited by it.
bool is_awaited_at_home(const group_state& group) noexcept {
  return !group.has_strangers.load() || group.is_being_joined.load();
}

}  // namespace

/// Holds the lock, and puts off until after it whatever is slow: wake-ups, a fence, destructors.
class deque::transaction {
 public:
  explicit transaction(deque& locked) noexcept : deque_{locked} { locked.lock_.lock(); }
  transaction(const transaction&) = delete;
  transaction& operator=(const transaction&) = delete;

  ~transaction() {
    deque_.lock_.unlock();
    if (newly_listed != nullptr) newly_listed->pool->summon(*newly_listed);
    to_ring.ring();
    while (homeless != nullptr) {
      auto& dropped = static_cast<group_task&>(*std::exchange(homeless, homeless->below));
      group_state& group = *dropped.group;
      group.fail(std::make_exception_ptr(std::bad_alloc{}));
      dropped.consume(dropped);
      leave(group);
    }
    if (must_force) deque_.force(request, thief);
  }

  bell_set to_ring;
  seat* newly_listed = nullptr;
  task* homeless = nullptr;  // Group tasks for which no lane could be allocated.
  bool must_force = false;
  std::uint64_t request = 0;
  seat* thief = nullptr;

 private:
  deque& deque_;
};

// Publishing.

void deque::publish(task* below) noexcept {
  thread_state& self = this_thread();
  transaction change{*this};
  if (task* const top = newest(self); top == below) {
    // A forced task has been run and freed, and this one has its address.
    top->below = forced_top_ = nullptr;
  }
  publish_private(change);
  set_closed(may_close());
}

void deque::open() noexcept {
  transaction change{*this};
  publish_private(change);
  set_closed(false);
}

void deque::post(task& forked) noexcept {
  transaction change{*this};
  append(forked, {.mode = current_fp_mode()}, change);
}

void deque::publish_private(transaction& change) noexcept {
  thread_state& self = this_thread();
  publish_from(newest(self), self.current, change);
  self.top.store(nullptr, under_lock);
  forced_top_ = nullptr;
}

void deque::publish_from(task* top, const context& owner, transaction& change) noexcept {
  task* oldest = nullptr;
  for (; top != forced_top_; top = top->below) {
    top->position.in_deque.newer = std::exchange(oldest, top);
  }
  while (oldest != nullptr) {
    task& next = *std::exchange(oldest, oldest->position.in_deque.newer);
    append(next, owner, change);
  }
}

void deque::append(task& forked, const context& owner, transaction& change) noexcept {
  scope* const frame = owner.scope.address;
  scope* origin = frame;
  if (group_task* const member = as_group_task(&forked)) {
    group_state& group = *member->group;
    origin = find_lane(group);
    if (origin == nullptr) origin = add_lane(group, change);
    if (origin == nullptr || origin->tasks.empty()) group.pending.fetch_add(1);
    if (origin == nullptr) {
      forked.below = std::exchange(change.homeless, &forked);
      return;
    }
    change.to_ring.take_from(origin->watchers);
    origin->came_from = frame != nullptr ? frame->came_from : nullptr;
    const bool is_kin =
        frame != nullptr && (owner.group == &group || owner.scope.id == group.born_in.id);
    if (!is_kin && !group.has_strangers.load()) group.has_strangers.store(true);
  }
  if (frame != nullptr) change.to_ring.take_from(frame->watchers);

  if (follows_forks) forked.path = own_path();
  forked.mode = owner.mode;
  forked.taken = false;
  sanitizer::release(&forked);
  forked.position.origin = origin;
  if (origin != nullptr) origin->tasks.append(forked);
  tasks_.append(forked);
  count_.store(count_.load(under_lock) + 1, under_lock);
  if (!std::exchange(listed_, true)) {
    place_->list();
    change.newly_listed = place_;
  }
}

/// Counts a locked push or pop. A join that watches the frame would miss a private task.
bool deque::may_close() noexcept {
  this_thread().current.scope.address->has_used_deque = true;
  window_.count_locked_step();
  return count_.load(under_lock) >= window_.size() &&
         this_thread().current.scope.address->watchers.empty() &&
         this_process().has_membarrier.load(as_hint);
}

/// Only the holder calls this, with no private tasks. It answers any thief that has asked.
void deque::set_closed(bool closed) noexcept {
  thread_state& self = this_thread();
  closed_by_ = closed ? &self : nullptr;
  self.diverted.store(!closed, under_lock);
  asked_at_.store(0, under_lock);
  ++answers_;
}

// Taking back. A holder that gets nothing will wait or end its frame, so it leaves the deque open.

bool deque::reclaim(task& forked) noexcept {
  transaction change{*this};
  publish_private(change);
  const bool is_ours = !forked.taken && forked.mode == this_thread().current.mode;
  if (is_ours) remove(forked);
  set_closed(is_ours && may_close());
  return is_ours;
}

group_task* deque::reclaim(group_state& group) noexcept {
  transaction change{*this};
  publish_private(change);
  scope* const lane = find_lane(group);
  task* const last = lane != nullptr ? lane->tasks.newest() : nullptr;
  const bool is_ours = last != nullptr && take_for_drain(*last, group);
  set_closed(is_ours && may_close());
  if (closed_by_ != nullptr) {
    const std::size_t spare = count_.load(under_lock) - window_.size();
    this_thread().top.store(take_batch(group, spare / 2, true).first, under_lock);
  }
  return is_ours ? static_cast<group_task*>(last) : nullptr;
}

bool deque::take_for_drain(task& forked, group_state& group) noexcept {
  const context& current = this_thread().current;
  scope* const lane = forked.position.origin;
  if (lane == nullptr || lane->group != &group || forked.mode != current.mode) {
    return false;
  }
  const bool helps_a_join = current.group == &group && current.outer->place != nullptr;
  if (helps_a_join && !is_awaited_at_home(group)) return false;
  remove(forked);
  // Nobody waits for this: the caller is the joiner, or is itself counted.
  if (lane->tasks.empty()) group.pending.fetch_sub(1);
  return true;
}

/// Taken one at a time, each task of a long lane would cost a contended lock.
deque::batch deque::take_batch(group_state& group, std::size_t most, bool from_newest) noexcept {
  constexpr std::size_t largest = 128;
  batch taken{};
  task** link = &taken.first;
  for (; taken.size < std::min(most, largest); ++taken.size) {
    task* const next = from_newest ? tasks_.newest() : tasks_.oldest();
    if (!take_for_drain(*next, group)) break;
    *std::exchange(link, &next->below) = next;
  }
  *link = nullptr;
  return taken;
}

void deque::remove(task& forked) noexcept {
  sanitizer::acquire(&forked);
  if (scope* const origin = forked.position.origin) origin->tasks.remove(forked);
  tasks_.remove(forked);
  count_.store(count_.load(under_lock) - 1, under_lock);
}

// Stealing.

std::size_t deque::public_tasks() const noexcept { return count_.load(as_hint); }

task* deque::steal(scope& runner) noexcept {
  const std::unique_lock guard{lock_, std::try_to_lock};
  task* const oldest = guard ? tasks_.oldest() : nullptr;
  if (oldest != nullptr) hand_over(*oldest, runner);
  return oldest;
}

deque::batch deque::steal_more(group_state& group, std::size_t most) noexcept {
  if (count_.load(as_hint) < 2) return {};
  const std::lock_guard guard{lock_};
  return take_batch(group, std::min(most, count_.load(under_lock) / 2), false);
}

task* deque::take_alternate(scope& lane, std::size_t& seen) noexcept {
  const std::lock_guard guard{lock_};
  task* first = nullptr;
  task** link = &first;
  for (task* next = lane.tasks.oldest(); next != nullptr;) {
    task& each = *std::exchange(next, next->position.in_scope.newer);
    if (seen++ % 2 != 0) continue;
    remove(each);
    *std::exchange(link, &each.below) = &each;
  }
  *link = nullptr;
  if (first != nullptr && lane.tasks.empty()) lane.group->pending.fetch_sub(1);
  unlist_if_empty();
  return first;
}

void deque::hand_over(task& forked, scope& runner) noexcept {
  scope* const origin = forked.position.origin;
  remove(forked);
  if (origin != nullptr) {
    origin->adopt(runner.ref());
    // The thief is counted in the lane's stead if it has emptied the lane.
    if (origin->group != nullptr && !origin->tasks.empty()) origin->group->pending.fetch_add(1);
  }
  runner.came_from = origin != nullptr ? origin->came_from : nullptr;
  forked.runner = runner.ref();
  forked.taken = true;
  if (tasks_.empty() && closed_by_ != nullptr) ask();
  unlist_if_empty();
}

void deque::unlist_if_empty() noexcept {
  if (listed_ && tasks_.empty() && closed_by_ == nullptr) {
    listed_ = false;
    place_->unlist();
  }
}

// Getting at private tasks.

void deque::ask() noexcept {
  if (asked_at_.load(under_lock) != 0) return;
  asked_at_.store(now().count(), under_lock);
  closed_by_->diverted.store(true, under_lock);  // force's heavy_fence makes the holder see it.
}

void deque::ask_or_force(seat* thief, transaction& change) noexcept {
  ask();
  if (!is_overdue(asked_at_.load(under_lock))) return;
  asked_at_.store(now().count(), under_lock);  // Other thieves leave the fence to us.
  change.must_force = true;
  change.request = answers_;
  change.thief = thief;
}

bool deque::nudge(seat& thief) noexcept {
  // Taking the lock again and again would only hold up the answer.
  if (const auto asked_at = asked_at_.load(as_hint); asked_at != 0 && !is_overdue(asked_at)) {
    return true;
  }
  transaction change{*this};
  if (tasks_.empty() && closed_by_ != nullptr) ask_or_force(&thief, change);
  unlist_if_empty();
  return listed_;
}

void deque::expose() noexcept {
  for (std::optional<std::uint64_t> request;; relax(true)) {
    transaction change{*this};
    if (closed_by_ == nullptr || request.value_or(answers_) != answers_) return;
    request = answers_;
    ask_or_force(this_thread().current.place, change);
  }
}

void deque::force(std::uint64_t request, seat* thief) noexcept {
  if (!heavy_fence(thief != nullptr ? &thief->counts.membarriers : nullptr)) return;
  transaction change{*this};
  if (answers_ != request) return;
  // The holder now sees `diverted`, so it takes back nothing more without the lock.
  task* const top = closed_by_->top.load(std::memory_order_acquire);  // Pairs with push.
  if (top == busy_marker(*closed_by_)) return;
  publish_from(top, closed_by_->current, change);
  forced_top_ = top;
  closed_by_ = nullptr;
  asked_at_.store(0, under_lock);
  ++answers_;
  window_.count_forced();
}

// Helping.

void deque::offer(task& forked, walk& join) noexcept {
  if (join.self == nullptr || join.self->pool != place_->pool) {
    place_->pool->pin();
    join.found.other_pool = place_->pool;
  } else if (join.runner == nullptr) {
    join.found.unsure = true;
  } else {
    hand_over(forked, *join.runner);
    join.found.taken = &forked;
    join.found.victim = place_->index;
  }
}

scope_ref deque::visit(task& forked, walk* join) noexcept {
  const std::lock_guard guard{lock_};
  if (forked.taken) return forked.runner;
  if (join != nullptr) offer(forked, *join);
  return {};
}

void deque::visit(scope_ref use, walk& join) noexcept {
  transaction change{*this};
  if (has_ended(use)) return;
  scope& node = *use.address;
  if (node.group != nullptr && node.group != join.awaited && !is_awaited_at_home(*node.group))
    return;
  if (!node.tasks.empty()) {
    offer(*node.tasks.oldest(), join);
    return;
  }
  if (join.self != nullptr) {
    node.watchers.add(bell_number(join.awaited));
    if (closed_by_ != nullptr && closed_by_->current.scope.address == &node) {
      ask_or_force(join.self, change);
      join.found.unsure = true;
    }
  }
  node.forget_ended_children();
  for (const scope_ref child : node.children) join.add(child);
  if (node.is_hub && node.group != join.awaited) join.add_lanes(*node.group, &node);
}

// Scopes.

scope* deque::find_lane(const group_state& group) noexcept {
  if (recent_lane_ != nullptr && recent_lane_->group == &group) return recent_lane_;
  scope* lane = group.lanes.load(std::memory_order_acquire);  // Pairs with add_lane.
  while (lane != nullptr && lane->home != this) lane = lane->next;
  return recent_lane_ = lane;
}

scope* deque::add_lane(group_state& group, transaction& change) noexcept {
  scope* const lane = spare_lanes_ != nullptr ? std::exchange(spare_lanes_, spare_lanes_->next)
                                              : new (std::nothrow) scope{*this, last_lane_id_ += 2};
  if (lane == nullptr) return nullptr;
  lane->group = &group;
  scope* const parent = group.born_in.address;
  lane->is_hub = parent != nullptr && parent->home == this && !has_ended(group.born_in);
  if (lane->is_hub) parent->adopt(lane->ref());
  lane->next = group.lanes.load();
  while (!group.lanes.compare_exchange_weak(lane->next, lane)) {
  }
  change.to_ring.add(bell_number(&group));  // Its joiner cannot be watching a new lane.
  return recent_lane_ = lane;
}

void deque::release_lane(scope& lane) noexcept {
  const std::lock_guard guard{lock_};
  retire(lane, last_lane_id_ += 2);
  lane.next = std::exchange(spare_lanes_, &lane);
}

scope* deque::next_frame() noexcept {
  if (spare_frames_ == nullptr)
    spare_frames_ = new (std::nothrow) scope{*this, last_frame_id_ += 2};
  return spare_frames_;
}

scope_ref deque::begin_frame() noexcept {
  return std::exchange(spare_frames_, spare_frames_->next)->ref();
}

void deque::end_frame(scope& frame) noexcept {
  if (frame.has_used_deque) {
    transaction change{*this};
    publish_private(change);
    set_closed(false);
    unlist_if_empty();
    frame.has_used_deque = false;
    retire(frame, last_frame_id_ += 2);
  } else {
    // It has no tasks to release, and a watcher that is left costs one needless ring.
    frame.id.store(last_frame_id_ += 2, std::memory_order_release);  // Pairs with has_ended.
  }
  frame.next = std::exchange(spare_frames_, &frame);
}

void deque::retire(scope& ended, std::uint64_t next_id) noexcept {
  while (task* const escaped = ended.tasks.oldest()) {
    ended.tasks.remove(*escaped);
    escaped->position.origin = nullptr;
  }
  ended.children.clear();
  ended.watchers.clear();
  ended.group = nullptr;
  ended.id.store(next_id, std::memory_order_release);  // Pairs with has_ended.
}

// Recycling.

// With a frame for a visiting join and one for its task, queued work can run without more memory.
deque::deque(std::uint64_t serial)
    : last_lane_id_{serial << 48U}, last_frame_id_{last_lane_id_ + 1} {
  auto inner = std::make_unique<scope>(*this, last_frame_id_ += 2);
  spare_frames_ = new scope{*this, last_frame_id_ += 2};
  spare_frames_->next = inner.release();
}

deque& deque::acquire(seat& place) {
  process_state& process = this_process();
  const std::lock_guard spares_guard{process.spares_lock};
  deque* found = process.spare_deques;
  if (found != nullptr) {
    process.spare_deques = found->next_spare_;
  } else {
    found = new deque{++process.deques_made};
  }
  const std::lock_guard guard{found->lock_};
  found->place_ = &place;
  found->window_ = window{};
  return *found;
}

void recycle_deque::operator()(deque* unused) const noexcept { unused->release(); }

void deque::release() noexcept {
  process_state& process = this_process();
  const std::scoped_lock guards{process.spares_lock, lock_};
  place_ = nullptr;
  listed_ = false;
  next_spare_ = std::exchange(process.spare_deques, this);
}

}  // namespace numafork::detail
