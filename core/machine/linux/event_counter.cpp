#include "machine/event_counter.hpp"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "machine/library.hpp"
#include "machine/topology.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Null where it is missing or does not start.
const Library* libpfm() {
  static const Library loaded("libpfm.so.4");
  static const bool started = [] {
    auto* start = loaded.find<int()>("pfm_initialize");
    return start != nullptr && start() == 0;
  }();
  return started ? &loaded : nullptr;
}

std::optional<perf_event_attr> encoded_by_libpfm(const std::string& name) {
  // pfm_perf_encode_arg_t, PFM_PLM3 and PFM_OS_PERF_EVENT of pfmlib_perf_event.h and pfmlib.h.
  struct Encoding {
    perf_event_attr* attributes;
    char** full_name = nullptr;
    std::size_t size = sizeof(Encoding);
    std::array<int, 4> answers{};
  };
  constexpr int user_mode = 8;
  constexpr int for_perf_events = 1;
  using Encode = int(const char*, int, int, Encoding*);
  auto* encode = libpfm() != nullptr ? libpfm()->find<Encode>("pfm_get_os_event_encoding") : nullptr;
  // With room to spare, since the library may know a longer structure than these headers do.
  std::array<perf_event_attr, 2> attributes{};
  Encoding encoding{attributes.data()};
  if (encode == nullptr || encode(name.c_str(), user_mode, for_perf_events, &encoding) != 0) return {};
  return attributes.front();
}

std::string why_no_counter(int error_number) {
  if (error_number == ENOENT || error_number == EOPNOTSUPP || error_number == ENODEV || error_number == ENOSYS)
    return "this machine has no hardware counters, like many virtual machines";
  if (error_number != EACCES && error_number != EPERM)
    return "the kernel refuses them: " + error_text(error_number);
  const auto level = leading_integer(read_setting(system_path("/proc/sys/kernel/perf_event_paranoid")));
  if (level > 2)
    return fmt::format("kernel.perf_event_paranoid is {}, and hardware counters need 2 or less", *level);
  return "perf_event_open is forbidden here, as it is in most containers";
}

Descriptor open_perf_event(perf_event_attr attributes, int process, int cpu) {
  attributes.size = sizeof attributes;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  const auto number = syscall(SYS_perf_event_open, &attributes, process, cpu, -1, PERF_FLAG_FD_CLOEXEC);
  if (number < 0) throw Skip("{}", why_no_counter(errno));
  return Descriptor(static_cast<int>(number));
}

Descriptor open_for_descendants(perf_event_attr attributes, int process) {
  attributes.disabled = 1;
  attributes.enable_on_exec = 1;
  attributes.inherit = 1;
  // All that the kernel allows without privileges.
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  return open_perf_event(attributes, process, -1);
}

/// An event as sysfs gives it, such as "event=0x04,umask=0x03". Each term has a format such as "config:8-15".
perf_event_attr encoded_by_sysfs(const Path& unit, const std::string& terms) {
  perf_event_attr attributes{};
  attributes.type = static_cast<std::uint32_t>(leading_integer(read_setting(unit / "type")).value_or(0));
  for (const auto& term : split(terms, ',')) {
    const auto parts = split(term, '=');
    const auto format = split(read_setting(unit / "format" / parts.at(0)), ':');
    if (format.size() != 2 || format[0] != "config") throw Skip("{} has an unknown format", unit.string());
    std::uint64_t value = parts.size() == 2 ? std::strtoull(parts[1].c_str(), nullptr, 0) : 1;
    // Bits are listed as CPUs are.
    for (const int bit : parse_cpu_list(format[1])) {
      attributes.config |= (value & 1) << (bit % 64);
      value >>= 1;
    }
  }
  return attributes;
}

}  // namespace

EventCounter EventCounter::of_process(Common event, int process) {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_HARDWARE;
  attributes.config = event == Common::cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_HW_INSTRUCTIONS;
  if (event == Common::task_clock) {
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_TASK_CLOCK;
  }
  return {open_for_descendants(attributes, process), 1};
}

EventCounter EventCounter::of_process(const std::string& name, int process) {
  const auto attributes = encoded_by_libpfm(name);
  if (!attributes) throw Skip("libpfm4 does not know {} on this processor", name);
  return {open_for_descendants(*attributes, process), 1};
}

std::vector<EventCounter> EventCounter::of_memory_controllers(Direction direction) {
  const std::string verb = direction == Direction::reads ? "read" : "write";
  std::vector<EventCounter> counters;
  for (const auto& unit : list_folder(system_path("/sys/bus/event_source/devices"))) {
    if (!unit.filename().string().starts_with("uncore_imc")) continue;
    // On Intel's servers, and on its newer and older desktops.
    for (const std::string& name : {"cas_count_" + verb, "data_" + verb, "data_" + verb + "s"}) {
      const std::string event = unit / "events" / name;
      if (read_setting(event + ".unit") != "MiB") continue;
      const double bytes = MiB * std::strtod(read_setting(event + ".scale").c_str(), nullptr);
      const perf_event_attr attributes = encoded_by_sysfs(unit, read_setting(event));
      for (const int cpu : parse_cpu_list(read_setting(unit / "cpumask")))
        counters.push_back({open_perf_event(attributes, -1, cpu), bytes});
    }
  }
  if (counters.empty()) throw Skip("the kernel offers no counters of the memory controllers");
  return counters;
}

std::optional<EventReading> EventCounter::read() const {
  std::array<std::uint64_t, 3> values{};
  if (::read(file_.get(), values.data(), sizeof values) != sizeof values) return {};
  return EventReading{scale_ * static_cast<double>(values[0]), 1e-9 * static_cast<double>(values[1]),
                      1e-9 * static_cast<double>(values[2])};
}

bool is_known_event(const std::string& name) { return encoded_by_libpfm(name).has_value(); }

std::string event_names_fault() { return libpfm() == nullptr ? "libpfm4 is not installed" : ""; }

int scalable_vector_bits() {
  const auto bytes = leading_integer(read_setting(system_path("/proc/sys/abi/sve_default_vector_length")));
  return 8 * static_cast<int>(bytes.value_or(0));
}

}  // namespace hwlimits
