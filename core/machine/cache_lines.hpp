#pragma once

#include <cstddef>

#include "support/units.hpp"

namespace hwlimits {

/// Writes these bytes back to RAM and drops them from every cache.
void evict_from_caches(std::byte* data, Bytes size);

}  // namespace hwlimits
