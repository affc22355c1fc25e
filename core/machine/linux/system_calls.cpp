#include "machine/system_calls.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace hwlimits {

std::int64_t idle_system_call() { return getppid(); }

Doorbell::Doorbell() = default;

void Doorbell::ring() {
  has_rung_ = 1;
  syscall(SYS_futex, &has_rung_, FUTEX_WAKE_PRIVATE, 1);
}

bool Doorbell::wait() {
  bool has_slept = false;
  while (has_rung_.exchange(0) == 0)
    has_slept = syscall(SYS_futex, &has_rung_, FUTEX_WAIT_PRIVATE, 0, nullptr) == 0;
  return has_slept;
}

}  // namespace hwlimits
