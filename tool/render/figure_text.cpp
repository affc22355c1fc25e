#include "render/figure_text.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace hwlimits {

std::string value_text(const Metric& metric, const MetricSpec& spec) {
  const double value = metric.figure.value;
  const std::string text = spec.is_share ? format_percent(value) : format_quantity(value, metric.unit);
  return metric.conditions.contains("lower_bound") ? "≥ " + text : text;
}

std::string spread_text(const Figure& figure) {
  if (figure.spread() < 0.0095) return fmt::format("±{:.1f}%", std::max(0.1, 100 * figure.spread()));
  return "±" + format_percent(figure.spread());
}

std::string interval_text(const Metric& metric) {
  const Figure& figure = metric.figure;
  if (!figure.low || !figure.high) return {};
  if (figure.statistic != "estimate" && figure.value != 0) return spread_text(figure);
  return format_quantity(*figure.low, metric.unit) + " to " + format_quantity(*figure.high, metric.unit);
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

std::vector<std::string> hardware_words(const Result& result) {
  std::vector<std::string> words{result.fact_text("cpu.model")};
  if (const auto cores = result.fact_number("cpu.cores"))
    words.push_back(counted(static_cast<std::size_t>(*cores), "core"));
  if (const auto ram = result.fact_number("ram.size")) words.push_back(format_quantity(*ram, unit::bytes));
  if (result.fact_text("machine.virtual") == "yes") words.emplace_back("virtual");
  std::erase(words, "");
  return words;
}

}  // namespace hwlimits
