#include "judge/fleet/fleet.hpp"

#include <tuple>

#include "judge/facts.hpp"
#include "judge/spec/check.hpp"
#include "support/error.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::optional<NodePair> node_pair(const std::string& place) {
  constexpr std::string_view lead = "node:";
  const auto arrow = place.find(">node:");
  if (!place.starts_with(lead) || arrow == std::string::npos) return {};
  NodePair pair(place.substr(lead.size(), arrow - lead.size()), place.substr(arrow + 1 + lead.size()));
  return pair.first == pair.second ? std::nullopt : std::optional(pair);
}

/// Total, so that the order of the files cannot matter.
bool is_fuller(const Result& a, const Result& b) {
  const auto rank = [](const Result& result) {
    std::string facts;
    for (const auto& fact : result.facts) facts += fact.value.text();
    return std::tuple(~result.benchmarks.size(), ~result.metrics.size(), !result.complete, result.started, facts);
  };
  return rank(a) < rank(b);
}

/// The value that most of a group has for each fact; none where they do not agree.
std::vector<Fact> usual_facts(const Fleet& fleet, const Group& group) {
  std::map<std::pair<std::string, std::string>, std::vector<const Fact*>> all;
  for (const auto& node : group.nodes) {
    for (const auto& fact : fleet.nodes.at(node).front().facts) all[{fact.on, fact.id}].push_back(&fact);
  }
  std::vector<Fact> usual;
  for (auto& [key, facts] : all) {
    // A value that more than half have is also the median.
    const auto middle = facts.begin() + static_cast<std::ptrdiff_t>(facts.size() / 2);
    std::nth_element(facts.begin(), middle, facts.end(),
                     [](const Fact* a, const Fact* b) { return a->value.data < b->value.data; });
    const std::size_t agreeing =
        std::count_if(facts.begin(), facts.end(), [&](const Fact* fact) { return same_value(*fact, **middle); });
    if (2 * agreeing > group.nodes.size()) usual.push_back(**middle);
  }
  return usual;
}

/// The facts in which each node at fault differs from its group, and its own warnings.
void explain_faults(const Fleet& fleet, FleetVerdict& verdict) {
  for (const auto& group : verdict.groups) {
    std::optional<std::vector<Fact>> usual;
    for (const auto& node : group.nodes) {
      const auto fault = verdict.bad_nodes.find(node);
      if (fault == verdict.bad_nodes.end()) continue;
      if (!usual) usual = usual_facts(fleet, group);
      const Result& result = fleet.nodes.at(node).front();
      for (const auto& fact : *usual) {
        const Fact* own = result.fact(fact.id, fact.on);
        if (own != nullptr && same_value(*own, fact)) continue;
        fault->second.odd_facts.push_back(
            {subject_of(fact), own != nullptr ? contrast_fact(*own, fact) : "absent", contrast_fact(fact, fact)});
      }
      for (const auto& finding : result.findings) {
        if (finding.severity == "warning")
          fault->second.warnings.push_back(finding.on == host ? finding.message
                                                              : finding.on + ": " + finding.message);
      }
    }
  }
}

void apply_spec(const Spec& spec, const Fleet& fleet, FleetVerdict& verdict) {
  for (const auto& [node, results] : fleet.nodes) {
    Result best = results.front();
    for (std::size_t i = 1; i < results.size(); ++i) keep_better(best, results[i]);
    for (const auto& line : check_spec(spec, best).lines) {
      const std::string subject =
          fmt::format("the spec's {} {}", line.requirement.term.spec.id, line.requirement.text());
      if (!line.requirement.required || line.verdict == Verdict::pass) continue;
      if (line.verdict == Verdict::fail) {
        verdict.bad_nodes[node].others.push_back(
            fmt::format("Fails {} with {}. {}", subject, line.measured, line.advice));
      } else {
        verdict.doubt(subject + " is " + name_of(line.verdict), node);
      }
    }
  }
}

}  // namespace

