// A scratch file that is written through with data that can be checked. Holes and merely reserved blocks read as
// zeros without touching the device, and repeated blocks would be compressed or merged.
#pragma once

#include <random>

#include "harness/benchmark.hpp"
#include "machine/pages.hpp"
#include "machine/scratch.hpp"

namespace hwlimits {

inline constexpr Bytes disk_block = 4 * KiB;

class TestFile {
 public:
  /// Skips, naming the file system in the facts, where the folder is no disk or has no room.
  static Plan plan(const Lab& lab, double seconds, double repeat_seconds);

  /// Takes over the runner's file where there is one. A slow disk gets a shorter file than planned.
  explicit TestFile(Lab& lab);

  const ScratchFile& file() const { return file_; }
  Bytes size() const { return size_; }
  /// What goes with every figure.
  Fields conditions() const;
  std::mt19937_64& random() { return random_; }
  Bytes random_block() { return random_() % (size_ / disk_block) * disk_block; }

  /// What the file holds at `offset`: random bytes, with each block's own offset at its start.
  static void fill(std::byte* buffer, Bytes size, Bytes offset);
  /// Moves a filled buffer to another offset, cheaply enough for a timed loop. The two must differ by whole MiB.
  /// A timed write needs a new `mark`, or the disk could drop it unseen.
  static void stamp(std::byte* buffer, Bytes size, Bytes offset, std::uint64_t mark = 0);
  /// Reads that block back, and throws unless it carries the mark.
  void check_written(Bytes offset, std::uint64_t mark) const;
  /// Throws unless the first and last block of a read carry their offsets. Cheap enough for a timed loop.
  static void check_stamps(const std::byte* buffer, Bytes size, Bytes offset);
  /// Throws unless every byte is right, whatever the marks.
  static void verify(const std::byte* buffer, Bytes size, Bytes offset);

 private:
  void write_through(const Lab& lab, const Mapping& buffer);
  void require_device(Lab& lab, std::byte* buffer);

  Bytes size_;
  ScratchFile file_;
  bool on_network_;
  std::mt19937_64 random_;
};

}  // namespace hwlimits
