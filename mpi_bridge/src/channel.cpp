#include "channel.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace numafork::mpi::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t long_message = std::size_t{32} << 10U;

void poll_until(const auto& is_done) {
  // Peers that are in step answer within a few polls, sooner than the clock could be read.
  for (int poll = 0; poll < 64; ++poll) {
    if (is_done()) return;
  }
  for (const seconds start = now(); !is_done();) nap(pause_after(now() - start));
}

// MPI's buffers may not be aligned for an exact_sum.
// NOLINTNEXTLINE(readability-non-const-parameter)
void merge_census(void* others, void* totals, int* count, MPI_Datatype* /*type*/) {
  for (std::size_t offset = 0; offset < static_cast<std::size_t>(*count) * sizeof(census);
       offset += sizeof(census)) {
    census total;
    census other;
    std::memcpy(&total, static_cast<std::byte*>(totals) + offset, sizeof total);
    std::memcpy(&other, static_cast<std::byte*>(others) + offset, sizeof other);
    std::ranges::transform(total.greatest, other.greatest, total.greatest.begin(),
                           std::ranges::max);
    total.sum += other.sum;
    std::memcpy(static_cast<std::byte*>(totals) + offset, &total, sizeof total);
  }
}

[[nodiscard]] bool may_call_from_this_thread() noexcept {
  int level = 0;
  int is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  return is_main != 0 || level >= MPI_THREAD_SERIALIZED;
}

}  // namespace

bool has_mpi_ended() noexcept {
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  return has_ended != 0;
}

void check_mpi_is_usable() {
  int has_started = 0;
  MPI_Initialized(&has_started);
  if (has_started == 0) {
    throw std::logic_error{
        "numafork: MPI has not started; call MPI_Init, or make a numafork::mpi::environment"};
  }
  if (has_mpi_ended()) throw std::logic_error{"numafork: MPI cannot be used after MPI_Finalize"};
  if (!may_call_from_this_thread()) {
    throw std::logic_error{"numafork: only the thread that started MPI may use a cluster"};
  }
}

seconds pause_after(seconds quiet) noexcept {
  return std::min(quiet / 8, std::clamp<seconds>(quiet / 256, 1ms, 10ms));
}

// A poll takes some 20 us from a worker on the same core, and a late answer keeps a thief waiting.
// The geometric mean keeps both small beside the time so far.
seconds pause_beside_worker(seconds quiet) noexcept {
  return std::clamp<seconds>(seconds{std::sqrt(quiet / 1s * 150e-6)}, 100us, 20ms);
}

void nap(seconds time) noexcept {
#ifndef SMPI_H  // Simulated time passes only in sleep.
  if (time < 50us) return static_cast<void>(sched_yield());
#endif
  usleep(1 + static_cast<useconds_t>(time / 1us));
}

bool is_complete(MPI_Request& request) noexcept {
  int flag = 0;
  MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
  return flag != 0;
}

channel::channel(MPI_Comm ranks, int leader) {
  MPI_Comm_split(ranks, 0, leader, &ranks_);
  MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(ranks_, &position_);
  MPI_Comm_size(ranks_, &size_);
  MPI_Type_contiguous(unit, MPI_BYTE, &unit_type_);
  MPI_Type_commit(&unit_type_);
  MPI_Type_contiguous(sizeof(census), MPI_BYTE, &census_type_);
  MPI_Type_commit(&census_type_);
  MPI_Op_create(merge_census, 1, &merge_census_);
}

channel::~channel() {
  if (has_mpi_ended() || !may_call_from_this_thread()) return;
  MPI_Op_free(&merge_census_);
  MPI_Type_free(&census_type_);
  MPI_Type_free(&unit_type_);
  MPI_Comm_free(&ranks_);
}

int channel::pad(bytes& body) {
  const std::size_t units = (body.size() + unit - 1) / unit;
  if (units > INT_MAX) throw std::length_error{"numafork: a result must be under 128 GiB"};
  body.resize(units * unit);
  return static_cast<int>(units);
}

// Synchronous, so that one that is complete has been received.
void channel::send(int to, tag kind, bytes body) {
  const int units = pad(body);
  outgoing& out = outgoing_.emplace_back(outgoing{MPI_REQUEST_NULL, std::move(body)});
  MPI_Issend(out.body.data(), units, unit_type_, to, static_cast<int>(kind), ranks_, &out.request);
  ++messages_sent_;
}

