#include "memory/disk/test_file.hpp"

#include <cstring>

#include "harness/pattern.hpp"

namespace hwlimits {
namespace {

constexpr Bytes smallest_file = 32 * MiB;
constexpr Bytes chunk = 4 * MiB;

constexpr const char* written_key = "scratch_written";

/// A block starts with its stamp, and then the mark of the write that made it.
constexpr Bytes mark_at = sizeof(std::uint64_t);
constexpr Bytes data_at = 2 * sizeof(std::uint64_t);

std::uint64_t stamp_for(Bytes offset) { return ~offset; }

}  // namespace

Plan TestFile::plan(const Lab& lab, double seconds, double repeat_seconds) {
  const FileSystem system = FileSystem::at(lab.options.directory);
  Plan plan{.facts = {{FactId("disk.file_system"), system.type}}};
  if (system.on_network) plan.facts["disk.backing"] = "network";
  const auto written = lab.recall(written_key);
  const Bytes wanted = lab.by_effort(128 * MiB, 512 * MiB, GiB);
  const Bytes size =
      written.empty() ? std::min(wanted, system.free / 2) / smallest_file * smallest_file : written[0];
  if (system.in_memory) {
    plan.facts["disk.backing"] = "memory";
    plan.skip = fmt::format("the scratch folder is on {}, not on a disk", system.type);
  } else if (system.always_caches) {
    plan.facts["disk.backing"] = "cache";
    plan.skip = fmt::format("the scratch folder is on {}, whose cache would pass for the disk", system.type);
  } else if (!system.writable) {
    plan.skip = "the scratch folder is not writable; name another with --dir";
  } else if (size == 0) {
    plan.skip =
        fmt::format("the scratch folder has only {} free; name another with --dir", format_bytes(system.free));
  } else if (lab.memory_budget < smallest_file) {
    plan.skip = "the memory limit is too low for its buffers";
  } else {
    plan = {.seconds = seconds,
            .repeat_seconds = repeat_seconds,
            .memory = smallest_file,
            .scratch = size,
            .facts = plan.facts};
  }
  return plan;
}

TestFile::TestFile(Lab& lab)
    : size_(plan(lab, 0, 0).scratch),
      file_(lab.options.scratch ? Descriptor(*lab.options.scratch) : open_nameless(lab.options.directory), size_),
      on_network_(FileSystem::at(lab.options.directory).on_network),
      // With a fixed seed, each benchmark would read the blocks that the last left in some cache below.
      random_(std::random_device()()) {
  const Mapping buffer(chunk, Pages::huge);
  if (lab.recall(written_key).empty()) write_through(lab, buffer);
  require_device(lab, buffer.data());
}

void TestFile::write_through(const Lab& lab, const Mapping& buffer) {
  fill(buffer.data(), chunk, 0);
  const double deadline = now_seconds() + lab.by_effort(0.5, 1.5, 20.0);
  for (Bytes offset = 0; offset < size_; offset += chunk) {
    stamp(buffer.data(), chunk, offset);
    file_.write(buffer.data(), chunk, offset);
    if ((offset + chunk) % smallest_file == 0 && now_seconds() > deadline) size_ = offset + chunk;
  }
  file_.sync();
  lab.remember(written_key, {size_});
}

/// An overlay may lie on tmpfs.
void TestFile::require_device(Lab& lab, std::byte* buffer) {
  const auto before = bytes_read_from_devices();
  file_.read(buffer, chunk, 0);
  verify(buffer, chunk, 0);
  if (before && FileSystem::at(lab.options.directory).counts_reads &&
      bytes_read_from_devices() < *before + chunk / 2) {
    lab.fact("disk.backing", "memory");
    throw Skip("reads in the scratch folder come from memory, not from a disk");
  }
}

void TestFile::fill(std::byte* buffer, Bytes size, Bytes offset) {
  for (Bytes at = 0; at < size; at += 4) {
    const std::uint32_t word = pattern((offset + at) % MiB, 1);
    std::memcpy(buffer + at, &word, 4);
  }
  stamp(buffer, size, offset);
}

void TestFile::stamp(std::byte* buffer, Bytes size, Bytes offset, std::uint64_t mark) {
  for (Bytes at = 0; at < size; at += disk_block) {
    const std::uint64_t word = stamp_for(offset + at);
    std::memcpy(buffer + at, &word, sizeof word);
    std::memcpy(buffer + at + mark_at, &mark, sizeof mark);
  }
}

void TestFile::check_written(Bytes offset, std::uint64_t mark) const {
  const Mapping block(disk_block, Pages::base);
  file_.read(block.data(), disk_block, offset);
  verify(block.data(), disk_block, offset);
  if (std::memcmp(block.data() + mark_at, &mark, sizeof mark) != 0)
    throw WrongOutput("the disk lost a write at offset {}", offset);
}

Fields TestFile::conditions() const {
  Fields conditions{{"file_size", size_}};
  if (on_network_) conditions["storage"] = "network";
  return conditions;
}

void TestFile::check_stamps(const std::byte* buffer, Bytes size, Bytes offset) {
  for (const Bytes at : {Bytes{0}, size - disk_block}) {
    const std::uint64_t word = stamp_for(offset + at);
    if (std::memcmp(buffer + at, &word, sizeof word) != 0)
      throw WrongOutput("the disk returned the wrong block at offset {}", offset + at);
  }
}

void TestFile::verify(const std::byte* buffer, Bytes size, Bytes offset) {
  std::vector<std::byte> expected(disk_block);
  for (Bytes at = 0; at < size; at += disk_block) {
    fill(expected.data(), disk_block, offset + at);
    std::copy(buffer + at + mark_at, buffer + at + data_at, expected.data() + mark_at);
    if (std::memcmp(buffer + at, expected.data(), disk_block) != 0)
      throw WrongOutput("the disk returned wrong data at offset {}", offset + at);
  }
}

}  // namespace hwlimits
