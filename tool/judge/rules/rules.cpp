#include "judge/rules/rules.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "judge/cards.hpp"
#include "judge/rules/examination.hpp"

namespace hwlimits {
namespace {

/// Summaries and pages have lines of their own for a run that stopped and a benchmark that failed.
bool is_about_the_run(const Assessment& check) {
  return check.verdict == Verdict::inconclusive && !check.is_measured;
}

std::vector<const Finding*> same_notes_on_like_cards(const Finding& finding, const Result& result) {
  const auto is_card_note = [](const Finding& one) { return !one.is_warning() && one.on.is_gpu(); };
  std::vector<const Finding*> same;
  for (const auto& other : result.findings) {
    const bool is_twin = is_card_note(finding) && is_card_note(other) && other.id == finding.id &&
                         other.on != finding.on && are_like_cards(result, other.on, finding.on);
    if (is_twin || &other == &finding) same.push_back(&other);
  }
  return same;
}

/// Applies every rule but those of the yardsticks.
void examine(Examination& exam) {
  using enum Area;
  for (const auto& [rules, area] : {std::pair{&judge_run, none},
                                    {&judge_long_loads, none},
                                    {&judge_cpu, cpu},
                                    {&judge_caches_and_pages, none},
                                    {&judge_ram, ram},
                                    {&judge_disk, disk},
                                    {&judge_cards, gpu},
                                    {&judge_card_use, gpu},
                                    {&judge_card_links, gpu},
                                    {&judge_nvlinks, gpu},
                                    {&judge_like_cards, gpu},
                                    {&judge_mpi_steps, mpi},
                                    {&judge_mpi, mpi},
                                    {&judge_counters, none},
                                    {&judge_settings, none}}) {
    exam.area = area;
    rules(exam);
  }
}

std::vector<Assessment> gravest_first(const Examination& exam) {
  std::vector<Assessment> all(exam.assessments.begin(), exam.assessments.end());
  std::ranges::stable_sort(all, std::greater{}, [](const Assessment& one) {
    return std::tuple(one.verdict != Verdict::not_judged, one.verdict, one.risk, one.loss);
  });
  return all;
}

/// Such as "; not judged: the disk and MPI", or nothing.
std::string clause_on(const char* lead, const std::vector<std::string>& parts) {
  return parts.empty() ? "" : fmt::format("; {} {}", lead, listed(parts));
}

}  // namespace

Assessment& Assessment::explain(const std::string& what, const std::string& remedy) {
  if (!is_amiss(verdict)) return *this;
  problem = what;
  const bool may_be_noise = verdict == Verdict::inconclusive && is_measured;
  advice = may_be_noise ? "Noise or other work could explain that, so measure again on an idle machine. " + remedy
                        : remedy;
  return *this;
}

Assessment& Assessment::losing(double share, Risk what_is_at_risk) {
  if (is_amiss(verdict)) std::tie(loss, risk) = std::pair(share, what_is_at_risk);
  return *this;
}

Assessment& Assessment::stored_as(const char* finding_id, Fields seen) {
  if (is_amiss(verdict)) std::tie(finding, evidence) = std::pair(finding_id, std::move(seen));
  return *this;
}

std::vector<Assessment> assess(const Result& result) {
  Examination exam(result);
  examine(exam);
  return gravest_first(exam);
}

std::vector<Finding> findings_for(const Result& result) {
  std::vector<Finding> findings;
  for (const auto& one : assess(result)) {
    const char* severity = one.verdict == Verdict::note ? "info" : "warning";
    if (!one.finding.empty()) findings.push_back({one.finding, one.on, severity, one.message(), one.evidence});
  }
  return findings;
}

Health health_of(const Result& result, const Yardsticks& yardsticks) {
  Examination exam(result);
  examine(exam);
  judge_by_yardsticks(exam, yardsticks);
  Health health{.checks = gravest_first(exam), .coverage = coverage_of(exam, yardsticks)};
  std::erase_if(health.checks, [](const Assessment& one) { return !one.is_check(); });
  health.verdict = verdict_over(health.checks, [](const Assessment& check) {
    return check.verdict == Verdict::not_judged ? Verdict::pass : check.verdict;
  });
  if (health.coverage.has_gap) health.verdict = std::max(health.verdict, Verdict::not_judged);
  return health;
}

std::string Health::line() const {
  if (verdict == Verdict::not_judged) {
    return "Not judged: " +
           (coverage.not_judged.empty() ? "it has no figure that health checks" : listed(coverage.not_judged)) +
           clause_on("no fault in", coverage.judged);
  }
  const auto count = [&](Verdict wanted) -> std::size_t {
    return std::ranges::count(checks, wanted, &Assessment::verdict);
  };
  const std::string gaps = clause_on("not judged:", coverage.not_judged);
  if (verdict != Verdict::pass) {
    std::string worst = said_of(checks.front().on, checks.front().problem);
    if (worst.ends_with('.')) worst.pop_back();
    const std::size_t faults = count(Verdict::fail);
    if (faults > 1) worst += fmt::format(" (and {})", counted(faults - 1, "more fault"));
    return (faults == 0 ? "No verdict: " : "") + worst + gaps;
  }
  const std::size_t passed = count(Verdict::pass);
  const std::size_t warnings = count(Verdict::warn);
  const std::string tally = fmt::format("{} of {}", passed, counted(passed + warnings, "check"));
  const std::string parts = listed(coverage.judged);
  return (coverage.not_measured.empty() ? fmt::format("Healthy: {} of {}", tally, parts)
                                        : fmt::format("No fault in {}: {}", parts, tally)) +
         (warnings > 0 ? ", with " + counted(warnings, "warning") : "") + gaps +
         clause_on("not measured:", coverage.not_measured);
}

const std::vector<std::string>& health_metrics() {
  static const std::vector<std::string> ids{"cpu.clock",
                                            "cpu.flops.fp64",
                                            "l1.core_bandwidth.read",
                                            "l2.core_bandwidth.read",
                                            "l1.latency",
                                            "l2.latency",
                                            "ram.latency",
                                            "ram.bandwidth.triad",
                                            "ram.core_bandwidth.triad",
                                            "disk.bandwidth.read",
                                            "disk.latency.read",
                                            "gpu.flops.fp32",
                                            "gpu.flops.fp64",
                                            "gpu.flops.matrix.fp16",
                                            "gpu.bandwidth.triad",
                                            "gpu.h2d.pinned",
                                            "gpu.d2h.pinned",
                                            "gpu.peer.bandwidth",
                                            "mpi.latency",
                                            "mpi.bandwidth"};
  return ids;
}

std::vector<Notice> notices_of(const Result& result, const Health& health) {
  std::vector<Notice> notices;
  std::set<const Finding*> said;
  for (const auto& check : health.checks) {
    if (!is_amiss(check.verdict) || is_about_the_run(check)) continue;
    const auto stored = std::ranges::find_if(result.findings, [&](const Finding& finding) {
      return finding.id == check.finding && finding.on == check.on && !said.contains(&finding);
    });
    const bool is_stored = stored != result.findings.end();
    if (is_stored) said.insert(&*stored);
    notices.push_back({check.verdict, said_of(check.on, is_stored ? stored->message : check.message())});
  }
  for (const auto& finding : result.findings) {
    if (said.contains(&finding)) continue;
    const auto same = same_notes_on_like_cards(finding, result);
    said.insert(same.begin(), same.end());
    notices.push_back({finding.is_warning() ? Verdict::warn : Verdict::note,
                       same.size() > 1
                           ? fmt::format("{} and {} like it: {}", finding.on, same.size() - 1, finding.message)
                           : said_of(finding.on, finding.message)});
  }
  std::ranges::stable_sort(notices, std::greater{}, &Notice::verdict);
  return notices;
}

}  // namespace hwlimits
