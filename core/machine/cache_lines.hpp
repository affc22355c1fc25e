#pragma once

#include <cstddef>
#include <functional>

#include "support/units.hpp"

namespace hwlimits {

/// Writes these bytes back to RAM and drops them from every cache.
void evict_from_caches(std::byte* data, Bytes size);
/// The same for `count` lines that lie apart.
void evict_from_caches(std::size_t count, const std::function<void*(std::size_t)>& line_at);

/// Nothing after it starts until every other core can see this thread's stores. The fences that compilers emit only
/// keep the order, so some cores fetch the next store's line meanwhile and hide the wait.
inline void full_fence() {
#ifdef __x86_64__
  asm volatile("mfence; lfence" ::: "memory");
#else
  asm volatile("dsb ish" ::: "memory");
#endif
}

}  // namespace hwlimits
