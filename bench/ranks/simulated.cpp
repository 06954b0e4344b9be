// The bridge's own protocol under SimGrid's SMPI. Threads do not run on its clock, so each rank's
// one worker is played by the pauses between polls.
#include <algorithm>

#include <numafork/mpi/environment.hpp>

#include "bridge.hpp"
#include "range_work.hpp"
#include "skewed.hpp"

namespace {

using namespace numafork::mpi::detail;

class simulated_work final : public range_work {
 public:
  simulated_work(bridge& ranks, const range_call& call, const bench::skewed& tasks)
      : range_work{*ranks.workers, call, ranks.share}, tasks_{tasks} {}

  [[nodiscard]] bool is_busy() noexcept override { return is_running(); }

  bool pause(seconds longest) noexcept override {
    if (!is_running()) return false;
    const seconds until = now() + longest;
    // As a real runner, it has news only when it runs dry.
    while (is_running() && ends_at_ <= until) {
      nap(std::max(ends_at_ - now(), seconds{}));
      take_next();
      if (!is_running()) return true;
    }
    nap(std::max(until - now(), seconds{}));
    return false;
  }

 private:
  [[nodiscard]] bool is_running() const { return running_.part_of != nullptr; }

  void add_runner() override {
    ends_at_ = now();
    take_next();
  }

  /// Tasks this long are claimed one at a time.
  void take_next() {
    running_ = next_chunk(running_, 1);
    if (is_running()) ends_at_ += seconds{tasks_.seconds(running_.tasks.first)};
  }

  const bench::skewed& tasks_;
  chunk running_;
  seconds ends_at_{};
};

}  // namespace

int main(int argc,
         char** argv) {  // NOLINT(bugprone-exception-escape): a crash is the report.
  const numafork::mpi::environment mpi;
  numafork::pool unused{{.workers = 0, .topology = "core:1 pu:1"}};
  bridge ranks{MPI_COMM_WORLD, node_ranks{MPI_COMM_WORLD}, &unused};
  const bench::skewed tasks{ranks.link.size(), argv[argc - 1]};
  const auto nothing = [](std::uint64_t) {};
  const numafork::mpi::split_options options;
  const range_call call{{call_kind::for_each, 0, tasks.count}, 1, options, [&] {
                          return std::make_unique<placed_results<decltype(nothing)>>(
                              nothing, 0, [] { return std::span<std::byte>{}; });
                        }};
  MPI_Barrier(MPI_COMM_WORLD);
  const seconds start = now();
  ranks.agree(call, options);
  simulated_work work{ranks, call, tasks};
  ranks.balance(work, true, false, {});
  ranks.share_results(nullptr, nullptr, {});
  ranks.stats.messages = ranks.link.messages_sent();
  tasks.report("simulated", (now() - start).count(), ranks.stats);
}
