#include "machine/cache_lines.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace hwlimits {
namespace {

#ifdef __x86_64__
bool has_clflushopt() {
  unsigned features = 0;
  unsigned unused = 0;
  __get_cpuid_count(7, 0, &unused, &features, &unused, &unused);
  return (features & bit_CLFLUSHOPT) != 0;
}

void start_eviction(void* line) {
  static const bool is_unordered = has_clflushopt();
  // On Intel's cores the older instruction waits for each line, and takes ten times as long.
  if (is_unordered) {  // NOLINT(bugprone-branch-clone): it does not read the assembly.
    asm volatile("clflushopt (%0)" ::"r"(line) : "memory");
  } else {
    asm volatile("clflush (%0)" ::"r"(line) : "memory");
  }
}

void finish_evictions() { asm volatile("mfence" ::: "memory"); }
#else
void start_eviction(void* line) { asm volatile("dc civac, %0" ::"r"(line) : "memory"); }
void finish_evictions() { asm volatile("dsb ish" ::: "memory"); }
#endif

}  // namespace

void evict_from_caches(std::byte* data, Bytes size) {
  for (Bytes offset = 0; offset < size; offset += 64) start_eviction(data + offset);
  finish_evictions();
}

void evict_from_caches(std::size_t count, const std::function<void*(std::size_t)>& line_at) {
  for (std::size_t i = 0; i < count; ++i) start_eviction(line_at(i));
  finish_evictions();
}

}  // namespace hwlimits
