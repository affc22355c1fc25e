#include <fmt/format.h>

#include "judge/facts.hpp"
#include "render/outputs.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

using TextLines = std::vector<std::string>;

/// --json has them all.
constexpr std::size_t most_slow_figures = 6;

std::string times_text(std::size_t count) {
  if (count == 1) return "once";
  return count == 2 ? "twice" : fmt::format("{} times", count);
}

std::string slow_subject(const Slowness& slow) {
  if (slow.on.ends().front().kind() == Place::Kind::node) {
    TextLines names;
    for (const auto& end : slow.on.ends()) names.push_back(end.name());
    return slow.metric.id + " " + join(names, ">");
  }
  const std::string subject = subject_of(Unmeasured{slow.metric.id, slow.on, {}, {}});
  return slow.pci_address.empty() ? subject : fmt::format("{} ({})", subject, slow.pci_address);
}

/// `yardstick` has a place for the value that it is held against.
std::string slow_text(const Slowness& slow, const char* yardstick, const std::string& basis) {
  const double typical = slow.norm.typical;
  const double factor = slow.metric.better == Better::lower ? slow.value / typical : typical / slow.value;
  const bool is_gross = factor > 2 && factor < 1e6;
  const std::string loss =
      is_gross ? fmt::format("{:.1f} times", factor) : format_percent(slow.norm.shortfall(slow.value));
  const std::string shown_unit = display_unit(slow.metric);
  return fmt::format("{}: {} against {} ({} worse{})", slow_subject(slow), format_quantity(slow.value, shown_unit),
                     fmt::format(fmt::runtime(yardstick), format_quantity(typical, shown_unit)), loss, basis);
}

constexpr const char* against_peers = "a typical {}";
constexpr const char* against_past = "{} in the baseline";

void add_slow_lines(const std::vector<Slowness>& slow, const char* yardstick, TextLines& lines) {
  for (std::size_t i = 0; i < std::min(most_slow_figures, slow.size()); ++i)
    lines.push_back(slow_text(slow[i], yardstick, "; measured " + times_text(slow[i].measurements)));
  if (slow.size() > most_slow_figures)
    lines.push_back("and " + counted(slow.size() - most_slow_figures, "more slow figure"));
}

TextLines node_fault_lines(const NodeFault& fault) {
  TextLines lines = fault.others;
  for (const auto& run : fault.failed) lines.push_back(subject_of(run) + " failed: " + run.reason);
  add_slow_lines(fault.slow, against_peers, lines);
  add_slow_lines(fault.slower, against_past, lines);
  for (const auto& fact : fault.odd_facts)
    lines.push_back(
        fmt::format("Differs: {} is {}, where its peers have {}", fact.subject, fact.value, fact.usual));
  append(lines, fault.warnings);
  return lines;
}

/// Nodes of which the same is said share an entry.
List node_entries(const FleetVerdict& verdict) {
  std::map<TextLines, std::vector<std::string>> nodes;
  std::vector<TextLines> order;
  for (const auto& name : verdict.nodes_at_fault()) {
    const TextLines lines = node_fault_lines(verdict.bad_nodes.at(name));
    if (nodes[lines].empty()) order.push_back(lines);
    nodes[lines].push_back(name);
  }
  List entries;
  for (const auto& lines : order) entries.push_back({"", Verdict::fail, format_hostlist(nodes[lines]), lines});
  return entries;
}

List link_entries(const std::vector<LinkFault>& links, Verdict tone) {
  List entries;
  for (const auto& link : links) {
    TextLines& lines =
        entries.emplace_back(Item{.tone = tone, .name = link.nodes.first + " to " + link.nodes.second}).lines;
    if (!link.reason.empty()) lines.push_back(link.reason);
    add_slow_lines(link.slow, against_peers, lines);
  }
  return entries;
}

List suspect_entries(const FleetVerdict& verdict) {
  List entries;
  for (const auto& name : verdict.suspect_nodes()) {
    TextLines& lines = entries.emplace_back(Item{.name = name}).lines;
    add_slow_lines(verdict.suspects.at(name).slow, against_peers, lines);
    add_slow_lines(verdict.suspects.at(name).slower, against_past, lines);
  }
  append(entries, link_entries(verdict.suspect_links, Verdict::note));
  return entries;
}

std::string tier_text(const Tier& tier, std::size_t index) {
  TextLines figures;
  if (tier.latency) figures.push_back(format_quantity(*tier.latency, unit::seconds));
  if (tier.bandwidth) figures.push_back(format_quantity(*tier.bandwidth, unit::bandwidth));
  const std::array names{"on one switch", "between switches", "between groups", "between larger groups"};
  return join(figures, " and ") + " " + names.at(index);
}

TextLines measured_lines(const Fleet& fleet, const FleetVerdict& verdict) {
  TextLines lines;
  for (const auto& group : verdict.groups)
    lines.push_back(fmt::format("{} of {}: {}", counted(group.nodes.size(), "node"), group.hardware,
                                format_hostlist(group.nodes)));
  const FabricShape& fabric = verdict.fabric;
  if (const std::size_t count = fleet.link_nodes.size(); count > 1 && !fabric.text.empty()) {
    lines.push_back(fmt::format("{} of {} possible links: {}{}", verdict.measured_links, count * (count - 1) / 2,
                                fabric.text, fabric.source == "slurm" ? ", by Slurm's topology" : ""));
    TextLines tiers;
    for (std::size_t index = 0; index < fabric.tiers.size(); ++index) {
      if (fabric.tiers[index].latency || fabric.tiers[index].bandwidth)
        tiers.push_back(tier_text(fabric.tiers[index], index));
    }
    if (!tiers.empty()) lines.push_back("A typical link: " + join(tiers, "; "));
  }
  append(lines, fabric.loaded);
  if (!verdict.earliest.empty()) lines.push_back("Date: " + fleet_dates(verdict));
  return lines;
}

