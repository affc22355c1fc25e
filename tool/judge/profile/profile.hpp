// What was seen of a user's program, and the limits to set it against. docs/profile.md describes the file.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "judge/profile/spot.hpp"
#include "result/result.hpp"
#include "support/units.hpp"

namespace hwlimits::profiling {

enum class Resource {
  cpu,
  waiting,
  page_faults,
  compute,
  ram_bandwidth,
  ram_latency,
  contention,
  spinning,
  system_calls,
  disk,
  pcie,
  gpu,
  gpu_memory,
  gpu_starved
};
const char* name_of(Resource resource);
inline const char* bound_name(std::optional<Resource> bound) { return bound ? name_of(*bound) : "unknown"; }

/// Amounts that add up over time, by their keys in the file. What was not counted is absent.
using Counts = std::map<std::string, double>;

namespace key {
inline constexpr const char* user_seconds = "user_seconds";
inline constexpr const char* system_seconds = "system_seconds";
/// For which threads were ready, but had no CPU.
inline constexpr const char* queued_seconds = "queued_seconds";
/// For which the busiest thread ran or was ready.
inline constexpr const char* busiest_seconds = "busiest_seconds";
/// For which no thread ran or was ready. Busy CPUs at other times must not hide it, so it is counted by itself.
inline constexpr const char* idle_seconds = "idle_seconds";
/// The CPU time of the threads that lived long enough to be seen. Only their time in the queue is known.
inline constexpr const char* seen_seconds = "seen_seconds";
/// How often those threads were given a CPU.
inline constexpr const char* turns = "turns";
/// For which the program was stopped, as by Ctrl-Z. That is no part of an interval's time.
inline constexpr const char* stopped_seconds = "stopped_seconds";
/// For which some thread was in an uninterruptible wait.
inline constexpr const char* blocked_seconds = "blocked_seconds";
inline constexpr const char* minor_faults = "minor_faults";
inline constexpr const char* major_faults = "major_faults";
inline constexpr const char* read_bytes = "read_bytes";
inline constexpr const char* written_bytes = "written_bytes";

// The whole machine's.
inline constexpr const char* machine_cpu_seconds = "machine_cpu_seconds";
inline constexpr const char* machine_huge_faults = "machine_huge_faults";
inline constexpr const char* machine_huge_fault_bytes = "machine_huge_fault_bytes";
inline constexpr const char* disks_reads = "disks_reads";
inline constexpr const char* disks_read_bytes = "disks_read_bytes";
inline constexpr const char* disks_read_seconds = "disks_read_seconds";
inline constexpr const char* disks_writes = "disks_writes";
inline constexpr const char* disks_written_bytes = "disks_written_bytes";
inline constexpr const char* disks_write_seconds = "disks_write_seconds";
inline constexpr const char* ram_read_bytes = "ram_read_bytes";
inline constexpr const char* ram_written_bytes = "ram_written_bytes";

// From the cores' counters.
inline constexpr const char* cycles = "cycles";
inline constexpr const char* instructions = "instructions";
inline constexpr const char* missed_bytes = "missed_bytes";
/// As far as the processor tells them apart, the precision and the width follow: "flops.fp64.256".
inline constexpr const char* flops = "flops";

// No recording has these, which the gauge fills in.
inline constexpr const char* ram_bytes = "ram_bytes";
/// The kernel's time for calls of which no sample tells where they were made.
inline constexpr const char* unplaced_call_seconds = "unplaced_call_seconds";
/// The kernel's time that page faults can explain, and that the samples show no system call for.
inline constexpr const char* fault_seconds = "fault_seconds";

// A whole card's.
inline constexpr const char* to_card_bytes = "to_card_bytes";
inline constexpr const char* from_card_bytes = "from_card_bytes";
inline constexpr const char* busy_seconds = "busy_seconds";
inline constexpr const char* memory_busy_seconds = "memory_busy_seconds";
}  // namespace key

/// With all whose keys continue this one after a dot. Nothing where there is none.
std::optional<double> count_of(const Counts& counts, const std::string& key);

struct Interval {
  double seconds = 0;
  /// The most that was seen.
  double resident_bytes = 0;
  Counts counts{};
  /// In the order of the run's cards.
  std::vector<Counts> cards{};
  /// By the places of the run's spots.
  std::map<int, double> samples{};

