// The disk benchmarks' own file, and the file system that it lies on.
#pragma once

#include <optional>
#include <string>

#include "machine/files.hpp"

namespace hwlimits {

struct FileSystem {
  std::string type;
  /// tmpfs accepts direct I/O, so only its type gives it away.
  bool in_memory = false;
  /// ZFS may serve a direct read from its cache, and counts it as one from the device all the same.
  bool always_caches = false;
  /// Whether reads that reach its device show in bytes_read_from_devices().
  bool counts_reads = false;
  /// Another machine serves it, or through FUSE another program.
  bool on_network = false;
  bool writable = false;
  Bytes free = 0;

  static FileSystem at(const Path& folder);
};

/// A file that the kernel removes however the process ends. Throws Skip where the folder refuses it.
Descriptor open_nameless(const Path& folder);

class ScratchFile {
 public:
  /// Throws Skip where the file system refuses direct I/O.
  ScratchFile(Descriptor file, Bytes size);
  /// Only on Linux: a named file through the system's cache, as programs use a shared file system.
  ScratchFile(const Path& file, bool writes);

  void drop_from_cache() const;
  int descriptor() const { return file_.get(); }
  void read(std::byte* into, Bytes size, Bytes offset) const;
  void write(const std::byte* from, Bytes size, Bytes offset) const;
  void sync() const;

 private:
  Descriptor file_;
};

/// Throws Error unless a read or write, whose outcome is a count or minus an error number, moved `size` bytes.
void require_transferred(std::int64_t outcome, Bytes size);

/// By this process so far; nothing where the kernel does not count.
std::optional<Bytes> bytes_read_from_devices();

}  // namespace hwlimits
