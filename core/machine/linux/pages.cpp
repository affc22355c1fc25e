#include "machine/pages.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>

#include "machine/files.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

Bytes huge_page_size() {
  static const auto size = static_cast<Bytes>(
      leading_integer(read_setting("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size")).value_or(2 * MiB));
  return size;
}

Bytes round_up(Bytes size, Bytes step) { return (size + step - 1) / step * step; }

}  // namespace

Bytes base_page_size() { return static_cast<Bytes>(sysconf(_SC_PAGESIZE)); }

Mapping::Mapping(Bytes size, Pages pages) : size_(size) {
  const Bytes alignment = pages == Pages::huge ? huge_page_size() : base_page_size();
  // A 512 MiB huge page, as on Arm with 64 KiB pages, would overrun a small buffer's share of memory.
  const Bytes usable = round_up(size, alignment <= 2 * MiB ? alignment : base_page_size());
  // Inaccessible margins keep the kernel from merging neighbours, which would blur their page counts.
  reserved_size_ = usable + 2 * alignment;
  reserved_ = mmap(nullptr, reserved_size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (reserved_ == MAP_FAILED) throw Error("cannot map {}: {}", format_bytes(size), error_text(errno));
  data_ = static_cast<std::byte*>(reserved_) + alignment - reinterpret_cast<std::uintptr_t>(reserved_) % alignment;
  if (mprotect(data_, usable, PROT_READ | PROT_WRITE) != 0) {
    const int cause = errno;
    munmap(reserved_, reserved_size_);
    throw Error("cannot allocate {}: {}", format_bytes(size), error_text(cause));
  }
  if (pages != Pages::ordinary) madvise(data_, usable, pages == Pages::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

Mapping::Mapping(Bytes size, int file_descriptor) : reserved_size_(size), size_(size) {
  posix_fadvise(file_descriptor, 0, 0, POSIX_FADV_DONTNEED);
  reserved_ = mmap(nullptr, size, PROT_READ, MAP_SHARED, file_descriptor, 0);
  if (reserved_ == MAP_FAILED) throw Skip("this file system cannot map files: {}", error_text(errno));
  data_ = static_cast<std::byte*>(reserved_);
  madvise(data_, size, MADV_RANDOM);
}

Mapping::~Mapping() { munmap(reserved_, reserved_size_); }

Bytes Mapping::page_size_obtained() const {
  const std::string maps = "\n" + read_setting("/proc/self/smaps");
  const auto start = maps.find(fmt::format("\n{:08x}-", reinterpret_cast<std::uintptr_t>(data_)));
  if (start == std::string::npos) return base_page_size();
  const auto entry = std::string_view(maps).substr(start, 2048);
  const auto resident = leading_integer(keyed_value(entry, "Rss")).value_or(0);
  const auto huge = leading_integer(keyed_value(entry, "AnonHugePages")).value_or(0);
  return huge > 0 && huge * 10 >= resident * 9 ? huge_page_size() : base_page_size();
}

FaultCounts faults_of_this_thread() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return {usage.ru_minflt, usage.ru_majflt};
}

}  // namespace hwlimits
