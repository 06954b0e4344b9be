#include "balancer.hpp"

#include <algorithm>

namespace numafork::mpi::detail {
namespace {

using namespace std::chrono_literals;

// In one round of asking.
constexpr int first_near_victims = 8;
constexpr int later_near_victims = 2;
constexpr int far_victims = 6;
constexpr seconds between_reports = 100ms;

}  // namespace

balancer::balancer(channel& link, workload& work, const settings& chosen,
                   cluster_stats& stats) noexcept
    : link_{link},
      work_{work},
      settings_{chosen},
      stats_{stats},
      // Spread, since neighbouring seeds start with neighbouring numbers.
      random_{((static_cast<std::uint64_t>(link.position()) + 1) * 0x9e3779b97f4a7c15) +
              link.messages_sent()} {}

void balancer::run() {
  work_.attempt([&] { work_.start(); });
  workload::status state{};
  for (;;) {
    while (auto arrived = link_.try_receive()) handle(std::move(*arrived));
    work_.attempt([&] { state = work_.look(link_); });
    // After the look: a runner that fails says so before it ends.
    if (work_.error()) spread_stop();
    if (!tend_wave(state)) break;
    if (state.is_hungry) ask();
    pause(state);
  }
  work_.stop();
  link_.drain();
  while (work_.is_busy()) work_.pause(1s);
  stats_.tasks += work_.tasks_run();
  if (!is_stopping_) report(wave_.tasks_run);
}

void balancer::pause(const workload::status& state) {
  // Asked once: the work may end at any moment, and a nap would not notice.
  const bool is_busy = work_.is_busy();
  const seconds length = next_pause(state.is_hungry, is_busy);
  if (!is_busy) nap(length);
  if (work_.pause(length)) last_event_ = now();
}

seconds balancer::next_pause(bool is_hungry, bool is_busy) {
  if (link_.size() == 1 && is_busy) return between_reports;  // It has nobody to answer.
  const seconds time = now();
  if (link_.is_streaming()) last_event_ = time;
  if (!is_hungry && is_busy) return pause_beside_worker(time - last_event_);
  const seconds idle = pause_after(time - last_event_);
  const bool will_ask = is_hungry && !is_asking_ && next_ask_ > time;
  const seconds wanted = will_ask ? std::min(idle, next_ask_ - time) : idle;
  return is_busy ? std::max(wanted, pause_beside_worker({})) : wanted;
}

void balancer::handle(message arrived) {
  if (arrived.kind == tag::stop) spread_stop();
  if (is_stopping_) return;
  if (arrived.kind == tag::request) return answer(arrived.from);
  if (arrived.kind == tag::denial) {
    is_asking_ = false;
    ++stats_.failed_steals;
    return;
  }
  last_event_ = now();
  if (arrived.kind == tag::results) {
    return work_.attempt([&] {
      reader in{arrived.body};
      work_.take_results(in);
    });
  }
  is_asking_ = false;
  rounds_ = step_ = 0;
  next_ask_ = {};
  ++(is_on_node(arrived.from) ? stats_.steals_on_node : stats_.steals_off_node);
  if (work_.may_grow()) ++own_.received;
  work_.attempt([&] { work_.take(std::move(arrived)); });
}

// Stealing.

void balancer::answer(int thief) {
  work_.attempt([&] {
    writer out;
    if (!work_.give(out)) return link_.send(thief, tag::denial);
    link_.send(thief, tag::work, out.take());
    if (work_.may_grow()) ++own_.sent;
    last_event_ = now();
  });
}

bool balancer::is_on_node(int position) const noexcept {
  return position >= settings_.node.first && position < settings_.node.first + settings_.node.size;
}

void balancer::ask() {
  if (!settings_.steals || link_.size() == 1 || is_asking_ || is_stopping_ || now() < next_ask_)
    return;
  const int victim = next_victim();
  link_.send(victim, tag::request);
  is_asking_ = true;
  last_event_ = now();
}

/// A round tries ranks on this node, and then others at random. The longer nothing is found, the
/// longer the next round is put off.
int balancer::next_victim() {
  const auto [first, size] = settings_.node;
  const int others = link_.size() - size;
  const int near =
      std::min(size - 1, rounds_ == 0 || others == 0 ? first_near_victims : later_near_victims);
  const int round = near + std::min(others, far_victims);
  const auto below = [&](int bound) {
    return static_cast<int>(random_() % static_cast<unsigned>(bound));
  };

  if (rounds_ == 0 && step_ == 0) hungry_since_ = now();
  const int step = std::exchange(step_, (step_ + 1) % round);
  if (step_ == 0) ++rounds_;
  if (step_ == 0) next_ask_ = now() + std::clamp<seconds>((now() - hungry_since_) / 4, 20us, 500ms);
  if (step >= near) return (first + size + below(others)) % link_.size();
  if (step == 0) near_offset_ = below(size - 1);
  return first + ((link_.position() - first + 1 + ((near_offset_ + step) % (size - 1))) % size);
}

// Ending.

void balancer::spread_stop() {
  if (std::exchange(is_stopping_, true)) return;
  work_.stop();
  last_event_ = now();
  for (long step = 1; step < link_.size(); step *= 2) {
    link_.send(static_cast<int>((link_.position() + step) % link_.size()), tag::stop);
  }
}

/// Returns false when the call is over.
bool balancer::tend_wave(const workload::status& state) {
  if (!is_in_wave_) {
    const bool is_due = settings_.counts_progress && now() - last_report_ >= between_reports;
    if (!state.is_settled && !is_stopping_ && !is_due) return true;
    offered_ = {state.is_settled ? 0 : 1, is_stopping_ ? 1 : 0, own_.sent, own_.received,
                static_cast<std::int64_t>(work_.tasks_done())};
    MPI_Iallreduce(&offered_, &wave_, sizeof wave_ / sizeof wave_.sent, MPI_INT64_T, MPI_SUM,
                   link_.communicator(), &wave_request_);
    is_in_wave_ = true;
  }
  if (!is_complete(wave_request_)) return true;
  is_in_wave_ = false;
  if (is_last_wave()) return false;
  if (wave_.unsettled == 0) last_event_ = now();
  return true;
}

bool balancer::is_last_wave() {
  if (wave_.stopping != 0) return is_stopping_ = true;
  const bool is_last = wave_.unsettled == 0 && last_wave_ && wave_.sent == wave_.received &&
                       wave_.sent == last_wave_->sent && wave_.received == last_wave_->received;
  last_wave_ = wave_.unsettled == 0 ? std::optional{wave_} : std::nullopt;
  if (wave_.unsettled != 0 || now() - last_report_ >= between_reports) {
    last_report_ = now();
    if (!is_last) report(wave_.tasks_run);
  }
  return is_last;
}

void balancer::report(std::int64_t done) noexcept {
  most_done_ =
      std::max(most_done_, static_cast<std::uint64_t>(done));  // Results in transit are missed.
  if (settings_.progress) work_.attempt([&] { settings_.progress(most_done_); });
}

}  // namespace numafork::mpi::detail
