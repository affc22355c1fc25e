#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "machine/scratch.hpp"

namespace hwlimits {

struct IoRequest {
  bool write;
  std::byte* buffer;
  Bytes size;
  Bytes offset;
};

/// Keeps many reads or writes of one file in flight. Destroying it waits for them, so it must end before their
/// buffers.
class IoQueue {
 public:
  IoQueue() = default;
  IoQueue(const IoQueue&) = delete;
  IoQueue& operator=(const IoQueue&) = delete;
  virtual ~IoQueue() = default;

  /// io_uring, or native AIO where that is blocked, as in Docker. Throws Skip where both are.
  static std::unique_ptr<IoQueue> open(const ScratchFile& file, unsigned depth);

  virtual const char* engine() const = 0;
  /// `slot` is below the depth, and has no other request in flight.
  virtual void add(unsigned slot, const IoRequest& request) = 0;
  /// Submits what was added, waits for at least one request, and lists up to `most` slots that are done.
  virtual void complete(std::vector<unsigned>& done, unsigned most) = 0;
};

}  // namespace hwlimits
