#include "profile.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <mutex>

#include <numafork/topology/table.hpp>

namespace numafork::detail {
namespace {

/// In any locale.
std::string decimal(double value, int places) {
  std::array<char, 40> text{};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, places).ptr};
}

double quotient(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
}

std::string milliseconds(std::int64_t time) { return decimal(quotient(time, 1'000'000), 3); }

std::string percent(double share) { return decimal(100 * std::clamp(share, 0.0, 1.0), 0) + '%'; }

struct profile_row : tally {
  std::size_t label = 0;
  std::int64_t busiest = 0;  // One thread's total.

  void add(const tally& more) {
    calls += more.calls;
    calls_in_tasks += more.calls_in_tasks;
    time += more.time;
    capacity += more.capacity;
    busy += more.busy;
    away += more.away;
    busiest = std::max(busiest, more.busy);
  }

  /// In a task, the other workers may have other things to do, so only the totals can be compared.
  [[nodiscard]] double imbalance() const {
    if (time == 0) return 0;
    return 1 - (calls_in_tasks == 0 ? quotient(busy, capacity)
                                    : quotient(busy, busiest) / quotient(capacity, time));
  }
};

std::string table_of(const recording& all) {
  std::vector<profile_row> rows(all.labels.size());
  for (const thread_log* log = all.newest_log; log != nullptr; log = log->older) {
    const std::lock_guard guard{log->tallies_lock};
    for (std::size_t label = 0; label < std::min(rows.size(), log->tallies.size()); ++label) {
      rows[label].label = label;
      rows[label].add(log->tallies[label]);
    }
  }
  std::erase_if(rows, [](const profile_row& row) { return row.calls == 0; });
  if (rows.empty()) return {};
  std::ranges::sort(rows, {},
                    [](const profile_row& row) { return std::pair{-row.time, row.label}; });

  std::vector<table_row> table{{"source", "what", "calls", "ms", "imbalance", "away"}};
  for (const profile_row& row : rows) {
    const label& named = *all.labels[row.label];
    std::string what = named.what == activity::loop ? "loop" : '"' + named.name + '"';
    std::ranges::replace_if(what, [](unsigned char letter) { return letter < ' '; }, ' ');
    const std::string& line = all.source_lines[row.label];
    table.push_back({line.empty() ? "-" : line, what, std::to_string(row.calls),
                     milliseconds(row.time), percent(row.imbalance()),
                     percent(quotient(row.away, row.busy))});
  }
  return tabulate(table);
}

std::string bounds_of(const recording& all) {
  std::int64_t work = 0;
  std::int64_t span = 0;
  std::int64_t serial = 0;
  for (const thread_log* log = all.newest_log; log != nullptr; log = log->older) {
    work += log->work.get();
    serial += log->serial.get();
    span = std::max(span, log->longest.get());
  }
  const double parallelism = std::max(quotient(work, span), 1.0);
  const auto on = [&](int cores) {
    return decimal(std::min<double>(cores, parallelism), 1) + " on " + std::to_string(cores);
  };
  return "work " + milliseconds(work) + " ms, span " + milliseconds(span) + " ms (" +
         milliseconds(serial) + " ms of it between calls), parallelism " + decimal(parallelism, 1) +
         "\nspeed-up at most " + on(16) + " cores, " + on(64) + ", " + on(256) + '\n';
}

}  // namespace

std::string profile_of(const recording& all, std::optional<int> rank) {
  return "numafork: profile" + (rank ? " of rank " + std::to_string(*rank) : "") + '\n' +
         table_of(all) + bounds_of(all);
}

}  // namespace numafork::detail
