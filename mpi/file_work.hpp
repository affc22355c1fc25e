// One rank's work on a shared file system. Each piece ends at a deadline, or sooner with its size.
#pragma once

#include "machine/files.hpp"
#include "mpi/messages.hpp"

namespace hwlimits {

inline constexpr Bytes file_block = MiB;

struct Done {
  /// Bytes or files.
  double amount = 0;
  double seconds = 0;
};

/// A part of a file. Its data follows from its mark and its place.
struct Extent {
  Path file;
  Bytes start;
  Bytes size;
  std::uint64_t mark;
};

class FileWork {
 public:
  FileWork();

  /// The time includes the last sync. Nothing stays in this node's cache.
  Done write(const Extent& extent, double seconds) const;
  /// Throws WrongOutput, which names the `writer`.
  Done read(const Extent& extent, double seconds, const std::string& writer) const;

 private:
  /// Makes the block that belongs at that offset. No two pages are alike, so none can be deduplicated.
  const std::byte* block_at(const Extent& extent, Bytes offset) const;

  Messages pattern_{file_block};
  Mapping block_{file_block, Pages::huge};
};

void make_sparse_file(const Path& file, Bytes size);

enum class FileCall { create, stat, remove };

/// Makes the call on the empty files 0, 1 and so on of the folder, up to `count`.
Done call_on_files(FileCall call, const Path& folder, std::uint64_t count, double seconds);

}  // namespace hwlimits
