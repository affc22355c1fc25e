// Figures and machines in words, the same in a terminal and on a page.
#pragma once

#include "judge/compare/compare.hpp"

namespace hwlimits {

/// The label, or the id of a record that has none.
template <class Record>
std::string label_of(const Record& record) {
  return record.label.empty() ? std::string(record.id) : record.label;
}

/// Such as "37.0 GB/s", "≥ 28" or "95%".
std::string value_text(const Metric& metric, const MetricSpec& spec);
/// Such as "±3%", or "52.1 to 80.3 GB/s" for a bracket or a skewed interval. Empty for a figure without one.
std::string interval_text(const Metric& metric, const MetricSpec& spec);
/// The same in less room: "±3%", "-12/+1%", or a range in brackets.
std::string brief_interval_text(const Metric& metric, const MetricSpec& spec);
/// What the run got on the whole. Empty where that lies within twice the least difference of the figure.
std::string typical_text(const Metric& metric, const MetricSpec& spec);
/// The figure in the core's cycles, such as "31.8" and "B/cycle". Both are empty where the clock is not known.
std::pair<std::string, std::string> in_cycles(const Metric& metric);
/// Such as "×1.30 (1.21–1.40)".
std::string ratio_text(const Ratio& ratio);
/// A percentage that keeps two digits when it is small.
std::string share_text(double share);

/// Gives the last word of a figure such as "37.0 GB/s", or nothing for a bare number.
std::string unit_in(const std::string& figure);
std::string without_unit(const std::string& figure, const std::string& symbol);

/// Joins the texts that are not empty with dots.
std::string dotted(std::vector<std::string> texts);
/// Gives the CPU, its cores, the RAM and "virtual", as far as the result tells.
std::string hardware_text(const Result& result);

inline constexpr const char* incomplete_run = "Incomplete: the run was stopped before its end.";

}  // namespace hwlimits
