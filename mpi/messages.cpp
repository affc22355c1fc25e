#include "mpi/messages.hpp"

#include <cstring>

#include "harness/pattern.hpp"

namespace hwlimits {

Messages::Messages(Bytes capacity) : sent_(capacity, Pages::huge), received_(capacity, Pages::huge) {
  const auto words = sent_.as<std::uint32_t>();
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = pattern(i, 1);
  std::memset(received_.data(), 1, capacity);
}

void Messages::spoil(std::byte* place, Bytes size, Bytes offset) const {
  for (Bytes i = 0; i < size; i += 4 * KiB) place[i] = ~*sent(offset + i);
  if (size > 0) place[size - 1] = ~*sent(offset + size - 1);
}

bool Messages::arrived(const std::byte* place, Bytes size, Bytes offset) const {
  return std::memcmp(place, sent(offset), size) == 0;
}

}  // namespace hwlimits
