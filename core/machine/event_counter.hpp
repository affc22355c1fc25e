// The processor's event counters. Their names come from libpfm4, which is loaded at run time, and from the kernel.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/files.hpp"

namespace hwlimits {

/// Totals. With more events than counters the kernel lets them take turns, so `running` is less than `enabled`.
struct EventReading {
  double count = 0;
  double enabled_seconds = 0;
  double running_seconds = 0;
};

/// Every factory throws Skip that says why there is no such counter.
class EventCounter {
 public:
  /// The last is the kernel's own clock of CPU time, in nanoseconds, which needs no hardware.
  enum class Common { cycles, instructions, task_clock };

  /// These two count a process and its descendants in user mode, from its next exec. Process 0 is this one.
  static EventCounter of_process(Common event, int process);
  /// `name` is libpfm4's, such as "FP_ARITH_INST_RETIRED:SCALAR_DOUBLE".
  static EventCounter of_process(const std::string& name, int process);

  /// By an x86 event's number and mask, for processors that are newer than libpfm4.
  static EventCounter of_process(unsigned number, unsigned mask, int process);
  /// It runs only while the process is on a small core of one of Intel's hybrid processors.
  static EventCounter of_small_cores(int process);

  enum class Direction { reads, writes };
  /// One for each memory controller. They count bytes, and those of the whole machine.
  static std::vector<EventCounter> of_memory_controllers(Direction direction);

  std::optional<EventReading> read() const;

 private:
  EventCounter(Descriptor file, double scale) : file_(std::move(file)), scale_(scale) {}

  Descriptor file_;
  double scale_;
};

/// Whether libpfm4 knows an event of this name on this processor.
bool is_known_event(const std::string& name);
/// Why no name is known; empty where libpfm4 is there.
std::string event_names_fault();
/// The bits in an SVE register; 0 without SVE.
int scalable_vector_bits();

}  // namespace hwlimits
