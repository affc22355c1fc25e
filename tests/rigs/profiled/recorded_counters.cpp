// Preloaded, it gives a machine hardware counters that replay set rates. Each event is really opened, as the
// kernel's software clock of the same process tree, and a reading is that clock times the event's rate.
//
// HWLIMITS_FAKE_COUNTERS has entries TYPE:CONFIG=RATE[@SHARE] between spaces. TYPE and CONFIG are
// perf_event_attr's, in hexadecimal, and only CONFIG's event and mask count. RATE is per CPU second, or per second
// for an event of the whole machine. SHARE is the time for which it has a counter. An event without an entry counts
// nothing. "refuse=N" fails every event with error number N. Sampling fails too, unless "sample" is among them.
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {

struct Replay {
  bool is_open;
  double rate;
  double share;
  /// Of an event of the whole machine, which needs privileges and so is not really opened.
  std::uint64_t opened_at;
};

/// By descriptor.
std::array<Replay, 1024> replays;

template <class Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::uint64_t nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(time.tv_nsec);
}

Replay replay_of(const char* settings, const perf_event_attr& event) {
  std::array<char, 40> name{};
  const int length = std::snprintf(name.data(), name.size(), "%x:%llx=", event.type, event.config & 0xffff);
  const char* entry = std::strstr(settings, name.data());
  if (entry == nullptr) return {true, 0, 1, 0};
  char* rest = nullptr;
  const double rate = std::strtod(entry + length, &rest);
  return {true, rate, *rest == '@' ? std::strtod(rest + 1, nullptr) : 1, 0};
}

long open_replayed(const char* settings, perf_event_attr event, int process, unsigned long flags) {
  if (const char* refusal = std::strstr(settings, "refuse=")) {
    errno = static_cast<int>(std::strtol(refusal + std::strlen("refuse="), nullptr, 10));
    return -1;
  }
  if (event.sample_period != 0) {
    errno = EPERM;
    return -1;
  }
  Replay replay = replay_of(settings, event);
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  if (process == -1) replay.opened_at = nanoseconds();
  const long file = process == -1
                        ? open("/dev/zero", O_RDONLY | O_CLOEXEC)
                        : next<long(long, ...)>("syscall")(SYS_perf_event_open, &event, process, -1, -1, flags);
  if (file >= 0) replays.at(file) = replay;
  return file;
}

Replay* replay_at(int file) {
  return static_cast<std::size_t>(file) < replays.size() && replays[file].is_open ? &replays[file] : nullptr;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" long syscall(long number, ...) noexcept {
  va_list list;
  va_start(list, number);
  std::array<long, 6> given{};
  for (long& one : given) one = va_arg(list, long);
  va_end(list);
  const char* settings = std::getenv("HWLIMITS_FAKE_COUNTERS");
  if (number != SYS_perf_event_open || settings == nullptr)
    return next<long(long, ...)>("syscall")(number, given[0], given[1], given[2], given[3], given[4], given[5]);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how a system call takes it
  const auto* event = reinterpret_cast<const perf_event_attr*>(given[0]);
  if (event->sample_period != 0 && std::strstr(settings, "sample") != nullptr)
    return next<long(long, ...)>("syscall")(number, given[0], given[1], given[2], given[3], given[4]);
  return open_replayed(settings, *event, static_cast<int>(given[1]), static_cast<unsigned long>(given[4]));
}

extern "C" ssize_t read(int file, void* into, size_t size) {
  const ssize_t got = next<ssize_t(int, void*, size_t)>("read")(file, into, size);
  const Replay* replay = replay_at(file);
  if (replay == nullptr || got != 3 * sizeof(std::uint64_t)) return got;
  auto* values = static_cast<std::uint64_t*>(into);
  const auto enabled = static_cast<double>(replay->opened_at != 0 ? nanoseconds() - replay->opened_at : values[0]);
  values[0] = static_cast<std::uint64_t>(1e-9 * enabled * replay->share * replay->rate);
  values[1] = static_cast<std::uint64_t>(enabled);
  values[2] = static_cast<std::uint64_t>(enabled * replay->share);
  return got;
}

extern "C" int close(int file) {
  if (Replay* replay = replay_at(file)) replay->is_open = false;
  return next<int(int)>("close")(file);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
