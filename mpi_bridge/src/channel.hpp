// The bridge's own communicator. Nothing here spins for long, since the core may be a worker's.
#pragma once

#include <mpi.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <numafork/loops/exact_sum.hpp>

namespace numafork::mpi::detail {

using seconds = std::chrono::duration<double>;
using bytes = std::vector<std::byte>;

[[nodiscard]] bool has_mpi_ended() noexcept;

/// Throws std::logic_error, with the reason, unless this thread may call MPI now.
void check_mpi_is_usable();

/// MPI's clock, which a simulator replaces.
[[nodiscard]] inline seconds now() noexcept { return seconds{MPI_Wtime()}; }

/// How long to wait before the next poll, when nothing has happened for so long.
[[nodiscard]] seconds pause_after(seconds quiet) noexcept;
[[nodiscard]] seconds pause_beside_worker(seconds quiet) noexcept;

/// Sleeps, or yields if the time is too short for that.
void nap(seconds time) noexcept;

enum class tag : std::uint8_t { request, denial, work, results, stop, gather, broadcast };

struct message {
  int from;
  tag kind;
  bytes body;
};

/// What opens every call. The sum rides along, so that all_reduce takes one trip.
struct census {
  using numbers = std::array<std::int64_t, 13>;
  numbers greatest;
  exact_sum sum;
};

/// Ranks are numbered by *position*: by node, and then by rank.
class channel {
 public:
  /// Messages are counted in these, and padded to fit, so that an int can count 128 GiB.
  static constexpr std::size_t unit = 64;

  /// `leader` is the same for the ranks of a node, and orders the nodes.
  channel(MPI_Comm ranks, int leader);
  ~channel();
  channel(const channel&) = delete;
  channel& operator=(const channel&) = delete;

  [[nodiscard]] MPI_Comm communicator() const noexcept { return ranks_; }
  [[nodiscard]] int position() const noexcept { return position_; }
  [[nodiscard]] int size() const noexcept { return size_; }
  [[nodiscard]] std::uint64_t messages_sent() const noexcept { return messages_sent_; }

  /// Returns the units. Throws std::length_error for a body that is too long.
  static int pad(bytes& body);

  /// Both throw as pad does, and then send nothing.
  void send(int to, tag kind, bytes body = {});
  /// For ranks that are about to receive it. Returns when the body is no longer needed.
  void send_and_wait(std::span<const int> to, tag kind, bytes& body);

  [[nodiscard]] std::optional<message> try_receive();
  [[nodiscard]] bytes receive(int from, tag kind);

  /// Whether a long message is on its way out, which only polling moves along.
  [[nodiscard]] bool is_streaming() const noexcept;

  /// Collective: drops the messages that are left, so that the next call finds none.
  void drain();

  // These are collective.

  void reduce_all(void* values, int count, MPI_Datatype type, MPI_Op how);
  void take(census& own);
  /// The ranks' blocks lie in order of position.
  void gather_all(std::span<std::byte> array, std::uint64_t own_end);

 private:
  struct outgoing {
    MPI_Request request;
    bytes body;
  };

  [[nodiscard]] std::optional<message> try_receive(int from, int kind);
  bool forget_delivered();

  MPI_Comm ranks_ = MPI_COMM_NULL;
  MPI_Datatype unit_type_ = MPI_DATATYPE_NULL;
  MPI_Datatype census_type_ = MPI_DATATYPE_NULL;
  MPI_Op merge_census_ = MPI_OP_NULL;
  int position_ = 0;
  int size_ = 0;
  std::vector<outgoing> outgoing_;
  std::uint64_t messages_sent_ = 0;
};

[[nodiscard]] bool is_complete(MPI_Request& request) noexcept;

}  // namespace numafork::mpi::detail
