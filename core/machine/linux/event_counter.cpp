#include "machine/event_counter.hpp"

#include <unistd.h>

#include <array>

#include "machine/library.hpp"
#include "machine/linux/perf_event.hpp"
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

EventCounter EventCounter::of_process(unsigned number, unsigned mask, int process) {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_RAW;
  attributes.config = mask << 8 | number;
  return {open_for_descendants(attributes, process), 1};
}

EventCounter EventCounter::of_small_cores(int process) {
  const Path unit = system_path("/sys/bus/event_source/devices/cpu_atom");
  if (!has_folder(unit)) throw Skip("the processor has no small cores");
  // That is Intel's architectural count of cycles.
  return {open_for_descendants(encoded_by_sysfs(unit, "event=0x3c"), process), 1};
}

std::vector<EventCounter> EventCounter::of_memory_controllers(Direction direction) {
  const bool reads = direction == Direction::reads;
  const std::string verb = reads ? "read" : "write";
  std::vector<EventCounter> counters;
  for (const auto& unit : list_folder(system_path("/sys/bus/event_source/devices"))) {
    const auto add = [&](const std::string& terms, double bytes) {
      const perf_event_attr attributes = encoded_by_sysfs(unit, terms);
      for (const int cpu : parse_cpu_list(read_setting(unit / "cpumask")))
        counters.push_back({open_perf_event(attributes, -1, cpu), bytes});
    };
    // AMD's units name no events. This is umc_cas_cmd in Linux's tools/perf/pmu-events, which moves one line.
    if (unit.filename().string().starts_with("amd_umc"))
      add(reads ? "event=0x0a,rdwrmask=1" : "event=0x0a,rdwrmask=2", 64);
    if (!unit.filename().string().starts_with("uncore_imc")) continue;
    // These are the names on Intel's servers, from Granite Rapids on for each half of a channel, and on its
    // desktops.
    const std::string cas = "cas_count_" + verb;
    for (const std::string& name : {cas, cas + "_sch0", cas + "_sch1", "data_" + verb, "data_" + verb + "s"}) {
      const std::string event = unit / "events" / name;
      if (read_setting(event + ".unit") == "MiB")
        add(read_setting(event), MiB * std::strtod(read_setting(event + ".scale").c_str(), nullptr));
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
