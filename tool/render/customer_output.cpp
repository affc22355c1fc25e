// A check in a customer's words.
#include <algorithm>

#include "judge/facts.hpp"
#include "render/figure_text.hpp"
#include "render/outputs.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

const char* plain_word_for(Verdict verdict) {
  if (verdict == Verdict::pass) return "Passed";
  if (verdict == Verdict::fail) return "Not met";
  return verdict == Verdict::inconclusive ? "Undecided" : "Not measured";
}

std::string answer_of(const Spec& spec, Verdict verdict) {
  const std::string requirements = "the requirements" + (spec.name.empty() ? "" : " of " + spec.name);
  if (verdict == Verdict::pass) return "This computer meets " + requirements;
  if (verdict == Verdict::fail) return "This computer does not meet " + requirements;
  return "The check could not tell whether this computer meets " + requirements;
}

std::string tally_of(const Spec& spec, const Check& check) {
  std::map<Verdict, std::size_t> counts;
  for (const auto& line : check.lines) counts[line.verdict] += line.requirement.required ? 1 : 0;
  const std::size_t undecided = counts[Verdict::inconclusive] + counts[Verdict::not_measured];
  const std::size_t all = counts[Verdict::pass] + counts[Verdict::fail] + undecided;
  return fmt::format("It passed {} of {}.{}{}", counts[Verdict::pass], counted(all, "requirement"),
                     undecided > 0 ? fmt::format(" {} could not be decided.", undecided) : "",
                     spec.gpus == GpuRule::every ? " Each graphics card must meet the requirements." : "");
}

std::string topic_of(const Requirement& line) {
  return line.term.spec.remedy.topic.empty() ? label_of(line.term.spec) : line.term.spec.remedy.topic;
}

/// Lines that need the same get it said once.
List advice_on(const Check& check, const Result& result, bool required, std::optional<bool> has_failed) {
  List items;
  std::map<std::string, std::vector<std::string>> topics;
  for (const auto& line : check.lines) {
    if (line.verdict == Verdict::pass || line.requirement.required != required) continue;
    if (has_failed && *has_failed != (line.verdict == Verdict::fail)) continue;
    const std::string text = customer_advice(line, result);
    const std::string topic = line.measured == no_gpu ? "Graphics card" : topic_of(line.requirement);
    if (!topics.contains(text)) items.push_back({text});
    if (!contains(topics[text], topic)) topics[text].push_back(topic);
  }
  for (auto& item : items) item.text = join(topics.at(item.text), ", ") + ". " + item.text;
  return items;
}

List other_cards_in(const Check& check) {
  Reasons reasons;
  for (const auto& line : check.lines) {
    if (line.verdict == Verdict::pass && !line.advice.empty()) reasons.add(topic_of(line.requirement), line.advice);
  }
  return reasons.list();
}

/// A terminal gets short cells, and the figures' own names only where it has room, or where a topic has several.
Table customer_table(const Check& check, bool required, std::optional<std::size_t> width) {
  const char* kind = required ? "Required" : "Recommended";
  Table table{{width ? kind : "What", "Needed", "This computer", "Result"}, Table::Kind::sides};
  Table with_names = table;
  with_names.header.emplace(with_names.header.begin() + 1);
  const auto fitted = [&](const std::string& text) { return width ? shortened(text, 24) : text; };
  for (const auto& line : check.lines) {
    if (line.requirement.required != required) continue;
    const std::string topic = topic_of(line.requirement);
    const std::string label = label_of(line.requirement.term.spec);
    const std::string name = label == topic ? "" : label;
    const auto has_same_topic = [&](const LineCheck& other) {
      return other.requirement.required == required && topic_of(other.requirement) == topic;
    };
    const std::string found = line.measured == no_gpu ? "no graphics card" : line.measured;
    std::vector<TableCell> cells{TableCell(topic, width ? "" : name),
                                 fitted(requirement_in_words(line.requirement)),
                                 fitted(found.empty() ? "-" : found),
                                 {plain_word_for(line.verdict), {}, line.verdict}};
    table.add(cells, width && std::ranges::count_if(check.lines, has_same_topic) > 1 ? name : "");
    cells.emplace(cells.begin() + 1, name);
    with_names.add(cells);
  }
  return width && width_of(with_names) <= *width ? with_names : table;
}

