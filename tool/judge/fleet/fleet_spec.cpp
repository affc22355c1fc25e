// Holds every node, every link and the fabric as a whole to a spec.
#include <fmt/format.h>

#include "judge/fleet/fleet_rules.hpp"
#include "judge/spec/check.hpp"

namespace hwlimits {
namespace {

std::string spec_subject(const Requirement& line) {
  return fmt::format("the spec's {} {}", line.term.spec.id, line.text());
}

struct CheckOfAll {
  LineCheck check;
  /// What it speaks of, at the start of a sentence.
  std::string subject{};
  std::optional<NodePair> link{};
};

CheckOfAll check_of_all(const Requirement& line, const Fleet& fleet) {
  const std::string& id = line.term.spec.id;
  if (fleet.whole.contains(id)) {
    const char* subject = id.starts_with("shared_disk.") ? "The shared file system" : "The fabric";
    return {check_figure(line, fleet.whole.at(id), Result()), subject};
  }
  if (!fleet.links.contains(id)) return {{.requirement = line}};
  // A line on a metric over pairs holds for the worst pair.
  const auto& [spec, readings] = fleet.links.at(id);
  const double sign = spec.better == Better::lower ? 1 : -1;
  const auto& [pair, worst] =
      *std::max_element(readings.begin(), readings.end(),
                        [&](const auto& a, const auto& b) { return sign * a.second.best < sign * b.second.best; });
  const Figure figure{worst.best, std::min(worst.best, worst.optimistic), std::max(worst.best, worst.optimistic)};
  const NodePair link(fleet.link_nodes[pair.first], fleet.link_nodes[pair.second]);
  return {check_figure(line, {spec.id, host, figure, spec.unit, spec.better}, Result()),
          fmt::format("The worst link, {} to {},", link.first, link.second), link};
}

ContractLine judge_all_at_once(const Requirement& line, const Fleet& fleet, FleetVerdict& verdict) {
  const auto [check, subject, link] = check_of_all(line, fleet);
  const auto is_that_link = [&link = link](const LinkFault& fault) {
    return link && fault.nodes == unordered(*link);
  };
  if (line.required && check.verdict == Verdict::fail) {
    if (std::ranges::none_of(verdict.bad_links, is_that_link))
      verdict.bad_paths.push_back(
          fmt::format("{} fails {} with {}. {}", subject, spec_subject(line), check.measured, check.advice));
  } else if (line.required && check.verdict != Verdict::pass) {
    verdict.doubt(spec_subject(line) + " is " + name_of(check.verdict));
  }
  return {line, check.verdict, check.measured + (link ? fmt::format(", {} to {}", link->first, link->second) : "")};
}

/// Each node has figures of the shared file system too, but a line is about all at once.
bool is_about_all(const std::string& id, const Fleet& fleet) {
  return fleet.links.contains(id) || fleet.whole.contains(id) || id.starts_with("shared_disk.") ||
         id.starts_with("mpi.congested.");
}

/// Counts one line's verdicts, and keeps its worst node.
class LineTally {
 public:
  explicit LineTally(ContractLine& line) : line_(&line) {}

  void add(const std::string& node, const LineCheck& check) {
    const bool is_first = line_->nodes.empty();
    ++line_->nodes[check.verdict];
    const bool wants_less = line_->line.relation == Relation::at_most || line_->line.relation == Relation::below;
    const double value = check.figure.value_or(Figure()).value;
    const std::pair badness(check.verdict, wants_less ? value : -value);
    if (!is_first && badness <= worst_) return;
    worst_ = badness;
    line_->verdict = check.verdict;
    const bool names_node = check.figure || check.verdict != Verdict::pass;
    line_->evidence = check.measured.empty() || !names_node ? check.measured : check.measured + ", " + node;
  }

 private:
  ContractLine* line_;
  std::pair<Verdict, double> worst_;
};

void judge_node_by(const LineCheck& line, const std::string& node, const Fleet& fleet, FleetVerdict& verdict) {
  if (!line.requirement.required || line.verdict == Verdict::pass) return;
  const std::string subject = spec_subject(line.requirement);
  const Term& term = line.requirement.term;
  if (line.figure && fleet.nodes.at(node).size() == 1) verdict.nodes_to_repeat[node].insert(term.benchmark);
  if (line.verdict != Verdict::fail) return verdict.doubt(subject + " is " + name_of(line.verdict), node);
  verdict.blame(node, {term.spec.id, fmt::format("Fails {} with {}. {}", subject, line.measured, line.advice),
                       NamedFault::Kind::line, line.missed_on.size() > 1 ? host : line.on});
}

}  // namespace

void judge_by_spec(const Spec& spec, const Fleet& fleet, FleetVerdict& verdict) {
  auto& lines = verdict.contract.emplace(Contract{spec.name}).lines;
  lines.reserve(spec.lines.size());
  Spec of_nodes = spec;
  of_nodes.lines.clear();
  std::vector<LineTally> tallies;
  for (const auto& line : spec.lines) {
    if (is_about_all(line.term.spec.id, fleet)) {
      lines.push_back(judge_all_at_once(line, fleet, verdict));
    } else {
      of_nodes.lines.push_back(line);
      tallies.emplace_back(lines.emplace_back(ContractLine{line}));
    }
  }
  for (const auto& entry : fleet.nodes) {
    const Check check = check_spec(of_nodes, best_of(fleet, entry.first));
    for (std::size_t i = 0; i < tallies.size(); ++i) {
      tallies[i].add(entry.first, check.lines[i]);
      judge_node_by(check.lines[i], entry.first, fleet, verdict);
    }
  }
  // A node without a result has met no line.
  for (auto& line : lines) {
    if (line.nodes.empty() || verdict.missing.empty()) continue;
    line.nodes[Verdict::not_measured] += verdict.missing.size();
    line.verdict = std::max(line.verdict, Verdict::not_measured);
  }
}

}  // namespace hwlimits