std::uint32_t Fleet::number_of(const std::string& node) {
  const auto [found, is_new] = numbers_.try_emplace(node, link_nodes.size());
  if (is_new) link_nodes.push_back(node);
  return found->second;
}

void Fleet::add(Result result) {
  if (const auto hostlist = result.fact_text("slurm.nodes"); !hostlist.empty()) {
    for (auto& node : parse_hostlist(hostlist)) expected.insert(std::move(node));
    if (!last_job || std::tie(last_job->started, last_job->name) < std::tie(result.started, result.name))
      last_job = std::move(result);
    return;
  }
  vocabulary.add(result);
  result.descriptions = std::vector<MetricSpec>();
  bool has_links = false;
  for (auto& metric : result.metrics) {
    metric.figure.samples = {};
    const auto pair = node_pair(metric.on);
    has_links = has_links || pair;
    if (!pair || metric.better == Better::neither || metric.figure.value < 0) continue;
    LinkMetric& link = links[metric.id];
    if (link.readings.empty()) link.spec = {metric.id, metric.unit, metric.better, metric.label};
    link.readings[{number_of(pair->first), number_of(pair->second)}].add(metric.figure, link.spec.better);
  }
  for (const auto& gap : result.unmeasured) {
    const auto pair = node_pair(gap.on);
    has_links = has_links || pair;
    if (pair) broken_links[unordered(*pair)] = std::max(broken_links[unordered(*pair)], gap.reason);
  }
  std::erase_if(result.metrics, [](const Metric& metric) { return is_pair(metric.on); });
  if (has_links && result.metrics.empty()) return;
  result.metrics.shrink_to_fit();
  result.curves = {};
  auto& known = nodes[result.name];
  known.insert(std::upper_bound(known.begin(), known.end(), result, is_fuller), std::move(result));
}

std::vector<NumberPair> Fleet::measured_pairs() const {
  std::vector<NumberPair> pairs;
  for (const auto& link : links) {
    for (const auto& [pair, readings] : link.second.readings)
      pairs.emplace_back(std::minmax(pair.first, pair.second));
  }
  sort_and_dedupe(pairs);
  return pairs;
}

std::vector<std::string> FleetVerdict::nodes_at_fault() const {
  std::vector<std::string> names;
  for (const auto& node : bad_nodes) names.push_back(node.first);
  std::sort(names.begin(), names.end(), natural_less);
  return names;
}

Verdict FleetVerdict::verdict() const {
  if (!bad_nodes.empty() || !bad_links.empty() || !bad_paths.empty()) return Verdict::fail;
  return doubts.empty() && missing.empty() ? Verdict::pass : Verdict::inconclusive;
}

FleetVerdict judge_fleet(const Fleet& fleet, const std::optional<Spec>& spec) {
  FleetVerdict verdict;
  judge_nodes(fleet, !spec, verdict);
  judge_links(fleet, verdict);
  if (spec) apply_spec(*spec, fleet, verdict);
  explain_faults(fleet, verdict);

  std::set<std::string> known = fleet.expected;
  if (!fleet.nodes.empty()) known.insert(fleet.link_nodes.begin(), fleet.link_nodes.end());
  std::copy_if(known.begin(), known.end(), std::back_inserter(verdict.missing),
               [&](const auto& node) { return !fleet.nodes.contains(node); });
  if (fleet.nodes.empty()) verdict.doubt("there is no node's result");
  for (const auto& message : fleet.damaged) verdict.doubt("damaged file: " + message);
  for (const auto& message : fleet.ignored) verdict.notes.push_back("Ignored " + message);
  if (fleet.last_job && !fleet.last_job->complete)
    verdict.doubt(
        fleet.last_job->name +
        " has not run to its end; if it was stopped, submit again to this folder to measure what is missing");
  if (fleet.last_job) {
    for (const auto& gap : fleet.last_job->unmeasured) verdict.doubt(gap.reason);
  }
  return verdict;
}

}  // namespace hwlimits
