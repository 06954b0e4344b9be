// How a pool is seen to be idle, and how it ends. README.md gives the protocol.
#include <algorithm>

#include "process.hpp"
#include "seating.hpp"

namespace numafork::detail {

void seating::unpin() noexcept {
  bell& closer = bell_for(this);
  if (pins_.fetch_sub(1) == 1 && this_process().closers.load() != 0) closer.ring();
}

void seating::let_go() noexcept {
  holds_.fetch_sub(1);
  tell_closer();
}

void seating::tell_closer() noexcept {
  const std::uint32_t phase = phase_.load();
  if (phase == 0) return;
  if ((phase & (sealed | stopped)) == sealed && is_idle()) {
    phase_.fetch_or(stopped);
    for (seat& place : seats_) place.doorbell.ring();
  }
  bell_for(this).ring();
}

/// Empty while a seat is in use. Two equal values mean that none was at any time between them.
std::optional<std::uint64_t> seating::quiet_signature() const noexcept {
  std::uint64_t signature = 0;
  for (const seat& place : seats_) {
    const std::uint64_t word = place.group->word.load();
    if ((word & place.flag(summary::free)) == 0 || place.lenders.load() != 0 ||
        (place.group->listed.load() & place.bit) != 0) {
      return std::nullopt;
    }
    signature += word >> summary::vacancies;
  }
  return signature;
}

bool seating::is_idle() const noexcept {
  const auto before = quiet_signature();
  const auto has_no_jobs = [](const node_seats& node) { return node.jobs->is_empty(); };
  // Each is counted by the next before it leaves the one before: see lane::deliver.
  return before && jobs_->is_empty() && std::ranges::all_of(nodes_, has_no_jobs) &&
         holds_.load() == 0 && absentees_.load() == 0 && before == quiet_signature();
}

bool seating::wait_until(auto condition, nanoseconds deadline, thread_alarm alarm) noexcept {
  phase_.fetch_add(one_observer);
  bool holds = false;
  for (bell& news = bell_for(this);;) {
    const bell::ticket heard = news.listen();
    holds = condition();
    if (holds || alarm.has_gone_off() || !news.sleep(heard, deadline)) break;
  }
  phase_.fetch_sub(one_observer);
  for (const seat& place : seats_) sanitizer::acquire(&place);
  if (follows_forks && holds) the_observer->follow_jobs();
  return holds;
}

bool seating::wait_until_idle(nanoseconds deadline, thread_alarm alarm) noexcept {
  return wait_until([this] { return is_idle(); }, deadline, alarm);
}

bool seating::wait_until_stopped(nanoseconds deadline, thread_alarm alarm) noexcept {
  return wait_until([this] { return is_stopped(); }, deadline, alarm);
}

void seating::for_each_inbox(auto use) noexcept {
  use(*jobs_);
  for (node_seats& node : nodes_) use(*node.jobs);
}

std::size_t seating::count_jobs() noexcept {
  std::size_t total = 0;
  for_each_inbox([&](inbox& jobs) { total += jobs.count(); });
  return total;
}

void seating::shut_down() noexcept {
  phase_.fetch_or(closing | refusing);
  static_cast<void>(count_jobs());  // For its locks: a job that was not refused is now listed.
  phase_.fetch_or(sealed);
  tell_closer();
}

std::size_t seating::abandon_jobs() noexcept {
  hold_on();  // The pool must not look finished while their futures are pending.
  job_list withdrawn;
  for_each_inbox([&](inbox& jobs) { jobs.withdraw_all(withdrawn); });
  std::size_t count = 0;
  for (; !withdrawn.empty(); ++count) fire_all(withdrawn.pop()->abandon({}));
  let_go();
  return count;
}

void seating::stop() noexcept {
  phase_.fetch_or(closing);
  wait_until_idle(forever);
  shut_down();
  wait_until_stopped(forever);
  for_each_inbox([](inbox& jobs) { jobs.disown(); });
  this_process().closers.fetch_add(1);
  wait_until([this] { return pins_.load() == 0; }, forever, {});
  this_process().closers.fetch_sub(1);
}

}  // namespace numafork::detail
