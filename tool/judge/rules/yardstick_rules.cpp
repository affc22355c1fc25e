// A machine against its own earlier result and against a spec. With no peers and few samples, as between two jobs,
// only gross faults can be told.
#include <algorithm>
#include <cmath>

#include "analysis/noise.hpp"
#include "judge/equipment.hpp"
#include "judge/facts.hpp"
#include "judge/rules/examination.hpp"
#include "judge/spec/check.hpp"

namespace hwlimits {
namespace {

void add_problem(Examination& exam, const std::string& id, Verdict verdict, const std::string& problem,
                 bool is_measured, Risk risk) {
  exam.add({id, host, verdict, id}).explain(problem, {}).losing(0, risk).is_measured = is_measured;
}

/// The result, with the counts of the whole machine where the run had only some of its CPUs.
Result with_hidden_cpus(Result result, const Yardsticks& yardsticks) {
  if (!yardsticks.cpus_online) return result;
  const double cores = result.fact_number("cpu.cores").value_or(1);
  const double online = result.fact_number("cpu.cores_online").value_or(0);
  std::erase_if(result.facts, [](const Fact& fact) { return fact.id == "cpu.cores" || fact.id == "cpu.threads"; });
  if (online >= cores) result.set({"cpu.cores", host, std::llround(online)});
  result.set({"cpu.threads", host, *yardsticks.cpus_online});
  return result;
}

void judge_against_baseline(Examination& exam, const Result& now, const Yardsticks& yardsticks) {
  Result baseline = *yardsticks.baseline;
  if (yardsticks.hides_gpus)
    std::erase_if(baseline.facts, [](const Fact& fact) { return fact.on.is_gpu() || fact.id == "gpu.count"; });
  for (const auto& loss : lost_parts(now, baseline, "the baseline has"))
    add_problem(exam, "parts", Verdict::fail, loss.text, false, Risk::lost_part);

  const auto is_known = [](const std::optional<double>& amount) { return amount.has_value(); };
  bool has_compared = std::ranges::any_of(equipment_of(baseline).amounts, is_known);
  const bool has_same_cores = exam.result.fact_number("cpu.cores") == baseline.fact_number("cpu.cores");
  for (const auto& metric : now.metrics) {
    const Metric* then = baseline.metric(metric.id, metric.on);
    const MetricSpec& spec = yardsticks.vocabulary.spec_of(metric.id);
    if (then == nullptr || spec.headline == Headline::no || metric.better == Better::neither) continue;
    // A job numbers the cards that it sees from 0, so they need not be the baseline's of those numbers.
    if (metric.on == host ? !has_same_cores : yardsticks.hides_gpus) continue;
    if (meaning_of(metric, spec, now) != meaning_of(*then, spec, baseline)) continue;
    has_compared = true;
    const Figure figure = allowing_for_disturbance(metric, spec, now);
    const bool is_slower = metric.better == Better::lower ? clearly_exceeds(figure, then->figure, gross_slowdown)
                                                          : clearly_exceeds(then->figure, figure, gross_slowdown);
    if (!is_slower) continue;
    const std::string subject = with_pci_address(subject_of(metric), metric.on, now);
    add_problem(exam, metric.id, Verdict::fail,
                fmt::format("{} is {}, and was {}", subject, quantity_of(metric), quantity_of(*then)), true,
                Risk::speed);
  }
  if (!has_compared)
    add_problem(exam, "baseline", Verdict::inconclusive, "The baseline has nothing of this node to compare", false,
                Risk::speed);
}

/// Whether what the run was kept from may be all that the line lacks.
bool depends_on_hidden_parts(const LineCheck& line, const Result& result, const Yardsticks& yardsticks) {
  const MetricSpec& spec = line.requirement.term.spec;
  if (spec.subject != Subject::machine || spec.id == "gpu.count")
    return yardsticks.hides_gpus && yardsticks.spec->gpus == GpuRule::any;
  const Metric* metric = result.metric(spec.id);
  return yardsticks.cpus_online && metric != nullptr && metric->conditions.contains("threads");
}

void judge_against_spec(Examination& exam, const Result& now, const Yardsticks& yardsticks) {
  for (const auto& line : check_spec(*yardsticks.spec, now).lines) {
    const Term& term = line.requirement.term;
    const bool is_asked = line.requirement.required && !(term.is_metric() && yardsticks.remit == Remit::facts);
    if (!is_asked || line.verdict == Verdict::pass) continue;
    const std::string wanted = fmt::format("the spec's {} {}", term.spec.id, line.requirement.text());
    const bool is_hidden = depends_on_hidden_parts(line, now, yardsticks);
    if (line.verdict == Verdict::fail && !is_hidden) {
      add_problem(exam, term.spec.id, Verdict::fail, fmt::format("Fails {} with {}", wanted, line.measured),
                  term.is_metric(), Risk::broken_run);
    } else {
      const char* reason = line.verdict == Verdict::not_measured ? "was not measured" : "is too close to call";
      add_problem(
          exam, term.spec.id, Verdict::inconclusive,
          fmt::format("{} {}", wanted, is_hidden ? "needs parts that are hidden from this process" : reason), false,
          Risk::speed);
    }
  }
}

}  // namespace

void judge_by_yardsticks(Examination& exam, const Yardsticks& yardsticks) {
  if (!yardsticks.baseline && !yardsticks.spec) return;
  const Result now = with_hidden_cpus(exam.result, yardsticks);
  if (yardsticks.baseline) judge_against_baseline(exam, now, yardsticks);
  if (yardsticks.spec) judge_against_spec(exam, now, yardsticks);
}

}  // namespace hwlimits
