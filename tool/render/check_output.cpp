#include <algorithm>

#include "render/outputs.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

struct VerdictCounts {
  std::size_t pass = 0;
  std::size_t fail = 0;
  /// These are INCONCLUSIVE or NOT MEASURED.
  std::size_t undecided = 0;

  void add(Verdict verdict) {
    std::size_t& if_no_pass = verdict == Verdict::fail ? fail : undecided;
    ++(verdict == Verdict::pass ? pass : if_no_pass);
  }
  std::size_t all() const { return pass + fail + undecided; }
  double share() const { return static_cast<double>(pass) / static_cast<double>(all()); }

  /// Nearly all is never 100%, nor nearly none 0%.
  std::string share_text() const {
    if (share() > 0.99 && share() < 1) return "over 99%";
    return share() > 0 && share() < 0.01 ? "under 1%" : fmt::format("{}%", std::lround(100 * share()));
  }
};

/// Counts the machines by one line's verdict, or else by their whole one.
VerdictCounts count_machines(const CheckedMachines& machines, std::optional<std::size_t> line = {}) {
  VerdictCounts counts;
  for (const auto& machine : machines)
    counts.add(line ? machine.check.lines[*line].verdict : machine.check.verdict());
  return counts;
}

std::string line_name(const Requirement& line) {
  return line.term.spec.id + (line.required ? "" : " (recommended)");
}
const char* table_of(const Requirement& line) { return line.required ? "require" : "recommend"; }
std::string spec_name(const Spec& spec) { return spec.name.empty() ? "the spec" : spec.name; }
std::string verdict_and_figure(const LineCheck& line) {
  return trim(fmt::format("{} {}", name_of(line.verdict), line.measured));
}

std::string measured_with_place(const LineCheck& line) {
  if (line.measured.empty()) return "-";
  const bool differs = line.verdict != Verdict::pass && line.missed_on.size() < line.places;
  const bool names_place = line.on.is_pair() || (line.places > 1 && (line.requirement.term.is_metric() || differs));
  return names_place ? fmt::format("{} on {}", line.measured, line.on) : line.measured;
}

std::string closing_line(const Spec& spec, const CheckedMachine& machine) {
  VerdictCounts counts;
  std::vector<std::string> undecided;
  for (const auto& line : machine.check.lines) {
    if (!line.requirement.required) continue;
    counts.add(line.verdict);
    if (line.verdict != Verdict::pass) undecided.push_back(line.requirement.term.spec.id);
  }
  const std::string of = counted(counts.all(), "requirement") + (spec.name.empty() ? "" : " of " + spec.name);
  if (counts.fail > 0) return fmt::format("{} fails {} of {}.", machine.name, counts.fail, of);
  if (counts.undecided > 0)
    return fmt::format("{} of {} could not be decided for {}: {}.", counts.undecided, of, machine.name,
                       first_few(undecided, 3));
  return fmt::format("{} meets {}{}.", machine.name, counts.all() > 1 ? "all " : "the ", of);
}

/// It counts those that gave the verdict.
std::string tally_line(const Spec& spec, const VerdictCounts& counts) {
  if (counts.fail > 0)
    return fmt::format("{} of {} machines {} not meet {}.", counts.fail, counts.all(),
                       counts.fail == 1 ? "does" : "do", spec_name(spec));
  if (counts.undecided > 0)
    return fmt::format("{} of {} machines could not be held to {}.", counts.undecided, counts.all(),
                       spec_name(spec));
  return fmt::format("all {} machines meet {}.", counts.all(), spec_name(spec));
}

/// Machines go across where they fit, and otherwise down.
void add_matrix(Document& document, const Spec& spec, const CheckedMachines& machines, std::size_t width) {
  Table across{{"", "required"}};
  Table down{{""}};
  Table key{{}, Table::Kind::pairs};
  for (const auto& line : spec.lines) {
    across.add({line_name(line), shortened(line.text(), 30)});
    down.header.emplace_back(std::to_string(across.rows.size()));
    key.add({down.header.back(), line_name(line), shortened(line.text(), 30)});
  }
  across.add({"verdict", ""});
  down.header.emplace_back("verdict");
  const std::map<Verdict, const char*> brief{{Verdict::inconclusive, "?"}, {Verdict::not_measured, "-"}};
  for (const auto& machine : machines) {
    across.header.emplace_back(machine.name);
    down.add({machine.name});
    for (std::size_t i = 0; i < spec.lines.size(); ++i) {
      const LineCheck& line = machine.check.lines[i];
      across.rows[i].cells.emplace_back(verdict_and_figure(line));
      down.rows.back().cells.emplace_back(brief.contains(line.verdict) ? brief.at(line.verdict)
                                                                       : name_of(line.verdict));
    }
    for (Table* table : {&across, &down}) table->rows.back().cells.emplace_back(name_of(machine.check.verdict()));
  }
  if (width_of(across) <= width + 20) return document.add(across);
  document.add(key);
  document.say("? is INCONCLUSIVE, and - is NOT MEASURED.");
  document.add(down);
}

