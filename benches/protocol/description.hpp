// What a benchmark binary says about itself when asked with --describe.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "result/fact_spec.hpp"
#include "result/metric_spec.hpp"
#include "result/result.hpp"
#include "support/units.hpp"

namespace hwlimits {

/// Whether that pass, counted from 1, also draws the costly curves and makes the searches. Two do, so that neither
/// rests on one moment. 0 stands for a benchmark's only pass.
inline bool is_full_pass(unsigned pass) { return pass <= 1 || pass == 3; }

/// What a run would take on this machine with these options.
struct Plan {
  /// Of a full pass.
  double seconds = 0;
  /// Of any other pass; 0 for a benchmark that gets only one.
  double repeat_seconds = 0;
  /// Host memory at the peak.
  Bytes memory = 0;
  Bytes scratch = 0;
  /// Why it cannot run here; empty when it can.
  std::string skip{};
  /// Host facts that the planning turned up. They reach the result even when the benchmark is skipped.
  std::map<FactId, std::string> facts{};
  /// The harness puts the most that are of use here, and the runner then those that it expects to have time for.
  unsigned passes = 1;
  /// For Scope::each_device: the share of `seconds` in which no other card may work. Below 1 the runner starts it
  /// on all cards at once, and above 0 it must then time its work within Gpu::take_turn.
  double solo_share = 1;

  double seconds_of(unsigned count) const {
    double total = 0;
    for (unsigned pass = 1; pass <= count; ++pass) total += is_full_pass(pass) ? seconds : repeat_seconds;
    return total;
  }
  double total_seconds() const { return seconds_of(passes); }
};

/// The solo share of a benchmark that times nothing outside its card.
inline constexpr double stays_on_card = 0;

/// Benchmarks of this topic run only when asked for, and for as long as asked.
inline constexpr const char* sustain_topic = "sustain";
/// These load a cluster's fabric or storage, so they too run only when asked for, or as stages of the Slurm job.
inline constexpr const char* cluster_topic = "cluster";

enum class Scope { whole_host, each_device, all_devices, ranks };

struct Description {
  std::string id;
  std::string topic;
  Scope scope = Scope::whole_host;
  int method_version = 1;
  std::string summary;
  std::string method;
  std::vector<MetricSpec> metrics;
  Plan plan;
};

std::string to_json(const Description& description);
Description parse_description(std::string_view text);

}  // namespace hwlimits
