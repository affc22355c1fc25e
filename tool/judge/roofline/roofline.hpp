// The user's own kernels, and where they stand under a machine's roofs.
#pragma once

#include "judge/vocabulary.hpp"
#include "support/units.hpp"

namespace hwlimits {

struct MeasuredRoof {
  Roof roof;
  const Metric* metric;

  /// Whether a library's real product gives it, for want of the peak. Other code may then beat it.
  bool is_library_rate() const { return metric->conditions.contains("library"); }
};

/// A place's roofs of one kind, the lowest first. Each is the highest of the metrics that share its name.
/// There is none where that is only a lower bound.
std::vector<MeasuredRoof> roofs_of(const Result& result, const Place& place, RoofKind kind,
                                   const Vocabulary& vocabulary);

struct UserKernel {
  std::string name;
  double flops = 0;
  double bytes = 0;
  double seconds = 0;
  /// As typed; each may be empty.
  std::string machine{};
  std::string device{};
  std::string precision{};
  std::string remark{};
  /// The file and the line.
  std::string origin{};
  /// 0 for all of the CPU.
  double threads = 0;
};

struct PlacedKernel {
  UserKernel kernel;
  std::size_t machine = 0;
  Place on{};
  /// Such as "FP64"; `assumed` where the file did not say.
  std::string precision{};
  bool assumed = false;
  /// Infinite where only a lower bound of it is known.
  double peak = 0;
  double bandwidth = 0;
  /// The time at the roof over the time taken.
  double share = 0;
  /// "memory" or "compute", or "unknown" for want of the peak.
  std::string bound{};
  /// Why it lies above its roof; empty when it does not.
  std::string flag{};
};

/// On the first machine, unless a row names another. Throws BadInput where the roof was not measured.
std::vector<PlacedKernel> place_kernels(const std::vector<UserKernel>& kernels, const std::vector<Result>& machines,
                                        const Vocabulary& vocabulary);

}  // namespace hwlimits
