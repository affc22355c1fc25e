#include "machine/system_calls.hpp"

#include "machine/windows/win32.hpp"
#include "support/error.hpp"

namespace hwlimits {

/// The numbers of processes and threads are read without entering the kernel.
std::int64_t idle_system_call() { return GetThreadPriority(GetCurrentThread()); }

Doorbell::Doorbell() : event_(own_handle(CreateEventW(nullptr, FALSE, FALSE, nullptr))) {
  if (event_.get() < 0) throw Error("cannot make an event: {}", last_error_text());
}

void Doorbell::ring() {
  has_rung_ = 1;
  SetEvent(handle_of(event_));
}

bool Doorbell::wait() {
  const bool sleeps = has_rung_ == 0;
  WaitForSingleObject(handle_of(event_), INFINITE);
  has_rung_ = 0;
  return sleeps;
}

}  // namespace hwlimits