Json line_json(const LineCheck& line) {
  const Requirement& wanted = line.requirement;
  Json json{{"id", wanted.term.spec.id},        {"on", line.on},
            {"table", table_of(wanted)},        {"required", wanted.text()},
            {"verdict", name_of(line.verdict)}, {"measured", line.measured}};
  if (wanted.words.empty())
    json.update(
        {{"operator", symbol_of(wanted.relation)}, {"bound", wanted.bound}, {"unit", wanted.term.spec.unit}});
  if (line.figure) json["value"] = line.figure->value;
  if (line.figure && line.figure->low && line.figure->high)
    json.update({{"low", *line.figure->low}, {"high", *line.figure->high}});
  if (line.places > 1) json["places"] = line.places;
  if (line.places > 1 || (line.verdict == Verdict::pass && !line.missed_on.empty()))
    json["missed_on"] = line.missed_on;
  json["advice"] = line.advice;
  return json;
}

Json counts_json(const VerdictCounts& counts) {
  return {{"share", counts.share()}, {"pass", counts.pass}, {"fail", counts.fail}, {"undecided", counts.undecided}};
}

}  // namespace

CheckedMachine checked_machine(const Spec& spec, const Result& result, const std::vector<Place>& devices) {
  CheckedMachine machine{result.name, {}, check_spec(spec, result, devices)};
  const auto& judged = machine.check.devices;
  if (judged.size() > 1) machine.gpu = "the worst of " + counted(judged.size(), "GPU");
  if (judged.size() == 1 && judged.front() != host) {
    const std::string model = result.fact_text("gpu.name", judged.front());
    machine.gpu = judged.front().text() + (model.empty() ? "" : ", " + model);
  }
  return machine;
}

CheckedMachine unread_machine(const Spec& spec, const std::string& file, const std::string& reason) {
  CheckedMachine machine{file, {}, {}};
  for (const auto& line : spec.lines) machine.check.lines.push_back({.requirement = line, .advice = reason});
  return machine;
}

Verdict verdict_of(const CheckedMachines& machines) {
  return verdict_over(machines, [](const CheckedMachine& machine) { return machine.check.verdict(); });
}

std::string requirement_in_words(const Requirement& line) {
  if (line.text() != symbol_of(line.relation) + (" " + line.typed)) return line.text();
  const bool is_version = line.term.is(FactType::version);
  const std::string tidy = format_bound(line.bound, display_unit(line.term.spec));
  // A size that is round only in its own unit, such as 500 GB, stays as it was typed.
  const bool is_ragged = tidy.find('.') != std::string::npos && tidy.size() > 12;
  std::string value = is_version || is_ragged ? line.typed : tidy;
  if (line.relation == Relation::at_least) return value + (is_version ? " or later" : " or more");
  if (line.relation == Relation::at_most) return value + (is_version ? " or earlier" : " or less");
  if (line.relation == Relation::above) return (is_version ? "later than " : "more than ") + value;
  if (line.relation == Relation::below) return (is_version ? "earlier than " : "less than ") + value;
  return value;
}

