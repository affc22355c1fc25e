// Sets a stretch of a run against the machine's limits.
#pragma once

#include "judge/profile/limits.hpp"

namespace hwlimits::profiling {

enum class Resource { cpu, waiting, page_faults, compute, ram_bandwidth, disk, pcie, gpu, gpu_memory };
const char* name_of(Resource resource);

/// From this share on, a bus, a disk, RAM or a card counts as full. Real code seldom meets a benchmark's figure.
inline constexpr double full_share = 0.75;
/// From this many instructions a cycle, a core seldom waits for memory.
inline constexpr double brisk_instructions = 2;

/// One way in which a resource is used, such as one direction of one card's bus.
struct Use {
  Resource resource;
  std::string label;
  double value = 0;
  std::string unit{};
  /// Absent where the limit was not measured.
  std::optional<double> share{};
  /// What the share is of, such as "23.8 GB/s on 1 core".
  std::string whole{};
  /// Then the true share may be far less, and it proves nothing.
  bool is_upper_bound = false;
  std::size_t card = 0;
  bool is_towards_card = false;
};

using Uses = std::vector<Use>;

/// The fullest use of the resource that has a share; null where there is none.
const Use* fullest(const Uses& uses, Resource resource);
/// Of that use; 0 where there is none, or only an upper bound.
double proven_share(const Uses& uses, Resource resource);

/// The program's part of what the disks did.
struct DiskUse {
  double reads = 0;
  double writes = 0;
  double written_bytes = 0;
  double read_seconds = 0;
  double write_seconds = 0;
};

class Gauge {
 public:
  Gauge(const Result& machine, const Recording& run);

  Uses uses(const Interval& stretch) const;
  /// What holds the program back; nothing where the counts cannot tell.
  std::optional<Resource> bound(const Interval& stretch) const;

  /// Disks do not say whose a request is, so theirs are shared out by the bytes of the whole run.
  DiskUse disk_use(const Interval& stretch) const;
  /// The kernel counts huge pages only for the whole machine. They are taken as the program's as far as it had
  /// faults.
  double huge_fault_seconds(const Interval& stretch) const;
  /// Absent where nothing counted it.
  std::optional<double> ram_bytes(const Interval& stretch) const;
  /// False where RAM's traffic is estimated from cache misses.
  bool uses_memory_controllers() const { return uses_memory_controllers_; }
  /// "fp64" or "fp32": the one with more operations, or the one that is assumed where the counters do not say.
  const std::string& precision() const { return precision_; }
  bool assumes_precision() const { return total_.counts.contains(key::flops); }

  const Limits& limits() const { return limits_; }
  const Interval& total() const { return total_; }

 private:
  void add_faults(const Interval& stretch, Uses& uses) const;
  void add_arithmetic(const Interval& stretch, Uses& uses) const;
  void add_ram(const Interval& stretch, Uses& uses) const;
  void add_disk(const Interval& stretch, Uses& uses) const;
  void add_card(const Interval& stretch, std::size_t card, Uses& uses) const;
  bool waits_for_disk(const Interval& stretch) const;
  std::string choose_precision() const;

  Limits limits_;
  const Recording& run_;
  Interval total_;
  bool uses_memory_controllers_;
  bool hides_queueing_;
  std::string precision_;
};

std::optional<double> instructions_a_cycle(const Interval& stretch);

}  // namespace hwlimits::profiling
