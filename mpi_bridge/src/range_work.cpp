#include "range_work.hpp"

#include <algorithm>
#include <chrono>

namespace numafork::mpi::detail {

range_work::range_work(pool& workers, const range_call& call, worker_share share) noexcept
    : workload{workers},
      call_{call},
      share_{share},
      cuts_{call.count, call.leaf > numafork::detail::longest_cut_leaf ? call.leaf : 1,
            call.options.costs} {}

// Running.

void range_work::start() { open_loan(-1, 0, cuts_.block(share_)); }

void range_work::open_loan(int victim, std::uint64_t victims_loan, task_range tasks) {
  loans_.push_back({victim, victims_loan, loans_made_++, tasks.size(), call_.make_ledger()});
  loans_.back().results->tasks = tasks;
  loans_.back().results->stop = &is_stopped();
  std::unique_lock guard{lock_};
  rest_ = {&loans_.back(), tasks};
  std::uint64_t wanted = std::min(share_.own - claimers_, tasks.size());
  claimers_ += wanted;
  guard.unlock();
  for (; wanted > 0; --wanted) add_runner();
}

void range_work::add_runner() {
  launch([this] { run_chunks(); });
}

void range_work::run_chunks() {
  using namespace std::chrono;
  std::uint64_t wanted = 1;
  for (chunk own; (own = next_chunk(own, wanted)).part_of != nullptr;) {
    const auto start = steady_clock::now();
    {
      const numafork::detail::named_episode running{numafork::detail::activity::portion,
                                                    "cluster's tasks", std::source_location{},
                                                    own.tasks.size()};
      own.part_of->results->run(own.tasks.first, own.tasks.last);
    }
    if (is_stopped()) return;  // Its results may have gaps, and must not count as in.
    // Chunks of about 200 us hide the lock, and let a stop be seen soon.
    const double fitting =
        200us / seconds{steady_clock::now() - start + 1ns} * static_cast<double>(own.tasks.size());
    wanted = 1 + static_cast<std::uint64_t>(
                     std::min(fitting, 8 * static_cast<double>(std::min(wanted, UINT64_MAX / 16))));
  }
}

range_work::chunk range_work::next_chunk(chunk ended, std::uint64_t wanted) {
  const std::lock_guard guard{lock_};
  if (ended.part_of != nullptr) {
    --in_tasks_;
    tasks_run_ += ended.tasks.size();
    ended.part_of->missing -= ended.tasks.size();
    if (ended.part_of->missing == 0) announce();
  }
  task_range& rest = rest_.tasks;
  if (rest.size() == 0 || is_stopped()) {
    --claimers_;
    return {};
  }
  // Cheap tasks may be followed by dear ones, which a chunk would hide from thieves.
  const std::uint64_t for_each_worker = call_.count / share_.total;
  // But the lock and the ledger cost as much as several cheap tasks, so a chunk may have a few.
  const std::uint64_t enough =
      std::max(call_.leaf, std::min<std::uint64_t>(for_each_worker / 128, 16));
  const std::uint64_t longest = std::clamp(enough, for_each_worker / 1024, for_each_worker / 32);
  wanted = std::min({wanted, rest.size() / (4 * share_.own), longest});
  const std::uint64_t end = cuts_.chunk_end(rest, wanted);
  ++in_tasks_;
  return {rest_.part_of, {std::exchange(rest.first, end), end}};
}

// Stealing.

bool range_work::give(writer& out) {
  const std::lock_guard guard{lock_};
  task_range& rest = rest_.tasks;
  const std::uint64_t middle = cuts_.middle(rest, claimers_ - in_tasks_);
  if (middle == rest.last) return false;
  out.write(rest_.part_of->id);
  out.write(task_range{middle, std::exchange(rest.last, middle)});
  return true;
}

void range_work::take(message work) {
  reader in{work.body};
  const auto victims_loan = in.read<std::uint64_t>();
  open_loan(work.from, victims_loan, in.read<task_range>());
}

void range_work::take_results(reader& in) {
  loan& lent = *std::ranges::find(loans_, in.read<std::uint64_t>(), &loan::id);
  const auto tasks = in.read<std::uint64_t>();
  lent.results->merge(in);
  const std::lock_guard guard{lock_};
  lent.missing -= tasks;
}

std::uint64_t range_work::tasks_run() noexcept {
  const std::lock_guard guard{lock_};
  return tasks_run_;
}

/// A task is counted where its result is.
std::uint64_t range_work::tasks_done() noexcept {
  const std::lock_guard guard{lock_};
  std::uint64_t done = 0;
  for (const loan& each : loans_) done += each.results->tasks.size() - each.missing;
  return done;
}

workload::status range_work::look(channel& link) {
  std::list<loan> ended;
  std::unique_lock guard{lock_};
  for (auto next = loans_.begin(); next != loans_.end();) {
    const auto each = next++;
    if (each->missing == 0 && each->victim >= 0) ended.splice(ended.end(), loans_, each);
  }
  const status seen{rest_.tasks.size() == 0 && claimers_ < share_.own,
                    !loans_.empty() && loans_.front().missing == 0};
  guard.unlock();
  for (const loan& each : ended) {
    writer out;
    out.write(each.victims_loan);
    out.write(each.results->tasks.size());
    each.results->pack(out);
    link.send(each.victim, tag::results, out.take());
  }
  return seen;
}

}  // namespace numafork::mpi::detail
