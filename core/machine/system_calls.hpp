// The calls into the kernel whose cost is measured. They go round the C++ library, which spins before it sleeps.
#pragma once

#include <atomic>
#include <cstdint>

#include "machine/files.hpp"

namespace hwlimits {

/// Enters the kernel to ask something that takes no work, and gives the answer, which is always the same.
std::int64_t idle_system_call();

/// One thread sleeps on it until another rings, as on a lock or a condition variable.
class Doorbell {
 public:
  Doorbell();

  void ring();
  /// Returns false where it had rung already, so that the thread never slept.
  bool wait();

 private:
  std::atomic<std::uint32_t> has_rung_ = 0;
  /// Only Windows needs one.
  Descriptor event_;
};

}  // namespace hwlimits
