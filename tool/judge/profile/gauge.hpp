// Sets a stretch of a run against the machine's limits.
#pragma once

#include "judge/profile/hot_code.hpp"

namespace hwlimits::profiling {

/// Where a count of FLOP or of RAM's bytes comes from.
enum class Source { counters, cache_misses, samples, user };
const char* name_of(Source source);

/// From this share on, a bus, a disk, RAM or a card counts as full. Real code seldom meets a benchmark's figure.
inline constexpr double full_share = 0.75;
/// Under this share, RAM holds nothing back.
inline constexpr double idle_share = 0.25;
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

  /// Every program spends a moment in each of the ways that samples tell apart.
  bool is_trifle() const {
    return resource >= Resource::ram_latency && resource <= Resource::system_calls && share < 0.02;
  }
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
  Gauge(const Gauge&) = delete;
  Gauge& operator=(const Gauge&) = delete;
  ~Gauge() = default;

  Uses uses(const Interval& stretch) const;
  /// What holds the program back; nothing where the counts cannot tell.
  std::optional<Resource> bound(const Interval& stretch) const;
  /// The same, whatever the cards do. `all` are the stretch's uses.
  std::optional<Resource> host_bound(const Interval& stretch, const Uses& all) const;
  /// Empty for a run without samples.
  Times times(const Interval& stretch) const { return code_.times(stretch, fault_seconds(stretch).value_or(0)); }
  std::optional<double> fault_seconds(const Interval& stretch) const;

  /// Disks do not say whose a request is, so theirs are shared out by the bytes of the whole run.
  DiskUse disk_use(const Interval& stretch) const;
  /// The kernel counts huge pages only for the whole machine. They are taken as the program's as far as it had
  /// faults.
  double huge_fault_seconds(const Interval& stretch) const;
  /// Absent where there is no such count.
  std::optional<Source> flops_source() const { return flops_source_; }
  std::optional<Source> bytes_source() const { return bytes_source_; }
  /// "fp64" or "fp32": the one with more operations, or the one that is assumed where the counters do not say.
  const std::string& precision() const { return precision_; }
  bool assumes_precision() const { return total_.counts.contains(key::flops); }

  const Limits& limits() const { return limits_; }
  const HotCode& code() const { return code_; }
  /// These two are the run's, with the FLOP and the bytes from their best sources.
  const std::vector<Interval>& timeline() const { return timeline_; }
  const Interval& total() const { return total_; }

 private:
  void fill_in_flops();
  void fill_in_bytes();
  void add_times(const Interval& stretch, Uses& uses) const;
  void add_faults(const Interval& stretch, Uses& uses) const;
  void add_arithmetic(const Interval& stretch, Uses& uses) const;
  void add_ram(const Interval& stretch, Uses& uses) const;
  void add_disk(const Interval& stretch, Uses& uses) const;
  void add_card(const Interval& stretch, std::size_t card, Uses& uses) const;
  bool waits_for_disk(const Interval& stretch) const;
  bool starves_a_card(const Uses& uses, std::optional<Resource> hosts_bound) const;
  std::optional<Resource> bound_by_counts(const Interval& stretch, const Uses& uses) const;
  std::string choose_precision() const;

  Limits limits_;
  const Recording& run_;
  HotCode code_;
  std::vector<Interval> timeline_;
  Interval total_;
  std::optional<Source> flops_source_;
  std::optional<Source> bytes_source_;
  bool hides_queueing_;
  std::string precision_;
};

std::optional<double> instructions_a_cycle(const Interval& stretch);

}  // namespace hwlimits::profiling
