#include "judge/meaning.hpp"

#include <fmt/format.h>

#include <set>

#include "support/text.hpp"
#include "support/units.hpp"

namespace hwlimits {

Fields meaning_of(const Metric& metric, const Result& result) {
  Fields meaning;
  for (const char* key : {"page_size", "short_working_set", "placement", "ranks", "instruction", "imported_from"}) {
    if (const auto found = metric.conditions.find(key); found != metric.conditions.end()) meaning.insert(*found);
  }
  for (const auto& run : result.benchmarks) {
    if (run.id == metric.benchmark) meaning["method_version"] = run.method_version;
  }
  return meaning;
}

std::vector<std::string> differences(const Fields& own, const Fields& other) {
  std::set<std::string> keys;
  for (const auto* fields : {&own, &other}) {
    for (const auto& field : *fields) keys.insert(field.first);
  }
  std::vector<std::string> texts;
  for (const auto& key : keys) {
    const auto text = [&](const Fields& fields) -> std::string {
      if (const auto size = number_in(fields, key); size && key == "page_size")
        return format_quantity(*size, unit::bytes);
      return fields.contains(key) ? text_in(fields, key) : key == "short_working_set" ? "no" : "none";
    };
    if (text(own) != text(other))
      texts.push_back(fmt::format("{} {} against {}", replaced(key, "_", " "), text(own), text(other)));
  }
  return texts;
}

bool has_finding(const Result& result, std::string_view id) {
  return std::any_of(result.findings.begin(), result.findings.end(),
                     [&](const Finding& finding) { return finding.id == id; });
}

bool was_disturbed(const Metric& metric, const Result& result) {
  return metric.conditions.contains("disturbed") || has_finding(result, "machine.noisy");
}

}  // namespace hwlimits
