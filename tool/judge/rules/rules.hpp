// The one engine of rules. Each rule reads a result and yields assessments. A result's findings, its health, the
// notices of a summary and the faults of `node-check` and `fleet` are all views of those.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/spec/spec.hpp"
#include "judge/verdict.hpp"
#include "result/result.hpp"

namespace hwlimits {

/// What a problem threatens, from the least grave.
enum class Risk { speed, wear, broken_run, data, wrong_answers, lost_part };

/// What a verdict can cover.
enum class Area { none, cpu, ram, disk, gpu, mpi };

struct Assessment {
  /// A check has the id of its metric or fact, and anything else that of its finding.
  std::string id{};
  Place on = host;
  Verdict verdict = Verdict::not_judged;
  /// Only a check has a label, and with it a value, bounds and their basis.
  std::string label{};
  std::optional<Value> value{};
  std::string unit = unit::number;
  /// What passes. That is wider than what is usual, which the basis gives.
  std::optional<double> expected_low{};
  std::optional<double> expected_high{};
  /// Where the bounds come from, or why there are none.
  std::string basis{};
  /// What was seen. A check has it only where it is amiss, and then with advice and without a full stop.
  std::string problem{};
  std::string advice{};
  /// The id under which a result file stores it, if it does.
  std::string finding{};
  Fields evidence{};
  Risk risk = Risk::speed;
  /// The share of the speed that is lost. It orders problems of one risk.
  double loss = 0;
  /// Whether it judges work that was done, and not only a setting or a counter.
  bool is_measured = false;
  Area area = Area::none;

  bool is_check() const { return !label.empty(); }
  std::string message() const { return advice.empty() ? problem : problem + ". " + advice; }

  /// These three change only a check that is amiss.
  Assessment& explain(const std::string& what, const std::string& remedy);
  Assessment& losing(double share, Risk what_is_at_risk = Risk::speed);
  Assessment& stored_as(const char* finding_id, Fields seen = {});
};

/// What a verdict was asked to cover.
enum class Remit { topics_run, whole_machine, facts };

/// What a machine is held to, beside its hardware's own ratings.
struct Yardsticks {
  Remit remit = Remit::topics_run;
  /// Its own earlier result, or a like machine's.
  std::optional<Result> baseline{};
  std::optional<Spec> spec{};
  Vocabulary vocabulary{};
  /// These two are given where the run was kept from some of the CPUs or the GPUs, which are not lost for that.
  std::optional<std::size_t> cpus_online{};
  bool hides_gpus = false;
};

/// The gravest come first, and the checks that were not judged last.
std::vector<Assessment> assess(const Result& result);

/// Gives what a new result stores: warnings first, then notes.
std::vector<Finding> findings_for(const Result& result);

/// The parts of a machine by their names, such as "the CPU" or "4 GPUs".
struct Coverage {
  std::vector<std::string> judged;
  /// These were to be covered, and have no verdict.
  std::vector<std::string> not_judged;
  /// These were not to be covered, but the word "Healthy" needs them.
  std::vector<std::string> not_measured;
  /// Whether the CPU, the RAM or a card is among those not judged, or no figure was judged where one was to be.
  bool has_gap = false;
};

/// Whether a machine is normal for its hardware. docs/health.md gives each band's basis.
struct Health {
  Verdict verdict = Verdict::not_judged;
  std::vector<Assessment> checks;
  Coverage coverage{};

  /// Such as "Healthy: 14 of 14 checks of the CPU and RAM", or the worst problem.
  std::string line() const;
};

Health health_of(const Result& result, const Yardsticks& yardsticks = {});

/// The metrics that the checks read, so that `health` measures nothing else.
const std::vector<std::string>& health_metrics();

/// A problem or a note, as a summary or a page gives it.
struct Notice {
  Verdict verdict;
  std::string text;
};

/// Gives the result's findings as they are stored, and the checks that are amiss and that it does not store. The
/// worst come first, and a note that like cards share is given once.
std::vector<Notice> notices_of(const Result& result, const Health& health);

}  // namespace hwlimits
