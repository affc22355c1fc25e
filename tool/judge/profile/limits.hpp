// The figures of a result that a program is set against.
#pragma once

#include "judge/profile/profile.hpp"

namespace hwlimits::profiling {

/// The part of a result that Limits reads.
Result limits_in(const Result& result);

/// A curve over threads at this count: between its points on a line, and level beyond them.
std::optional<double> curve_at(const Result& machine, CurveId id, double threads);

/// Each is absent where it was not measured. `cores` are those that the program keeps busy.
class Limits {
 public:
  explicit Limits(const Result& machine) : machine_(machine) {}

  std::optional<double> figure(const std::string& id, const Place& on = host) const;
  /// `precision` is "fp64" or "fp32".
  std::optional<double> flops(const std::string& precision, double cores) const;
  /// The same for a loop of such instructions. 0 vector bits are scalars.
  std::optional<double> roof(int precision_bits, int vector_bits, double cores) const;
  std::optional<double> ram_reads(double cores) const;
  /// Reads and writes together, in their best mix.
  std::optional<double> ram_traffic(double cores) const;
  /// The least working set in which a random access takes so many times the last cache's latency.
  std::optional<double> bytes_at_latency(double factor) const;
  /// With its share of the unmapping, and of the queue for the kernel's locks.
  std::optional<double> fault_seconds(double cores) const;
  /// What one of those cores takes for each byte of a fresh huge page.
  std::optional<double> huge_fault_seconds(double cores) const;

  /// Gives the card's place in the result, or else one that has no figure. `among` is the number of cards that were
  /// watched.
  Place place_of(const Card& card, std::size_t among) const;

 private:
  std::optional<double> on_cores(const std::string& one_core, const std::string& all_cores, double cores) const;

  const Result& machine_;
};

}  // namespace hwlimits::profiling
