// What the whole machine does, and the counters that Windows keeps from programs.
#include "machine/activity.hpp"

#include "machine/event_counter.hpp"
#include "machine/windows/win32.hpp"
#include "support/error.hpp"
// It needs Windows's header first.
#include <winioctl.h>

namespace hwlimits {
namespace {

/// A disk that is opened for neither reading nor writing needs no administrator.
std::optional<DISK_PERFORMANCE> performance_of(const Path& disk) {
  const Descriptor device = own_handle(CreateFileW(disk.c_str(), 0, share_all, nullptr, OPEN_EXISTING, 0, nullptr));
  DISK_PERFORMANCE done{};
  DWORD size = 0;
  if (!device ||
      !DeviceIoControl(handle_of(device), IOCTL_DISK_PERFORMANCE, nullptr, 0, &done, sizeof done, &size, nullptr))
    return {};
  return done;
}

[[noreturn]] void refuse_counters() { throw Skip("Windows gives programs no hardware counters"); }

}  // namespace

Disks::Disks() {
  constexpr int most_disks = 32;
  for (int number = 0; number < most_disks; ++number) {
    if (const Path disk = fmt::format(R"(\\.\PhysicalDrive{})", number); performance_of(disk))
      files_.push_back(disk);
  }
}

std::optional<DiskActivity> Disks::read() const {
  if (files_.empty()) return {};
  DiskActivity sum;
  const auto add = [](DiskActivity::Direction& to, DWORD requests, LARGE_INTEGER bytes, LARGE_INTEGER ticks) {
    to = {to.requests + requests, to.bytes + static_cast<double>(bytes.QuadPart),
          to.seconds + seconds_of_ticks(ticks.QuadPart)};
  };
  for (const Path& disk : files_) {
    const auto done = performance_of(disk);
    if (!done) return {};
    add(sum.reads, done->ReadCount, done->BytesRead, done->ReadTime);
    add(sum.writes, done->WriteCount, done->BytesWritten, done->WriteTime);
  }
  return sum;
}

std::optional<double> machine_huge_faults() { return {}; }
double transparent_page_bytes() { return 0; }

std::optional<double> machine_cpu_seconds() {
  FILETIME idle{};
  FILETIME kernel{};
  FILETIME user{};
  if (!GetSystemTimes(&idle, &kernel, &user)) return {};
  // The kernel's time includes the idle time.
  return seconds_of(kernel) + seconds_of(user) - seconds_of(idle);
}

EventCounter EventCounter::of_process(Common /*event*/, int /*process*/) { refuse_counters(); }
EventCounter EventCounter::of_process(const std::string& /*name*/, int /*process*/) { refuse_counters(); }
EventCounter EventCounter::of_process(unsigned /*number*/, unsigned /*mask*/, int /*process*/) {
  refuse_counters();
}
EventCounter EventCounter::of_small_cores(int /*process*/) { refuse_counters(); }
std::vector<EventCounter> EventCounter::of_memory_controllers(Direction /*direction*/) { refuse_counters(); }
// NOLINTNEXTLINE(readability-convert-member-functions-to-static): Linux's reads its file.
std::optional<EventReading> EventCounter::read() const { return {}; }
bool is_known_event(const std::string& /*name*/) { return false; }
std::string event_names_fault() { return ""; }
int scalable_vector_bits() { return 0; }

}  // namespace hwlimits
