#pragma once

#include <linux/perf_event.h>

#include "machine/files.hpp"

namespace hwlimits {

/// Throws Skip that says what forbids it. A CPU or a process of -1 means any.
Descriptor open_perf_event(perf_event_attr attributes, int process, int cpu, int leader = -1);
/// For a process and its descendants in user mode, from its next exec. With a leader, it runs while that does.
Descriptor open_for_descendants(perf_event_attr attributes, int process, int cpu = -1, int leader = -1);

}  // namespace hwlimits
