#include "machine/cache_lines.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace hwlimits {

#ifdef __x86_64__
void evict_from_caches(std::byte* data, Bytes size) {
  unsigned features = 0;
  unsigned unused = 0;
  __get_cpuid_count(7, 0, &unused, &features, &unused, &unused);
  for (std::byte* line = data; line < data + size; line += 64) {
    // On Intel's cores the older instruction waits for each line, and takes ten times as long.
    if ((features & bit_CLFLUSHOPT) != 0) {
      asm volatile("clflushopt %0" : "+m"(*line));
    } else {
      asm volatile("clflush %0" : "+m"(*line));
    }
  }
  asm volatile("mfence" ::: "memory");
}
#else
void evict_from_caches(std::byte* data, Bytes size) {
  for (std::byte* line = data; line < data + size; line += 64) asm volatile("dc civac, %0" ::"r"(line) : "memory");
  asm volatile("dsb ish" ::: "memory");
}
#endif

}  // namespace hwlimits
