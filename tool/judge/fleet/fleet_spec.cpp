// Holds every node, every link and the fabric as a whole to a spec.
#include <fmt/format.h>

#include "judge/fleet/fleet_rules.hpp"
#include "judge/spec/check.hpp"

namespace hwlimits {
namespace {

std::string spec_subject(const Requirement& line) {
  return fmt::format("the spec's {} {}", line.term.spec.id, line.text());
}

void judge_fabric_line(const Requirement& line, const Metric& metric, const std::string& subject,
                       FleetVerdict& verdict) {
  const LineCheck check = check_figure(line, metric, Result());
  if (check.verdict == Verdict::fail) {
    verdict.bad_paths.push_back(
        fmt::format("{} fails {} with {}. {}", subject, spec_subject(line), check.measured, check.advice));
  } else if (check.verdict != Verdict::pass) {
    verdict.doubt(spec_subject(line) + " is " + name_of(check.verdict));
  }
}

/// A line on a metric over pairs holds for the worst pair.
void judge_worst_link(const Requirement& line, const Fleet& fleet, FleetVerdict& verdict) {
  const auto& [spec, readings] = fleet.links.at(line.term.spec.id);
  const double sign = spec.better == Better::lower ? 1 : -1;
  const auto& [pair, worst] =
      *std::max_element(readings.begin(), readings.end(),
                        [&](const auto& a, const auto& b) { return sign * a.second.best < sign * b.second.best; });
  const Figure figure{worst.best, std::min(worst.best, worst.optimistic), std::max(worst.best, worst.optimistic)};
  const std::string subject =
      fmt::format("The worst link, {} to {},", fleet.link_nodes[pair.first], fleet.link_nodes[pair.second]);
  judge_fabric_line(line, {spec.id, host, figure, spec.unit, spec.better}, subject, verdict);
}

}  // namespace

void judge_by_spec(const Spec& spec, const Fleet& fleet, FleetVerdict& verdict) {
  Spec of_nodes = spec;
  of_nodes.lines.clear();
  for (const auto& line : spec.lines) {
    const std::string& id = line.term.spec.id;
    if (!line.required) continue;
    if (fleet.links.contains(id)) {
      judge_worst_link(line, fleet, verdict);
    } else if (fleet.whole.contains(id)) {
      judge_fabric_line(line, fleet.whole.at(id), "The fabric", verdict);
    } else {
      of_nodes.lines.push_back(line);
    }
  }
  for (const auto& entry : fleet.nodes) {
    const std::string& node = entry.first;
    for (const auto& line : check_spec(of_nodes, best_of(fleet, node)).lines) {
      const std::string subject = spec_subject(line.requirement);
      if (line.verdict == Verdict::fail) {
        verdict.blame(node, fmt::format("Fails {} with {}. {}", subject, line.measured, line.advice));
      } else if (line.verdict != Verdict::pass) {
        verdict.doubt(subject + " is " + name_of(line.verdict), node);
      }
    }
  }
}

}  // namespace hwlimits
