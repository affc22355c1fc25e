#include <fmt/format.h>

#include "judge/facts.hpp"
#include "render/fleet_faults.hpp"
#include "render/outputs.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

using TextLines = std::vector<std::string>;

List link_entries(const std::vector<LinkFault>& links, Verdict tone) {
  List entries;
  for (const auto& link : links) {
    TextLines& lines =
        entries.emplace_back(Item{.tone = tone, .name = link.nodes.first + " to " + link.nodes.second}).lines;
    if (!link.reason.empty()) lines.push_back(link.reason);
    append(lines, slow_lines(link.slow, against_peers));
  }
  return entries;
}

List suspect_entries(const FleetVerdict& verdict) {
  List entries;
  for (const auto& name : verdict.suspect_nodes()) {
    TextLines& lines = entries.emplace_back(Item{.name = name}).lines;
    append(lines, slow_lines(verdict.suspects.at(name).slow, against_peers));
    append(lines, slow_lines(verdict.suspects.at(name).slower, against_past));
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

TextLines difference_lines(const std::vector<FactDifference>& differences, const char* contrast,
                           const FleetVerdict& verdict) {
  TextLines lines;
  for (FactDifference difference : differences) {
    const OddFact& fact = difference.fact;
    std::erase_if(difference.nodes, [&](const std::string& node) {
      return verdict.bad_nodes.contains(node) && is_said_by(verdict.bad_nodes.at(node), fact);
    });
    if (!difference.nodes.empty())
      lines.push_back(fmt::format("{}: {} is {}, {} {}", format_hostlist(difference.nodes), fact.subject,
                                  fact.value, contrast, fact.usual));
  }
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
  append(lines, difference_lines(changes.facts, "and was", verdict));
  return lines;
}

TextLines doubt_lines(const FleetVerdict& verdict) {
  TextLines lines;
  for (const auto& [reason, names] : verdict.doubts)
    lines.push_back(names.empty() ? reason : format_hostlist(names) + ": " + reason);
  return lines;
}

Table contract_table(const Contract& contract) {
  Table table{{"Line", "Required", "Worst", "Nodes", "Verdict"}};
  for (const auto& [line, verdict, evidence, nodes] : contract.lines) {
    std::size_t all = 0;
    for (const auto& count : nodes) all += count.second;
    std::string counts = all == 0 ? "-" : fmt::format("all {}", all);
    if (all > 0 && nodes.at(verdict) < all) counts = fmt::format("{} of {}", nodes.at(verdict), all);
    // A recommendation never fails the cluster.
    table.add({line.term.spec.id + (line.required ? "" : " (recommended)"),
               shortened(line.text(), 30),
               evidence.empty() ? "-" : shortened(evidence, 40),
               counts,
               {name_of(verdict), "", line.required ? verdict : std::min(verdict, Verdict::warn)}});
  }
  return table;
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
  if (const auto& contract = verdict.contract)
    document.add({contract->name.empty() ? "The spec" : "The spec: " + contract->name, 2, "Spec"},
                 contract_table(*contract));
  add("Nodes at fault", node_fault_entries(fleet, verdict));
  List links = standing_alone(verdict.bad_paths, Verdict::fail);
  append(links, link_entries(verdict.bad_links, Verdict::fail));
  add(verdict.bad_paths.empty() ? "Links at fault" : "Links and paths at fault", links);
  if (verdict.baseline)
    add(trim("Since the baseline " + verdict.baseline->date.substr(0, 10)),
        standing_alone(baseline_lines(verdict)));
  add("Suspects, to measure again", suspect_entries(verdict));
  add("Differences", standing_alone(difference_lines(verdict.differences, "where others have", verdict)));
  if (!verdict.missing.empty()) add("Missing", standing_alone({format_hostlist(verdict.missing) + ": no result"}));
  add("Not judged", standing_alone(doubt_lines(verdict)));
  add("Notes", standing_alone(verdict.notes));
  return document;
}

}  // namespace hwlimits