void channel::send_and_wait(std::span<const int> to, tag kind, bytes& body) {
  const int units = pad(body);
  for (const int each : to) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(body.data(), units, unit_type_, each, static_cast<int>(kind), ranks_, &request);
    ++messages_sent_;
    // A long message moves only while both ends poll.
    while (!is_complete(request)) nap({});
  }
}

std::optional<message> channel::try_receive(int from, int kind) {
  int has_come = 0;
  MPI_Status status;
  // A probe may only take in one message, perhaps a wave's, and the next poll may be far off.
  for (int probes = 0; probes < 6 && has_come == 0; ++probes) {
    MPI_Iprobe(from, kind, ranks_, &has_come, &status);
  }
  if (has_come == 0) return std::nullopt;
  // Its sender is past the drain, so nothing else is left to receive.
  if (kind == MPI_ANY_TAG && status.MPI_TAG == static_cast<int>(tag::gather)) return std::nullopt;
  int units = 0;
  MPI_Get_count(&status, unit_type_, &units);
  message taken{status.MPI_SOURCE, static_cast<tag>(status.MPI_TAG),
                bytes(static_cast<std::size_t>(units) * unit)};
  MPI_Recv(taken.body.data(), units, unit_type_, taken.from, status.MPI_TAG, ranks_,
           MPI_STATUS_IGNORE);
  return taken;
}

std::optional<message> channel::try_receive() {
  forget_delivered();
  return try_receive(MPI_ANY_SOURCE, MPI_ANY_TAG);
}

bytes channel::receive(int from, tag kind) {
  bytes body;
  poll_until([&] {
    auto taken = try_receive(from, static_cast<int>(kind));
    if (taken) body = std::move(taken->body);
    return taken.has_value();
  });
  return body;
}

/// Returns true if nothing is left.
bool channel::forget_delivered() {
  std::erase_if(outgoing_, [](outgoing& each) { return is_complete(each.request); });
  return outgoing_.empty();
}

bool channel::is_streaming() const noexcept {
  return std::ranges::any_of(outgoing_,
                             [](const outgoing& each) { return each.body.size() > long_message; });
}

void channel::drain() {
  const auto drop_all = [&] {
    while (try_receive(MPI_ANY_SOURCE, MPI_ANY_TAG)) {
    }
    return false;
  };
  poll_until([&] { return forget_delivered() || drop_all(); });
  // A sum for a barrier, since SimGrid's MPI_Ibarrier lets ranks through early.
  const int one = 1;
  int arrived = 0;
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Iallreduce(&one, &arrived, 1, MPI_INT, MPI_SUM, ranks_, &barrier);
  poll_until([&] { return is_complete(barrier) || drop_all(); });
}

void channel::reduce_all(void* values, int count, MPI_Datatype type, MPI_Op how) {
  if (size_ == 1) return;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, values, count, type, how, ranks_, &request);
  poll_until([&] { return is_complete(request); });
}

void channel::take(census& own) { reduce_all(&own, 1, census_type_, merge_census_); }

// The blocking calls, whose algorithms suit many ranks. By now the ranks are in step.
void channel::gather_all(std::span<std::byte> array, std::uint64_t own_end) {
  if (size_ == 1 || array.empty()) return;
  const auto ranks = static_cast<std::size_t>(size_);
  std::vector<std::uint64_t> ends(ranks);
  std::vector<int> starts(ranks);
  std::vector<int> counts(ranks);
  MPI_Allgather(&own_end, 1, MPI_UINT64_T, ends.data(), 1, MPI_UINT64_T, ranks_);
  constexpr std::uint64_t window = 1U << 30U;  // An int must count it.
  for (std::uint64_t first = 0; first < array.size(); first += window) {
    int start = 0;
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      const auto end = static_cast<int>(std::clamp(ends[rank], first, first + window) - first);
      starts[rank] = std::exchange(start, end);
      counts[rank] = end - starts[rank];
    }
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, &array[first], counts.data(), starts.data(),
                   MPI_BYTE, ranks_);
  }
}

}  // namespace numafork::mpi::detail
