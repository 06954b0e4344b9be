// Any thread may call these. They start on the calling thread and run in its pool, or else in the
// common one. If the body throws, parts that have not started are skipped, and the first exception
// propagates once the others have ended.
#pragma once

#include <cstdint>
#include <utility>

#include <numafork/loops/chunks.hpp>
#include <numafork/loops/ranges.hpp>

namespace numafork {

/// Calls `body` for rows that together cover an index_range or a box once: body(range),
/// body(i, range) or body(i, j, range).
template <class Space, row_function<Space> Body>
void parallel_for_chunks(const Space& space, Body&& body, grain given = {}) {
  detail::for_chunks(space.size(), given,
                     [space, row = detail::carried<Body>(body)](
                         std::uint64_t from, std::uint64_t to) { space.for_rows(from, to, row); });
}

/// Calls body(range) for sub-ranges that together cover [first, last) once.
template <loop_bound First, loop_bound Last, row_function<index_range<index_t<First, Last>>> Body>
void parallel_for_chunks(First first, Last last, Body&& body, grain given = {}) {
  parallel_for_chunks(index_range{first, last}, std::forward<Body>(body), given);
}

/// Calls `body` once for each point of an index_range or a box: body(i), body(i, j) or
/// body(i, j, k).
template <class Space, point_function<Space> Body>
void parallel_for(const Space& space, Body&& body, grain given = {}) {
  parallel_for_chunks(
      space,
      [point = detail::carried<Body>(body)](auto... where) {
        const auto [row, at] = detail::along_row(point, where...);
        for (auto k = row.first; k < row.last; ++k) static_cast<void>(at(k));
      },
      given);
}

/// Calls body(i) once for each i in [first, last).
template <loop_bound First, loop_bound Last, point_function<index_range<index_t<First, Last>>> Body>
void parallel_for(First first, Last last, Body&& body, grain given = {}) {
  parallel_for(index_range{first, last}, std::forward<Body>(body), given);
}

}  // namespace numafork
