#include "render/fleet_faults.hpp"

#include <fmt/format.h>

#include "judge/facts.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// --json has them all.
constexpr std::size_t most_lines = 6;

std::string times_text(std::size_t count) {
  if (count == 1) return "once";
  return count == 2 ? "twice" : fmt::format("{} times", count);
}

std::string slow_subject(const Slowness& slow) {
  if (slow.on.ends().front().kind() == Place::Kind::node) {
    std::vector<std::string> names;
    for (const auto& end : slow.on.ends()) names.push_back(end.name());
    return slow.metric.id + " " + join(names, ">");
  }
  const std::string subject = subject_of(Unmeasured{slow.metric.id, slow.on, {}, {}});
  return slow.pci_address.empty() ? subject : fmt::format("{} ({})", subject, slow.pci_address);
}

std::string counted_text(const Slowness& slow, const char* yardstick) {
  return slow_text(slow, yardstick, "; measured " + times_text(slow.measurements));
}

void keep_first_few(std::vector<std::string>& lines, const char* noun) {
  if (const std::size_t count = lines.size(); count > most_lines) {
    lines.resize(most_lines);
    lines.push_back("and " + counted(count - most_lines, noun));
  }
}

struct NodeLine {
  const std::string* node;
  FaultLine line;
};

/// The lines of all nodes that have one fault.
struct SharedFault {
  std::vector<std::string> nodes;
  std::vector<NodeLine> lines;
};

/// Figures with one remedy fall together, as a fault of the RAM slows them all. One odd card is a fault of its own.
std::vector<SharedFault> shared_faults(const Vocabulary& vocabulary, const FleetVerdict& verdict) {
  std::map<std::pair<std::string, Place>, SharedFault> by_cause;
  for (const auto& name : verdict.nodes_at_fault()) {
    const auto& [node, fault] = *verdict.bad_nodes.find(name);
    std::map<std::string, std::vector<FaultLine>> own;
    for (auto& line : fault_lines(fault)) {
      const Term* term = vocabulary.find(line.fault.id);
      const bool has_remedy = term != nullptr && term->is_metric() && !term->spec.remedy.text.empty();
      own[has_remedy ? term->spec.remedy.text : line.fault.id].push_back(std::move(line));
    }
    for (auto& [cause, lines] : own) {
      const Place first = lines.front().fault.on;
      const bool is_one_card = first.is_gpu() && std::ranges::all_of(lines, [&](const FaultLine& line) {
                                 return line.fault.on == first;
                               });
      SharedFault& shared = by_cause[{cause, is_one_card ? first : host}];
      shared.nodes.push_back(node);
      for (auto& line : lines) shared.lines.push_back({&node, std::move(line)});
    }
  }
  std::map<std::vector<std::string>, std::vector<NodeLine>> by_nodes;
  for (auto& [cause, shared] : by_cause) append(by_nodes[shared.nodes], shared.lines);
  std::vector<SharedFault> faults;
  for (auto& [nodes, lines] : by_nodes) faults.push_back({nodes, std::move(lines)});
  std::ranges::stable_sort(faults, [](const SharedFault& a, const SharedFault& b) {
    return a.nodes.size() != b.nodes.size() ? a.nodes.size() > b.nodes.size()
                                            : natural_less(a.nodes.front(), b.nodes.front());
  });
  return faults;
}

/// What a part has lost is said for each node, and a figure only for the worst.
std::vector<std::string> texts_of_fault(SharedFault fault) {
  std::ranges::stable_sort(fault.lines, std::greater(),
                           [](const NodeLine& one) { return one.line.loss > 0 ? one.line.loss : HUGE_VAL; });
  std::vector<std::string> keys;
  std::map<std::string, std::vector<const NodeLine*>> alike;
  for (const NodeLine& one : fault.lines) {
    const NamedFault& named = one.line.fault;
    const bool stands_alone = fault.nodes.size() == 1 || named.kind == NamedFault::Kind::part;
    auto& group = alike[stands_alone ? named.text : named.id];
    if (group.empty()) keys.push_back(stands_alone ? named.text : named.id);
    group.push_back(&one);
  }
  std::vector<std::string> texts;
  for (const auto& key : keys) {
    const FaultLine& first = alike[key].front()->line;
    std::vector<std::string> with_its_text;
    for (const NodeLine* one : alike[key]) {
      if (one->line.fault.text == first.fault.text) with_its_text.push_back(*one->node);
    }
    std::string lead = format_hostlist(with_its_text) + ": ";
    if (with_its_text.size() < alike[key].size())
      lead = *alike[key].front()->node + (first.loss > 0 ? ", the worst: " : ", for example: ");
    texts.push_back((with_its_text.size() == fault.nodes.size() ? "" : lead) + first.fault.text);
  }
  keep_first_few(texts, "more line");
  return texts;
}

