// What one stage knows of its job: the nodes, the folder's results, and the job's record.
#pragma once

#include "cluster/job.hpp"
#include "judge/fleet/fleet_verdict.hpp"

namespace hwlimits {

class RunningJob {
 public:
  /// Throws BadInput outside a job.
  explicit RunningJob(const SlurmRequest& request);

  /// It reads only the files that have come since the last call.
  Fleet& fleet();
  /// It points into the fleet, and holds until that is next asked for.
  FleetVerdict verdict();
  /// The job's nodes that have a whole result.
  std::vector<std::string> alive();
  /// Those of them that can all join one launch, which a single dead link would hang.
  std::vector<std::string> reachable();

  /// A gap that leaves the fleet without a verdict.
  void add_doubt(const MetricSpec& metric, const std::string& reason);
  /// One that does not.
  void add_note(const std::string& message);
  /// Data that arrived changed, which fails the fleet.
  void add_wrong_output(const std::string& message);
  void finish();

  const SlurmRequest& request;
  const FleetFolder folder;
  const std::vector<std::string> nodes;

 private:
  void save_record() const;

  Path record_file_;
  Result record_;
  std::optional<Fleet> fleet_;
  std::set<Path> read_files_;
  std::optional<Spec> spec_;
};

/// The result that a benchmark's ranks printed. Throws Skip, WrongOutput or Error with the benchmark's own reason.
Result result_of_ranks(const Outcome& outcome, const std::string& benchmark);

}  // namespace hwlimits
