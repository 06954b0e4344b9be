#include <numafork/core/job.hpp>

#include <new>

#include <numafork/core/errors.hpp>

#include "frame.hpp"
#include "inbox.hpp"

namespace numafork::detail {

void enqueue(seating& pool, job& work, std::optional<int> numa_node) {
  lane& own = (numa_node ? *pool.node(*numa_node).jobs : pool.jobs()).own_lane();
  work.mode = current_fp_mode();
  if (follows_forks) work.path = own_path();
  if (pool.has_threads()) return own.push(work);

  if (pool.is_refusing()) throw rejected_error{};
  work.home = &own;
  work.generation = own.generation();
  run_seated(pool, [](void* only) { fire_all(static_cast<job*>(only)->run()); }, &work);
}

bool has_pool(const job& work) noexcept {
  return work.home != nullptr && !work.home->is_inherited();
}

void hold(job& follower, const job& leader) {
  follower.mode = current_fp_mode();
  if (follows_forks) follower.path = own_path();
  seating* pool = nullptr;
  try {
    if (has_pool(leader)) return leader.home->hold(follower, leader.generation);
    pool = &current_seating();
  } catch (const rejected_error&) {
    seating* const refuser = leader.home->pin_pool(leader.generation);
    if (refuser == nullptr) throw;
    pool = refuser->successor();
    refuser->unpin();
    if (pool == nullptr) throw;
  }
  lane& own = pool->jobs().own_lane();
  own.hold(follower, own.generation());
}

listener* run_job(job& work) noexcept {
  this_thread().current.place->counts.count_tasks(1);
  set_fp_mode(work.mode);
  adopt_fp_mode(work.mode);
  const observed running{activity::job, {.path = work.path}};
  return work.run();
}

listener* run_here(job& work) noexcept {
  const nested_call call;
  return run_job(work);
}

listener* deliver(job& follower) noexcept {
  seating* const threadless = follower.home->deliver(follower);
  if (threadless == nullptr) return nullptr;
  listener* ended = nullptr;
  try {
    std::optional<root_call> call;
    if (this_thread().current.pool != threadless) call.emplace(*threadless);
    ended = run_here(follower);
  } catch (const std::bad_alloc&) {
    ended = follower.abandon(std::current_exception());
  }
  threadless->let_go();
  threadless->unpin();
  return ended;
}

void fire_all(listener* first) noexcept {
  while (first != nullptr) {
    listener* const rest = first->next;
    first = first->fire();
    listener** end = &first;
    while (*end != nullptr) end = &(*end)->next;
    *end = rest;
  }
}

}  // namespace numafork::detail
