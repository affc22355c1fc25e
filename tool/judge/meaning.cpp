#include "judge/meaning.hpp"

#include <fmt/format.h>

#include <set>

#include "judge/facts.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace hwlimits {

Fields meaning_of(const Metric& metric, const MetricSpec& spec, const Result& result) {
  Fields meaning = setup_of(metric, spec, result);
  if (const auto found = metric.conditions.find("lower_bound"); found != metric.conditions.end())
    meaning.insert(*found);
  return meaning;
}

Fields setup_of(const Metric& metric, const MetricSpec& spec, const Result& result) {
  Fields meaning;
  for (const auto& [key, value] : metric.conditions) {
    // The harness and the importers put these on any metric.
    const bool changes_all = key == "short_working_set" || key == "imported_from";
    if (changes_all || contains(spec.meaning, key)) meaning[key] = value;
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
    const Value& some = own.contains(key) ? own.at(key) : other.at(key);
    const char* absent = std::holds_alternative<bool>(some.data) ? "no" : "none";
    const auto text = [&](const Fields& fields) {
      return fields.contains(key) ? format_fact({key, host, fields.at(key)}) : absent;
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

}  // namespace hwlimits
