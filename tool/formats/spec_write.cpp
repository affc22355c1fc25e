#include <fmt/format.h>

#include "judge/spec/spec.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::string toml_list(const std::vector<std::string>& words) {
  std::vector<std::string> names;
  for (const auto& word : words) names.push_back(toml_text(word));
  // A line's length has a limit.
  return "[" + join(names, ",\n  ") + "]";
}

std::string toml_value(const Requirement& line) {
  if (line.term.is(FactType::flag)) return line.words.front() == "yes" ? "true" : "false";
  const bool is_named = line.term.is(FactType::text) || line.term.is(FactType::list);
  return is_named ? toml_list(line.words) : toml_text(line.text());
}

}  // namespace

std::string toml_text(const std::string& text) {
  return "\"" + replaced(replaced(printable(text), "\\", "\\\\"), "\"", "\\\"") + "\"";
}

std::string examples_as_toml(const Spec& spec) {
  std::string text;
  if (!spec.example_cpus.empty()) text += "cpus = " + toml_list(spec.example_cpus) + "\n";
  if (!spec.example_gpus.empty()) text += "gpus = " + toml_list(spec.example_gpus) + "\n";
  return text.empty() ? "" : "[examples]\n" + text;
}

std::string spec_as_toml(const Spec& spec) {
  std::string text = fmt::format("format_version = {}\nname = {}\n", spec_format_version, toml_text(spec.name));
  if (spec.gpus == GpuRule::every) text += "gpus = \"every\"\n";
  if (!spec.lines.front().expects_huge_pages) text += "pages = \"base\"\n";
  if (!spec.contact.empty()) text += "contact = " + toml_text(spec.contact) + "\n";
  std::map<std::string, std::string> remedies;
  std::optional<bool> required;
  for (const auto& line : spec.lines) {
    if (std::exchange(required, line.required) != line.required)
      text += line.required ? "[require]\n" : "[recommend]\n";
    text += fmt::format("{} = {}\n", toml_text(line.term.spec.id), toml_value(line));
    if (!line.remedy.empty()) remedies[line.term.spec.id] = line.remedy;
  }
  if (!remedies.empty()) text += "[remedy]\n";
  for (const auto& [id, remedy] : remedies) text += fmt::format("{} = {}\n", toml_text(id), toml_text(remedy));
  return text + examples_as_toml(spec);
}

}  // namespace hwlimits