TextLines difference_lines(const std::vector<FactDifference>& differences, const char* contrast) {
  TextLines lines;
  for (const auto& [fact, nodes] : differences)
    lines.push_back(
        fmt::format("{}: {} is {}, {} {}", format_hostlist(nodes), fact.subject, fact.value, contrast, fact.usual));
  return lines;
}

TextLines baseline_lines(const FleetVerdict& verdict) {
  const BaselineChanges& changes = *verdict.baseline;
  TextLines lines;
  for (const auto& slow : changes.fleet_wide)
    lines.push_back("Slower all over the fleet: " + slow_text(slow, against_past, ""));
  if (lines.empty())
    lines.push_back(fmt::format("No figure is slower all over the {} compared.", counted(changes.nodes, "node")));
  std::vector<std::string> slower;
  for (const auto& [name, fault] : verdict.bad_nodes) {
    if (!fault.slower.empty()) slower.push_back(name);
  }
  if (!slower.empty()) lines.push_back("Slower than they were: " + format_hostlist(slower));
  append(lines, difference_lines(changes.facts, "and was"));
  return lines;
}

TextLines doubt_lines(const FleetVerdict& verdict) {
  TextLines lines;
  for (const auto& [reason, names] : verdict.doubts)
    lines.push_back(names.empty() ? reason : format_hostlist(names) + ": " + reason);
  return lines;
}

List standing_alone(const TextLines& lines, Verdict tone = Verdict::note) {
  List entries;
  for (const auto& line : lines) entries.push_back({line, tone});
  return entries;
}

}  // namespace

std::string fleet_dates(const FleetVerdict& verdict) {
  const std::string first = verdict.earliest.substr(0, 10);
  const std::string last = verdict.latest.substr(0, 10);
  return first == last ? first : first + " to " + last;
}

std::string fleet_headline(const Fleet& fleet, const FleetVerdict& verdict) {
  const std::string all = counted(fleet.nodes.size(), "node") + " and " + counted(verdict.measured_links, "link");
  if (verdict.verdict() == Verdict::pass) return fmt::format("PASS: no fault in {}.", all);
  if (verdict.verdict() != Verdict::fail) {
    TextLines gaps;
    if (!verdict.suspects.empty())
      gaps.push_back(counted(verdict.suspects.size(), "node") + " must be measured again");
    if (!verdict.missing.empty()) gaps.push_back(counted(verdict.missing.size(), "node") + " gave no result");
    // What follows a semicolon is advice, which the list of doubts gives.
    for (const auto& [reason, nodes] : verdict.doubts)
      gaps.push_back((nodes.empty() ? "" : "for " + counted(nodes.size(), "node") + ", ") +
                     reason.substr(0, reason.find(';')));
    const std::string more = gaps.size() > 1 ? fmt::format(" (and {})", counted(gaps.size() - 1, "more gap")) : "";
    return fmt::format("INCONCLUSIVE: no fault found in {}, but {}{}.", all, gaps.front(), more);
  }
  TextLines faults;
  const auto count = [&](std::size_t found, const char* noun) {
    if (found > 0) faults.push_back(counted(found, noun));
  };
  count(verdict.bad_nodes.size(), "bad node");
  count(verdict.bad_links.size(), "bad link");
  count(verdict.bad_paths.size(), "bad path");
  if (verdict.baseline) count(verdict.baseline->fleet_wide.size(), "fleet-wide slowdown");
  return fmt::format("FAIL: {} among {}.", join(faults, " and "), all);
}

Document fleet_document(const Fleet& fleet, const FleetVerdict& verdict, std::size_t most_items) {
  Answer answer{verdict.verdict(), fleet_headline(fleet, verdict)};
  if (!verdict.bad_nodes.empty()) answer.more.push_back("Hostlist: " + format_hostlist(verdict.nodes_at_fault()));
  if (!verdict.suspects.empty()) answer.more.push_back("Suspects: " + format_hostlist(verdict.suspect_nodes()));
  Document document{.answer = answer, .answers_last = true};
  const auto add = [&](const std::string& heading, List items) {
    if (const std::size_t count = items.size(); count > most_items) {
      items.resize(most_items);
      items.push_back({fmt::format("and {} more; --json lists them all", count - most_items)});
    }
    document.add({heading}, items);
  };
  add("Measured", standing_alone(measured_lines(fleet, verdict)));
  add("Nodes at fault", node_entries(verdict));
  List links = standing_alone(verdict.bad_paths, Verdict::warn);
  append(links, link_entries(verdict.bad_links, Verdict::fail));
  add("Links at fault", links);
  if (verdict.baseline)
    add(trim("Since the baseline " + verdict.baseline->date.substr(0, 10)),
        standing_alone(baseline_lines(verdict)));
  add("Suspects, to measure again", suspect_entries(verdict));
  add("Differences", standing_alone(difference_lines(verdict.differences, "where others have")));
  if (!verdict.missing.empty()) add("Missing", standing_alone({format_hostlist(verdict.missing) + ": no result"}));
  add("Not judged", standing_alone(doubt_lines(verdict)));
  add("Notes", standing_alone(verdict.notes));
  return document;
}

}  // namespace hwlimits