Document check_document(const Spec& spec, const CheckedMachines& machines, std::size_t width) {
  Document document{.answers_last = true};
  std::string closing = tally_line(spec, count_machines(machines));
  if (const CheckedMachine& only = machines.front(); machines.size() == 1) {
    document.title =
        (spec.name.empty() ? "" : spec.name + " on ") + only.name + (only.gpu.empty() ? "" : " (" + only.gpu + ")");
    Table table{{"", "required", "measured", "verdict"}};
    for (const auto& line : only.check.lines)
      table.add({line_name(line.requirement), shortened(line.requirement.text(), 40), measured_with_place(line),
                 name_of(line.verdict)});
    document.add(table);
    closing = closing_line(spec, only);
  } else {
    add_matrix(document, spec, machines, width);
  }
  Reasons reasons;
  for (const auto& machine : machines) {
    for (const auto& line : machine.check.lines) {
      if (!line.advice.empty())
        reasons.add((machines.size() > 1 ? machine.name + " " : "") + line.requirement.term.spec.id, line.advice);
    }
  }
  document.add({"Causes and remedies"}, reasons.list());
  document.answer = {verdict_of(machines), fmt::format("{}: {}", name_of(verdict_of(machines)), closing)};
  return document;
}

Document shares_document(const Spec& spec, const CheckedMachines& machines) {
  Table table{{"", "required", "share", "pass", "fail", "undecided", "only this"}};
  const auto fails = [](const LineCheck& one) { return one.requirement.required && one.verdict == Verdict::fail; };
  for (std::size_t i = 0; i < spec.lines.size(); ++i) {
    // These are the customers that a lower bound would win.
    const auto only_this = std::ranges::count_if(machines, [&](const CheckedMachine& machine) {
      return fails(machine.check.lines[i]) && std::ranges::count_if(machine.check.lines, fails) == 1;
    });
    const Requirement& line = spec.lines[i];
    const VerdictCounts counts = count_machines(machines, i);
    table.add({line_name(line), shortened(line.text(), 30), counts.share_text(), std::to_string(counts.pass),
               std::to_string(counts.fail), std::to_string(counts.undecided),
               line.required ? std::to_string(only_this) : "-"});
  }
  const VerdictCounts counts = count_machines(machines);
  const std::string overall = fmt::format("{} of {} ({}) met {}; {} failed, and {} got no verdict.", counts.pass,
                                          counted(machines.size(), "machine"), counts.share_text(), spec_name(spec),
                                          counts.fail, counts.undecided);
  Document document{.answer = {{Verdict::note, overall}}, .answers_last = true, .blocks = {table}};
  Reasons other_cards;
  for (const auto& machine : machines) {
    for (const auto& line : machine.check.lines) {
      if (line.verdict == Verdict::pass && !line.advice.empty())
        other_cards.add(machine.name + " " + line.requirement.term.spec.id, line.advice);
    }
  }
  document.add({"Met by only some GPUs"}, other_cards.list());
  document.say(
      "Undecided is INCONCLUSIVE or NOT MEASURED. \"Only this\" counts the machines that fail no other "
      "requirement.");
  return document;
}

Json check_json(const Spec& spec, const CheckedMachines& machines) {
  Json shares = counts_json(count_machines(machines));
  shares["machines"] = machines.size();
  for (std::size_t i = 0; i < spec.lines.size(); ++i) {
    const Requirement& line = spec.lines[i];
    shares["lines"].push_back({{"id", line.term.spec.id}, {"table", table_of(line)}, {"required", line.text()}});
    shares["lines"].back().update(counts_json(count_machines(machines, i)));
  }
  const auto machine_json = [&](const CheckedMachine& machine) {
    return Json{{"name", machine.name},
                {"verdict", name_of(machine.check.verdict())},
                {"device", spec.gpus == GpuRule::any ? join(texts_of(machine.check.devices), "") : ""},
                {"lines", list_of(machine.check.lines, line_json)}};
  };
  return {{"spec", spec.name},
          {"gpus", spec.gpus == GpuRule::every ? "every" : "any"},
          {"verdict", name_of(verdict_of(machines))},
          {"shares", shares},
          {"results", list_of(machines, machine_json)}};
}

std::vector<JunitSuite> check_suites(const CheckedMachines& machines) {
  std::vector<JunitSuite> suites;
  for (const auto& machine : machines) {
    auto& cases = suites.emplace_back(JunitSuite{machine.name}).cases;
    for (const auto& line : machine.check.lines) {
      const Requirement& wanted = line.requirement;
      // A recommendation never fails a build.
      cases.push_back({machine.name + "." + table_of(wanted), wanted.term.spec.id + " " + wanted.text(),
                       wanted.required ? line.verdict : std::min(line.verdict, Verdict::warn),
                       name_of(line.verdict) + (line.measured.empty() ? "" : ": " + line.measured), line.advice});
    }
  }
  return suites;
}

}  // namespace hwlimits
