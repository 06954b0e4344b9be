// Moves work between ranks until none is left. README.md gives the protocol.
#pragma once

#include <cstdint>
#include <optional>
#include <random>

#include <numafork/mpi/cluster.hpp>

#include "channel.hpp"
#include "workload.hpp"

namespace numafork::mpi::detail {

/// The positions of the ranks on this node.
struct node_span {
  int first = 0;
  int size = 1;
};

class balancer {
 public:
  struct settings {
    node_span node;
    bool steals;
    bool counts_progress;  ///< Some rank has a callback.
    const progress_callback& progress;
  };

  balancer(channel& link, workload& work, const settings& chosen, cluster_stats& stats) noexcept;

  /// Collective. Returns, with no runner or message left, when all is done or some rank has failed.
  /// Throws only if the protocol itself runs out of memory.
  void run();

  /// If so, the results are not complete.
  [[nodiscard]] bool was_stopped() const noexcept { return is_stopping_; }

 private:
  /// Summed over the ranks.
  struct tally {
    std::int64_t unsettled = 0;
    std::int64_t stopping = 0;
    std::int64_t sent = 0;  // Messages that carry work.
    std::int64_t received = 0;
    std::int64_t tasks_run = 0;
  };

  void pause(const workload::status& state);
  [[nodiscard]] seconds next_pause(bool is_hungry, bool is_busy);
  void handle(message arrived);
  void answer(int thief);
  void spread_stop();
  void ask();
  [[nodiscard]] int next_victim();
  [[nodiscard]] bool tend_wave(const workload::status& state);
  [[nodiscard]] bool is_last_wave();
  void report(std::int64_t done) noexcept;
  [[nodiscard]] bool is_on_node(int position) const noexcept;

  channel& link_;
  workload& work_;
  settings settings_;
  cluster_stats& stats_;
  bool is_stopping_ = false;
  seconds last_event_ = now();

  std::minstd_rand random_;
  bool is_asking_ = false;
  int rounds_ = 0;  // Since it last got work.
  int step_ = 0;
  int near_offset_ = 0;
  seconds hungry_since_{};
  seconds next_ask_{};

  tally own_;
  tally offered_;
  tally wave_;
  std::optional<tally> last_wave_ = tally{};  // If every rank was settled in it.
  MPI_Request wave_request_ = MPI_REQUEST_NULL;
  bool is_in_wave_ = false;
  seconds last_report_ = last_event_;
  std::uint64_t most_done_ = 0;
};

}  // namespace numafork::mpi::detail
