// Where a pool's outermost loop is offered to its seats. README.md gives the protocol.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <numafork/core/fork_path.hpp>
#include <numafork/core/loop_job.hpp>

#include "seat.hpp"
#include "slice.hpp"

namespace numafork::detail {

struct walk;

/// Counts calls, so that one short loop in 32 is timed.
[[nodiscard]] inline bool should_sample() noexcept { return ++this_thread().short_loops % 32 == 0; }

class board {
 public:
  /// One thread's consistent copy of a loud loop's description.
  struct posting {
    loop_job::chunk_function* run;
    const void* body;
    const seat* came_from;
    std::uint64_t count;
    std::uint64_t rate;  ///< 0 if there is none to trust.
    std::uint64_t epoch;
    fp_mode mode;
    int first_seat;
    int slices;
    int first_open_slice;  ///< The caller has taken those before it.
  };

  board(seating& pool, std::size_t seats) : pool_{pool}, slices_(seats) {}

  // For the caller.

  /// Runs the loop and returns true, unless another has the board. Throws what the body throws.
  [[nodiscard]] bool try_run(const loop_job& job, seat& self);

  // For a seat's keeper.

  /// Whether a loop has turned loud since `self` last looked.
  [[nodiscard]] bool has_news(const seat& self) const noexcept;
  /// Passes on the seat's mail, and runs its slice. Returns the loop, if one is still under way.
  [[nodiscard]] std::optional<posting> take_part(seat& self, bool was_searching) noexcept;
  /// Takes chunks from the others' slices, nearest first, until none is left.
  void steal(const posting& loop, seat& self) noexcept;

  [[nodiscard]] bool wants_watcher() const noexcept { return watch_.load() == watch::wanted; }
  [[nodiscard]] bool start_watching() noexcept;
  /// Turns a quiet loop loud, since nobody else may be free to watch it.
  void stop_watching(seat& self) noexcept;
  /// Turns a quiet loop loud if it has not moved since `seen`. Returns true if anything has.
  bool keep_watch(std::uint64_t& seen, seat& self) noexcept;

  // For any thread.

  [[nodiscard]] bool is_loud() const noexcept { return !is_over(announced_.load()); }
  [[nodiscard]] bool is_over(std::uint64_t epoch) const noexcept {
    return arrivals_.load() / 4 >= epoch;
  }
  /// Whether a loop that is under way, with a body that was not copied, is the loud one.
  [[nodiscard]] bool is_sharing(const void* body) const noexcept {
    return is_loud() && body_.load() == body;
  }
  /// Starts a walk at the frames that run the loop.
  void add_frames(walk& join) const noexcept;

  /// How long a thread that has run its own slice in `busy` leaves the others theirs.
  [[nodiscard]] static nanoseconds grace(nanoseconds busy) noexcept {
    return std::clamp<nanoseconds>(busy / 32, nanoseconds{1500}, nanoseconds{10'000});
  }

 private:
  enum class watch : std::uint8_t { none, wanted, kept };

  posting post(const loop_job& job, std::uint64_t rate, int slices, const seat& self) noexcept;
  [[nodiscard]] std::optional<posting> read() const noexcept;
  [[nodiscard]] bool run_quietly(posting& loop, std::uint64_t serial, seat& self) noexcept;
  [[nodiscard]] nanoseconds run_loudly(const posting& loop, seat& self) noexcept;
  void promote(std::uint64_t state, seat& self) noexcept;
  void fan_out(std::uint64_t epoch, worker_range seats, seat& self) noexcept;
  void mail(std::uint64_t epoch, worker_range seats, seat& self) noexcept;
  bool work_on(const posting& loop, int index, seat& self) noexcept;
  std::uint64_t take_chunks(const posting& loop, int index, chunk whole, seat& self) noexcept;
  void run_chunk(const posting& loop, std::uint64_t first, std::uint64_t last) noexcept;
  void finish_slice(const posting& loop, int index) noexcept;
  [[nodiscard]] slice& slice_of(int seat) noexcept {
    return slices_[static_cast<std::size_t>(seat)];
  }

  seating& pool_;
  std::vector<slice> slices_;  // One for each seat.

  // Written by the caller, and read by the seats that it signals.
  alignas(cache_line) atomic<std::uint64_t> state_{0};
  atomic<loop_job::chunk_function*> run_{nullptr};
  atomic<const void*> body_{nullptr};
  atomic<const seat*> came_from_{nullptr};
  atomic<std::uint64_t> count_{0};
  atomic<std::uint64_t> rate_{0};
  atomic<std::uint64_t> epoch_{0};
  atomic<fp_mode> mode_{fp_mode{}};
  atomic<int> first_seat_{0};
  alignas(64) std::array<std::byte, loop_job::largest_copy> body_copy_{};

  // As state_, but set first, and off if the board is free.
  alignas(cache_line) atomic<std::uint64_t> tenant_{0};
  std::uint64_t next_epoch_ = 1;  // Counts loud loops. It belongs to whoever has taken the board.

  alignas(cache_line) atomic<std::uint64_t> announced_{0};
  // Two for each half of a loud loop that has ended; the lowest bit asks for a ring.
  alignas(cache_line) atomic<std::uint64_t> arrivals_{0};
  alignas(cache_line) atomic<watch> watch_{watch::none};
  atomic<std::uint64_t> overran_{0};  // The serial number of a quiet loop that took long.
  group_state outcome_{{}};
};

}  // namespace numafork::detail