  Interval& operator+=(const Interval& more);
  bool has(const std::string& key) const { return count_of(counts, key).has_value(); }
  /// These two give 0 for what was not counted.
  double operator[](const std::string& key) const { return count_of(counts, key).value_or(0); }
  double rate(const std::string& key) const { return (*this)[key] / seconds; }

  double cpu_seconds() const { return (*this)[key::user_seconds] + (*this)[key::system_seconds]; }
  double busy_cpus() const { return cpu_seconds() / seconds; }
  /// Those that it would have kept busy, had no other program been in the way.
  double wanted_cpus() const { return busy_cpus() + rate(key::queued_seconds); }
  /// It is known only for a whole run.
  double others_cpu_seconds() const { return std::max(0.0, (*this)[key::machine_cpu_seconds] - cpu_seconds()); }
  /// Whose limits apply to it: the busy ones, or else one, less what other programs took of that.
  double cpus_at_hand() const { return std::max({busy_cpus(), 1 - rate(key::queued_seconds), 0.1}); }
};

struct Card {
  std::string address;
  std::string name{};
  /// Whether the program used it, where that could be told.
  std::optional<bool> is_used{};
  bool traffic_is_upper_bound = false;

  bool counts() const { return is_used.value_or(true); }
};

/// As it was last seen.
struct Thread {
  int process = 0;
  int id = 0;
  std::string name{};
  double user_seconds = 0;
  double system_seconds = 0;
  double queued_seconds = 0;

  double cpu_seconds() const { return user_seconds + system_seconds; }
};

/// One run of the program.
struct Recording {
  /// What --threads asked for; 0 without it.
  int thread_count = 0;
  /// The logical CPUs and the physical cores that it could use.
  int cpus = 1;
  int cores = 1;
  int exit_status = 0;
  double peak_resident_bytes = 0;
  /// The CPU time that watching took.
  double watching_seconds = 0;
  /// Why some or all hardware counts are missing.
  std::string counters_fault{};
  /// The least share of the time for which an event had a counter.
  double counted_share = 1;
  double threads_seen = 0;
  /// The busiest first.
  std::vector<Thread> threads{};
  std::vector<Card> cards{};
  std::vector<Interval> timeline{};
  /// The CPUs' worth of time that a cgroup granted.
  std::optional<double> cpu_quota{};
  /// It was interrupted, or an earlier run had taken its input. So its time says nothing of the whole job.
  bool is_partial = false;
  /// The hottest first.
  std::vector<Spot> spots{};
  std::vector<Rank> ranks{};
  /// Why the program was not sampled.
  std::string sampling_fault{};
  CacheSizes caches{};
  /// The times of all the runs at this count of threads, of which this is the middle one. Empty for a single run.
  std::vector<double> repeats{};
  /// The totals that the user gave.
  std::optional<double> typed_flops{};
  std::optional<double> typed_bytes{};

  Interval total() const;
};

struct Profile {
  Tool tool;
  std::string started{};
  std::vector<std::string> command{};
  /// The facts, figures and curves that give the limits.
  Result machine{};
  /// One, or one for each count of --threads in rising order. The last is the one that is judged.
  std::vector<Recording> runs{};
  /// On how it was made.
  std::vector<std::string> remarks{};
  /// How many of the program's arguments the two commands lack.
  std::size_t arguments_left_out = 0;

  /// The program's command is the end of the tool's.
  void leave_out_arguments() {
    const std::size_t count = command.size() - 1;
    arguments_left_out += count;
    command.resize(1);
    tool.command.resize(tool.command.size() - std::min(count, tool.command.size()));
  }
};

/// The program's time and memory, with the facts of its machine.
Result program_figures(const Profile& profile);

}  // namespace hwlimits::profiling