std::string contact_line(const Spec& spec) { return spec.contact.empty() ? "" : "For help: " + spec.contact; }

std::vector<std::string> example_lines(const Spec& spec) {
  std::vector<std::string> lines;
  if (!spec.example_cpus.empty())
    lines.push_back("Processors in computers that meet the requirements: " + first_few(spec.example_cpus, 8) + ".");
  if (!spec.example_gpus.empty())
    lines.push_back("Graphics cards in computers that meet the requirements: " + first_few(spec.example_gpus, 8) +
                    ".");
  return lines;
}

std::string parts_named(const Check& check, const Result& result) {
  std::vector<std::string> parts{result.fact_text("cpu.model")};
  if (const Fact* memory = result.fact("ram.size")) parts.push_back(format_fact(*memory) + " of memory");
  for (const auto& gpu : check.devices) {
    if (const std::string name = result.fact_text("gpu.name", gpu); !contains(parts, name)) parts.push_back(name);
  }
  parts.push_back(result.fact_text("os.name"));
  return dotted(parts);
}

}  // namespace

Document requirements_document(Spec spec, const CheckedMachines& machines, const std::vector<Result>& results) {
  Table table{{"Requirement", "Minimum"}};
  if (!spec.lines.back().required) table.header.emplace_back("Recommended");
  const std::size_t first_machine = table.header.size();
  for (const auto& machine : machines) table.header.emplace_back(machine.name);
  std::map<std::string, std::size_t> rows;
  for (std::size_t i = 0; i < spec.lines.size(); ++i) {
    const Requirement& line = spec.lines[i];
    const auto [row, is_new] = rows.try_emplace(line.term.spec.id, table.rows.size());
    if (is_new) {
      const std::string label = label_of(line.term.spec);
      table.add({{topic_of(line), label == topic_of(line) ? "" : label}});
      table.rows.back().cells.resize(first_machine);
      for (const auto& machine : machines) {
        const LineCheck& own = machine.check.lines[i];
        table.rows.back().cells.emplace_back(plain_word_for(own.verdict),
                                             own.measured == no_gpu ? "no graphics card" : own.measured);
      }
    }
    table.rows[row->second].cells[line.required ? 1 : 2] = requirement_in_words(line);
  }
  for (const auto& result : results) add_examples(spec, result);
  Document document;
  document.add({"System requirements" + (spec.name.empty() ? "" : " for " + spec.name)}, table);
  if (spec.gpus == GpuRule::every) document.say("Each graphics card in the computer must meet the requirements.");
  for (const auto& line : example_lines(spec)) document.say(line);
  document.say(contact_line(spec));
  return document;
}

Document customer_document(const Spec& spec, const Check& check, const Result& result,
                           std::optional<std::size_t> width) {
  const Verdict verdict = check.verdict();
  std::vector<std::pair<std::string, Document::Block>> parts{
      {"What to buy or change", advice_on(check, result, true, true)},
      {"What could not be decided", advice_on(check, result, true, false)},
      {"Required", customer_table(check, true, width)},
      {"Recommended", customer_table(check, false, width)},
      {"To meet the recommendations too", advice_on(check, result, false, {})},
      {"Other graphics cards", other_cards_in(check)}};
  Document document{.answers_last = true};
  if (width) {
    // What matters most comes last in a terminal, where it stays on the screen.
    for (const std::size_t i : {2, 3}) document.add(parts[i].second);
    for (const std::size_t i : {5, 4, 1, 0}) document.add({parts[i].first}, parts[i].second);
    document.say(contact_line(spec));
    document.answer = {
        verdict, fmt::format("{}: {}.", name_of(verdict), answer_of(spec, verdict)), {tally_of(spec, check), ""}};
    return document;
  }
  document.title = answer_of(spec, verdict);
  document.answer = {verdict, tally_of(spec, check)};
  document.about = {contact_line(spec)};
  for (const auto& [heading, block] : parts) document.add({heading, 3}, block);
  if (verdict == Verdict::fail) document.list("", example_lines(spec));
  document.say(parts_named(check, result));
  document.say(fmt::format("Measured on {} by hwlimits {}. The check itself sends nothing anywhere.",
                           result.started.substr(0, 10), result.tool.version));
  return document;
}

}  // namespace hwlimits
