#include <numafork/mpi/codec.hpp>

#include <algorithm>
#include <stdexcept>

#include "channel.hpp"

namespace numafork::mpi {

void writer::write_bytes(std::span<const std::byte> some) {
  // Room for the padding, or sending a large message would copy it once more.
  const std::size_t needed = bytes_.size() + some.size() + detail::channel::unit;
  if (needed > bytes_.capacity()) bytes_.reserve(std::max(needed, 2 * bytes_.size()));
  bytes_.insert(bytes_.end(), some.begin(), some.end());
}

void detail::throw_short_message() {
  throw std::length_error{"numafork: a codec read more than it wrote"};
}

}  // namespace numafork::mpi