std::vector<std::string> hints_of(const NodeFault& fault) {
  std::vector<std::string> hints;
  for (const auto& fact : fault.odd_facts) {
    if (!is_said_by(fault, fact))
      hints.push_back(
          fmt::format("Differs: {} is {}, where its peers have {}", fact.subject, fact.value, fact.usual));
  }
  append(hints, fault.warnings);
  return hints;
}

}  // namespace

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

std::vector<std::string> slow_lines(const std::vector<Slowness>& slow, const char* yardstick) {
  std::vector<std::string> lines;
  for (const auto& one : slow) lines.push_back(counted_text(one, yardstick));
  keep_first_few(lines, "more slow figure");
  return lines;
}

std::vector<FaultLine> fault_lines(const NodeFault& fault) {
  std::vector<FaultLine> lines;
  const auto add = [&](const NamedFault& named, double loss = 0) {
    const auto says_the_same = [&](const FaultLine& line) {
      if (line.fault.id != named.id) return false;
      if (named.kind == NamedFault::Kind::line || line.fault.text == named.text) return true;
      // The peers, the baseline and the driver all see one loss. A rating adds something to them.
      const bool is_of_same_sort = named.kind == NamedFault::Kind::part || (loss > 0 && line.loss > 0);
      return is_of_same_sort && line.fault.on == named.on;
    };
    if (std::ranges::none_of(lines, says_the_same)) lines.push_back({named, loss});
  };
  const auto add_others = [&](bool of_spec) {
    for (const auto& other : fault.others) {
      if ((other.kind == NamedFault::Kind::line) == of_spec) add(other);
    }
  };
  add_others(false);
  for (const auto& run : fault.failed)
    add({run.id, subject_of(run) + " failed: " + run.reason, NamedFault::Kind::part, run.on});
  for (const auto& [slow, yardstick] : {std::pair(&fault.slow, against_peers), {&fault.slower, against_past}}) {
    for (const auto& one : *slow)
      add({one.metric.id, counted_text(one, yardstick), NamedFault::Kind::figure, one.on},
          one.norm.loss(one.value));
  }
  add_others(true);
  return lines;
}

bool is_said_by(const NodeFault& fault, const OddFact& fact) {
  return std::ranges::any_of(fault.others, [&](const NamedFault& one) {
    return one.kind == NamedFault::Kind::part && one.id == fact.subject;
  });
}

List node_fault_entries(const Fleet& fleet, const FleetVerdict& verdict) {
  std::map<std::string, std::vector<std::string>> unsaid_hints;
  for (const auto& [node, fault] : verdict.bad_nodes) unsaid_hints[node] = hints_of(fault);
  List entries;
  for (const auto& fault : shared_faults(fleet.vocabulary, verdict)) {
    std::vector<std::string> lines = texts_of_fault(fault);
    for (const std::string& hint : std::vector(unsaid_hints[fault.nodes.front()])) {
      if (!std::ranges::all_of(fault.nodes, [&](const auto& node) { return contains(unsaid_hints[node], hint); }))
        continue;
      lines.push_back(hint);
      for (const auto& node : fault.nodes) std::erase(unsaid_hints[node], hint);
    }
    // The other rules give their own advice.
    const NodeLine& worst =
        *std::ranges::max_element(fault.lines, {}, [](const auto& one) { return one.line.loss; });
    const std::string& remedy = fleet.vocabulary.spec_of(worst.line.fault.id).remedy.text;
    const bool are_all_slow = std::ranges::all_of(fault.lines, [](const auto& one) { return one.line.loss > 0; });
    if (are_all_slow && !remedy.empty()) lines.push_back("Likely cause: " + remedy);
    entries.push_back({"", Verdict::fail, format_hostlist(fault.nodes), lines});
  }
  return entries;
}

}  // namespace hwlimits
