#include <fmt/format.h>

#include "judge/facts.hpp"
#include "render/fleet_output.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// --json has them all.
constexpr std::size_t most_lines = 6;
constexpr std::size_t most_links = 50;

std::string times_text(std::size_t count) {
  if (count == 1) return "once";
  return count == 2 ? "twice" : fmt::format("{} times", count);
}

std::string describe(const Slowness& slow, const std::string& subject) {
  const double typical = slow.norm.typical;
  const double factor = slow.metric.better == Better::lower ? slow.value / typical : typical / slow.value;
  const bool is_gross = factor > 2 && factor < 1e6;
  const std::string loss =
      is_gross ? fmt::format("{:.1f} times", factor) : format_percent(slow.norm.shortfall(slow.value));
  return fmt::format("{}: {} against a typical {} ({} worse; measured {})", subject,
                     format_quantity(slow.value, slow.metric.unit), format_quantity(typical, slow.metric.unit),
                     loss, times_text(slow.measurements));
}

std::string node_text(const std::string& name, const NodeFault& fault, const Style& style) {
  std::string text = "  " + style.alert(printable(name)) + "\n";
  for (const auto& line : fault_lines(fault, most_lines)) text += wrap("    - ", line, style);
  return text;
}

std::string links_text(const FleetVerdict& verdict, const Style& style) {
  std::string text;
  for (const auto& path : verdict.bad_paths) text += wrap("  ! ", path, style);
  for (std::size_t i = 0; i < std::min(most_links, verdict.bad_links.size()); ++i) {
    const LinkFault& link = verdict.bad_links[i];
    text += "  " + style.alert(printable(link.nodes.first + " to " + link.nodes.second)) + "\n";
    for (const auto& line : fault_lines(link)) text += wrap("    - ", line, style);
  }
  if (verdict.bad_links.size() > most_links)
    text += fmt::format("  and {} more; --json lists them all\n", verdict.bad_links.size() - most_links);
  return text;
}

}  // namespace

std::vector<std::string> fault_lines(const NodeFault& fault, std::size_t most_slow) {
  std::vector<std::string> lines = fault.others;
  for (const auto& run : fault.failed) lines.push_back(subject_of(run) + " failed: " + run.reason);
  for (std::size_t i = 0; i < std::min(most_slow, fault.slow.size()); ++i)
    lines.push_back(describe(fault.slow[i], subject_of(Fact{fault.slow[i].metric.id, fault.slow[i].on, {}})));
  if (fault.slow.size() > most_slow)
    lines.push_back("and " + counted(fault.slow.size() - most_slow, "more slow figure"));
  for (const auto& fact : fault.odd_facts)
    lines.push_back(
        fmt::format("Differs: {} is {}, where its peers have {}", fact.subject, fact.value, fact.usual));
  append(lines, fault.warnings);
  return lines;
}

std::vector<std::string> fault_lines(const LinkFault& fault) {
  std::vector<std::string> lines;
  if (!fault.reason.empty()) lines.push_back(fault.reason);
  for (const auto& slow : fault.slow)
    lines.push_back(describe(slow, slow.metric.id + " " + replaced(slow.on, "node:", "")));
  return lines;
}

std::string fleet_headline(const Fleet& fleet, const FleetVerdict& verdict) {
  const std::string all = counted(fleet.nodes.size(), "node") + " and " + counted(verdict.measured_links, "link");
  if (verdict.verdict() == Verdict::pass) return fmt::format("PASS: no fault in {}.", all);
  if (verdict.verdict() != Verdict::fail)
    return fmt::format("INCONCLUSIVE: no fault found in {}, but not everything could be judged.", all);
  std::vector<std::string> faults;
  if (!verdict.bad_nodes.empty()) faults.push_back(counted(verdict.bad_nodes.size(), "bad node"));
  if (!verdict.bad_links.empty()) faults.push_back(counted(verdict.bad_links.size(), "bad link"));
  if (!verdict.bad_paths.empty()) faults.push_back(counted(verdict.bad_paths.size(), "bad path"));
  return fmt::format("FAIL: {} among {}.", join(faults, " and "), all);
}

std::string fleet_as_text(const Fleet& fleet, const FleetVerdict& verdict, const Style& style) {
  std::string text;
  const auto section = [&](const char* heading, const std::string& body) {
    if (!body.empty()) text += style.bold(heading) + "\n" + body + "\n";
  };
  std::string groups;
  for (const auto& group : verdict.groups)
    groups += wrap("  - ",
                   fmt::format("{} of {}: {}", counted(group.nodes.size(), "node"), group.hardware,
                               format_hostlist(group.nodes)),
                   style);
  if (const std::size_t count = fleet.link_nodes.size(); count > 1)
    groups += wrap("  - ", fmt::format("{} of {} possible links", verdict.measured_links, count * (count - 1) / 2),
                   style);
  section("Measured", groups);

  std::string nodes;
  for (const auto& name : verdict.nodes_at_fault()) nodes += node_text(name, verdict.bad_nodes.at(name), style);
  section("Nodes at fault", nodes);
  section("Links at fault", links_text(verdict, style));
  section("Missing",
          verdict.missing.empty() ? "" : wrap("  - ", format_hostlist(verdict.missing) + ": no result", style));
  std::string doubts;
  for (const auto& [reason, names] : verdict.doubts)
    doubts += wrap("  - ", names.empty() ? reason : format_hostlist(names) + ": " + reason, style);
  section("Not judged", doubts);
  std::string notes;
  for (const auto& note : verdict.notes) notes += wrap("  - ", note, style);
  section("Notes", notes);

  text += style.bold(fleet_headline(fleet, verdict)) + "\n";
  return verdict.bad_nodes.empty()
             ? text
             : text + "Hostlist: " + printable(format_hostlist(verdict.nodes_at_fault())) + "\n";
}

}  // namespace hwlimits
