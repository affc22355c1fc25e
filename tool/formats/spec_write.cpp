#include <fmt/format.h>

#include "judge/spec/spec.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::string toml_value(const Requirement& line) {
  if (line.term.is(FactType::flag)) return line.words.front() == "yes" ? "true" : "false";
  if (!line.term.is(FactType::text) && !line.term.is(FactType::list)) return toml_text(line.text());
  std::vector<std::string> names;
  for (const auto& word : line.words) names.push_back(toml_text(word));
  // A line's length has a limit.
  return "[" + join(names, ",\n  ") + "]";
}

}  // namespace

std::string toml_text(const std::string& text) {
  return "\"" + replaced(replaced(printable(text), "\\", "\\\\"), "\"", "\\\"") + "\"";
}

std::string spec_as_toml(const Spec& spec) {
  std::string text = fmt::format("format_version = {}\nname = {}\n", spec_format_version, toml_text(spec.name));
  if (spec.gpus == GpuRule::every) text += "gpus = \"every\"\n";
  if (!spec.lines.front().expects_huge_pages) text += "pages = \"base\"\n";
  std::optional<bool> required;
  for (const auto& line : spec.lines) {
    if (std::exchange(required, line.required) != line.required)
      text += line.required ? "[require]\n" : "[recommend]\n";
    text += fmt::format("{} = {}\n", toml_text(line.term.spec.id), toml_value(line));
  }
  return text;
}

}  // namespace hwlimits
