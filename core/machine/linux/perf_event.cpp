#include "machine/linux/perf_event.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::string why_no_event(const perf_event_attr& attributes, int error_number) {
  if (error_number == ENOENT || error_number == EOPNOTSUPP || error_number == ENODEV || error_number == ENOSYS) {
    return attributes.type == PERF_TYPE_SOFTWARE
               ? "this kernel has no perf events"
               : "this machine has no hardware counters, like many virtual machines";
  }
  if (error_number != EACCES && error_number != EPERM) return "the kernel refuses: " + error_text(error_number);
  const auto level = leading_integer(read_setting(system_path("/proc/sys/kernel/perf_event_paranoid")));
  if (level > 2)
    return fmt::format("kernel.perf_event_paranoid is {}; `sysctl kernel.perf_event_paranoid=2` allows it", *level);
  return "perf_event_open is forbidden here; in a container, --cap-add PERFMON allows it";
}

}  // namespace

Descriptor open_perf_event(perf_event_attr attributes, int process, int cpu, int leader) {
  attributes.size = sizeof attributes;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  const auto number = syscall(SYS_perf_event_open, &attributes, process, cpu, leader, PERF_FLAG_FD_CLOEXEC);
  if (number < 0) throw Skip("{}", why_no_event(attributes, errno));
  return Descriptor(static_cast<int>(number));
}

Descriptor open_for_descendants(perf_event_attr attributes, int process, int cpu, int leader) {
  attributes.disabled = attributes.enable_on_exec = leader < 0 ? 1 : 0;
  attributes.inherit = 1;
  // That is all that the kernel allows without privileges.
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  return open_perf_event(attributes, process, cpu, leader);
}

}  // namespace hwlimits
