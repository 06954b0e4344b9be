#include <numafork/loops/chunks.hpp>

#include "boundary.hpp"
#include "grid.hpp"

namespace detail = numafork::detail;

numafork_status numafork_parallel_for(int64_t first, int64_t last, numafork_body* body,
                                      void* data) {
  const detail::foreign_call call;
  return detail::guarded([&] {
    const numafork::index_range<std::int64_t> range{first, last};
    detail::for_chunks(range.size(), call.with(&detail::needed(body, "body")),
                       [=](std::uint64_t from, std::uint64_t to) {
                         detail::call_back(body, range[from], range[to], data);
                       });
  });
}

numafork_status numafork_parallel_for_box(const numafork_box* box, numafork_box_body* body,
                                          void* data) {
  const detail::foreign_call call;
  return detail::guarded([&] {
    std::uint64_t points = 0;
    const detail::grid space{detail::needed(box, "box"), points};
    detail::for_chunks(points, call.with(&detail::needed(body, "body")),
                       [=](std::uint64_t from, std::uint64_t to) {
                         space.for_parts(from, to, [&](const numafork_box& part, std::uint64_t) {
                           detail::call_back(body, &part, data);
                         });
                       });
  });
}
