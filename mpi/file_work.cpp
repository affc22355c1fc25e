#include "mpi/file_work.hpp"

#include <array>
#include <cstring>
#include <fstream>

#include "machine/clock.hpp"
#include "machine/process.hpp"
#include "machine/scratch.hpp"
#include "support/error.hpp"

namespace hwlimits {
namespace {

/// The work is done at least once, so that even the slowest node gets a figure.
bool goes_on(std::uint64_t done, std::uint64_t most, double until) {
  if (stop_signal() != 0) throw Error("it was stopped");
  return done < most && (done == 0 || now_seconds() < until);
}

}  // namespace

FileWork::FileWork() { std::memcpy(block_.data(), pattern_.sent(), file_block); }

const std::byte* FileWork::block_at(const Extent& extent, Bytes offset) const {
  constexpr Bytes stamp_distance = 4 * KiB;
  for (Bytes at = 0; at < file_block; at += stamp_distance) {
    const std::array stamp{extent.mark, offset + at};
    std::memcpy(block_.data() + at, stamp.data(), sizeof stamp);
  }
  return block_.data();
}

Done FileWork::write(const Extent& extent, double seconds) const {
  const double started = now_seconds();
  const ScratchFile file(extent.file, true);
  Bytes done = 0;
  // The cache would take gigabytes before the deadline, whose sync could then last minutes. So it never holds more
  // than a quarter of the time can write.
  for (Bytes next_sync = 4 * file_block; goes_on(done, extent.size, started + seconds);) {
    file.write(block_at(extent, done), file_block, extent.start + done);
    done += file_block;
    if (done < next_sync) continue;
    file.sync();
    next_sync = done + static_cast<Bytes>(static_cast<double>(done) / (now_seconds() - started) * seconds / 4);
  }
  file.sync();
  const Done all{static_cast<double>(done), now_seconds() - started};
  file.drop_from_cache();
  return all;
}

Done FileWork::read(const Extent& extent, double seconds, const std::string& writer) const {
  const double started = now_seconds();
  const ScratchFile file(extent.file, false);
  Bytes done = 0;
  for (; goes_on(done, extent.size, started + seconds); done += file_block) {
    file.read(pattern_.received(), file_block, extent.start + done);
    if (std::memcmp(pattern_.received(), block_at(extent, done), file_block) != 0)
      throw WrongOutput("the data that {} wrote to the shared file system was read back changed", writer);
  }
  const Done all{static_cast<double>(done), now_seconds() - started};
  file.drop_from_cache();
  return all;
}

void make_sparse_file(const Path& file, Bytes size) {
  const ScratchFile created(file, true);
  std::error_code error;
  std::filesystem::resize_file(file, size, error);
  if (error) throw Error("cannot make a file of {}: {}", format_bytes(size), error.message());
}

Done call_on_files(FileCall call, const Path& folder, std::uint64_t count, double seconds) {
  const double started = now_seconds();
  std::uint64_t done = 0;
  for (; goes_on(done, count, started + seconds); ++done) {
    const Path file = folder / std::to_string(done);
    std::error_code error;
    if (call == FileCall::create && !std::ofstream(file))
      throw Error("cannot create a file: {}", last_error_text());
    if (call == FileCall::stat && std::filesystem::file_size(file, error) != 0)
      throw Error("cannot examine another node's new file: {}", error.message());
    if (call == FileCall::remove && !std::filesystem::remove(file, error))
      throw Error("cannot delete a file: {}", error ? error.message() : "it has vanished");
  }
  return {static_cast<double>(done), now_seconds() - started};
}

}  // namespace hwlimits
