#include "render/figure_text.hpp"

#include <fmt/format.h>

#include "judge/facts.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

std::string number_text(double value, const Metric& metric, const MetricSpec& spec) {
  return spec.is_share ? share_text(value) : format_quantity(value, display_unit(metric));
}

/// Whether one number can stand for both sides of the interval, within five points of each.
bool is_even(const Figure& figure) {
  if (figure.statistic == "estimate" || figure.value <= 0) return false;
  const double below = 1 - figure.low.value_or(figure.value) / figure.value;
  const double above = figure.high.value_or(figure.value) / figure.value - 1;
  return std::abs(above - below) <= 0.1 && figure.spread() <= 0.5;
}

}  // namespace

std::string value_text(const Metric& metric, const MetricSpec& spec) {
  const std::string text = number_text(metric.figure.value, metric, spec);
  return metric.conditions.contains("lower_bound") ? "≥ " + text : text;
}

std::string interval_text(const Metric& metric, const MetricSpec& spec) {
  const Figure& figure = metric.figure;
  if (!figure.low || !figure.high) return {};
  if (is_even(figure) && !spec.is_share) {
    if (figure.spread() < 0.0095) return fmt::format("±{:.1f}%", std::max(0.1, 100 * figure.spread()));
    return "±" + format_percent(figure.spread());
  }
  std::string low = number_text(*figure.low, metric, spec);
  const std::string high = number_text(*figure.high, metric, spec);
  const std::size_t space = high.find(' ');
  if (space != std::string::npos && low.ends_with(high.substr(space))) low.resize(low.find(' '));
  return low + " to " + high;
}

std::string brief_interval_text(const Metric& metric, const MetricSpec& spec) {
  const Figure& figure = metric.figure;
  std::string text = interval_text(metric, spec);
  if (text.empty() || text.starts_with("±")) return text;
  if (spec.is_share || figure.spread() > 0.5) return "(" + text + ")";
  const auto percent = [&](std::optional<double> end) {
    return std::abs(100 * (end.value_or(0) / figure.value - 1));
  };
  return fmt::format("-{:.0f}/+{:.0f}%", percent(figure.low), percent(figure.high));
}

std::string typical_text(const Metric& metric, const MetricSpec& spec) {
  const Figure& figure = metric.figure;
  const double typical = figure.typical.value_or(figure.value);
  const bool differs = std::abs(typical - figure.value) > 2 * spec.least_difference * std::abs(figure.value);
  return differs ? number_text(typical, metric, spec) : "";
}

std::pair<std::string, std::string> in_cycles(const Metric& metric) {
  if (const auto cycles = number_in(metric.conditions, "cycles"))
    return {fmt::format("{:.{}f}", *cycles, *cycles < 19.95 ? 1 : 0), "cycles"};
  for (const auto& [key, name] : {std::pair{"flop_per_cycle", "/cycle"}, {"bytes_per_cycle", "B/cycle"}}) {
    if (const auto rate = number_in(metric.conditions, key))
      return {fmt::format("{:.{}f}", *rate, *rate < 99.95 ? 1 : 0), name};
  }
  return {};
}

std::string ratio_text(const Ratio& ratio) {
  const Figure& figure = ratio.figure;
  const auto number = [&](double value) {
    if (figure.value < 0.1) return fmt::format("{:.2g}", value);
    if (figure.value < 10) return fmt::format("{:.2f}", value);
    return fmt::format("{:.{}f}", value, figure.value < 100 ? 1 : 0);
  };
  return fmt::format("×{} ({}–{})", number(figure.value), number(*figure.low), number(*figure.high));
}

std::string share_text(double share) {
  return share < 0.095 ? fmt::format("{:.2g}%", 100 * share) : format_percent(share);
}

std::string unit_in(const std::string& figure) {
  const auto words = split(figure, ' ');
  return words.size() > 1 && !is_digit(words.back().front()) ? words.back() : "";
}

std::string without_unit(const std::string& figure, const std::string& symbol) {
  return unit_in(figure) == symbol ? trim(figure.substr(0, figure.size() - symbol.size())) : figure;
}

std::string dotted(std::vector<std::string> texts) {
  std::erase(texts, "");
  return join(texts, " · ");
}

std::string hardware_text(const Result& result) {
  std::vector<std::string> words{cpu_name(result)};
  if (const auto cores = result.fact_number("cpu.cores"))
    words.push_back(counted(static_cast<std::size_t>(*cores), "core"));
  if (const auto ram = result.fact_number("ram.size")) words.push_back(format_quantity(*ram, unit::bytes));
  if (result.is_virtual()) words.emplace_back("virtual");
  return dotted(words);
}

}  // namespace hwlimits
