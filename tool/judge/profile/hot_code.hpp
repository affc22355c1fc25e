// What the samples say: which limit each spot of a program meets, and its FLOP and traffic.
#pragma once

#include "judge/profile/limits.hpp"

namespace hwlimits::profiling {

/// CPU seconds by their bound.
using Times = std::map<std::optional<Resource>, double>;

struct JudgedSpot {
  const Spot* spot = nullptr;
  double user_seconds = 0;
  /// The CPUs that worked meanwhile, and at least one.
  double cpus = 1;
  /// What must stay in the caches for it to find its data there.
  double data_bytes = 0;
  std::optional<Resource> bound{};
  /// For a second of its CPU time. It is 0 where the data lies in the caches, and absent where it is not known.
  std::optional<double> ram_rate{};
  /// Of the limit, with the lines that are read only to be overwritten.
  std::optional<double> ram_share{};
};

struct HotFunction {
  std::string name;
  std::string file{};
  std::string line{};
  /// Of the CPU time.
  double share = 0;
  std::optional<Resource> bound{};
  /// These three are for a second of its CPU time, and so for one core.
  std::optional<double> flop_rate{};
  std::optional<double> ram_rate{};
  double access_rate = 0;
  int precision_bits = 0;
  int vector_bits = 0;
};

/// Such as "solve" or "libz+0x3d40".
std::string function_name(const Spot& spot);

class HotCode {
 public:
  HotCode(const Limits& limits, const Recording& run);

  bool any() const { return !spots_.empty(); }
  const std::vector<JudgedSpot>& spots() const { return spots_; }
  /// Turns an interval's samples into CPU seconds, as all that follows expects them. `fault_seconds` is what its
  /// page faults are known to cost.
  void add_times(Interval& interval, double fault_seconds) const;
  Times times(const Interval& stretch, double fault_seconds) const;
  /// Null where no spot of the stretch has that bound.
  const JudgedSpot* hottest(const Interval& stretch, std::optional<Resource> bound) const;
  /// The hottest first.
  std::vector<HotFunction> functions(const Interval& total) const;

  /// Each is true if its estimate covers nearly all the time that may have any.
  bool knows_flops() const;
  bool knows_traffic() const;
  /// By precision and width, as the counters give them.
  Counts flops(const Interval& stretch) const;
  double ram_bytes(const Interval& stretch) const;

 private:
  void judge(JudgedSpot& judged) const;
  void judge_stream(JudgedSpot& judged, bool is_cached, bool is_in_ram) const;
  double cached_bytes(double cpus) const;
  double uncached_bytes(double cpus, bool is_scattered) const;

  const Limits& limits_;
  CacheSizes caches_;
  std::vector<JudgedSpot> spots_;
};

}  // namespace hwlimits::profiling
