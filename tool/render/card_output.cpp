// Like GPUs as one table, card against card.
#include "judge/facts.hpp"
#include "render/figure_text.hpp"
#include "render/outputs.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Gives its failures, its facts that differ, and its odd figures: the headlines first, and the farthest behind.
std::vector<std::string> oddities_of(const LikeCards& group, std::size_t card, const Vocabulary& vocabulary) {
  std::vector<std::string> reasons;
  const CardOddities& oddities = group.oddities[card];
  if (!oddities.failed.empty()) reasons.push_back(first_few(oddities.failed, 3) + " failed");
  for (const auto& [own, usual] : oddities.facts)
    reasons.push_back(
        fmt::format("{} {} against {}", spec_of(own->id).label, format_fact(*own), format_fact(*usual)));

  std::multimap<std::pair<bool, double>, std::string, std::greater<>> by_weight;
  for (const auto& row : group.rows) {
    const auto& [metric, is_odd] = row.figures[card];
    if (!is_odd) continue;
    const MetricSpec& spec = vocabulary.spec_of(metric->id);
    const double distance = std::abs(std::log(metric->figure.value / row.usual->figure.value));
    by_weight.emplace(std::pair(spec.headline != Headline::no, distance),
                      fmt::format("{} is {} against {}", label_of(*metric), value_text(*metric, spec),
                                  value_text(*row.usual, spec)));
  }
  for (const auto& [weight, text] : by_weight) reasons.push_back(text);
  return reasons;
}

TableCell marked_if_odd(const std::string& text, bool is_odd) {
  return is_odd ? TableCell(text + "!", {}, Verdict::warn) : TableCell(text);
}

}  // namespace

std::string card_model(const Result& result, const Place& place) {
  const std::string name = result.fact_text("gpu.name", place);
  return (name.empty() ? "GPU" : name) +
         (result.fact_text("gpu.kind", place) == "cpu" ? " (a CPU, not a GPU)" : "");
}

std::string about_cards(const Result& result, const std::vector<Place>& places) {
  const auto usual = [&](FactId id) {
    const Fact* fact = usual_card_fact(result, id, places);
    return fact != nullptr ? format_fact(*fact) : "";
  };
  const std::string driver = usual("gpu.driver");
  const std::string width = usual("pcie.width");
  return dotted({usual("gpu.memory"), driver.empty() ? "" : "driver " + driver,
                 width.empty() ? "" : fmt::format("PCIe Gen{} x{}", usual("pcie.generation"), width)});
}

Table card_table(const LikeCards& group, const Vocabulary& vocabulary) {
  Table table{
      .header = {"Card (" + group.places.front().family() + ":N)"}, .kind = Table::Kind::cards, .key_columns = 1};
  for (std::size_t card = 0; card < group.places.size(); ++card)
    table.header.push_back(marked_if_odd(group.places[card].name(), group.is_odd(card)));
  table.header.emplace_back().continues = true;
  for (const auto& row : group.rows) {
    const Metric& usual = *row.usual;
    const MetricSpec& spec = vocabulary.spec_of(usual.id);
    // The unit is said once, after the name.
    const std::string symbol = usual.unit == unit::number ? "" : unit_in(value_text(usual, spec));
    std::vector<TableCell> cells{{label_of(usual) + (symbol.empty() ? "" : ","), symbol}};
    for (const auto& [metric, is_odd] : row.figures)
      cells.push_back(
          marked_if_odd(metric != nullptr ? without_unit(value_text(*metric, spec), symbol) : "-", is_odd));
    cells.emplace_back(usual.limit ? "[" + format_percent(usual.figure.value / *usual.limit) + "]" : "");
    table.add(cells);
  }
  return table;
}

Table occupancy_table(const Result& result, const Place& place) {
  const double threads = result.fact_number("gpu.unit.threads", place).value_or(0);
  const double shared = result.fact_number("gpu.unit.shared_memory", place).value_or(0);
  const double registers = result.fact_number("gpu.unit.registers", place).value_or(0);
  Table table{.header = {"Occupancy"}, .kind = Table::Kind::grid, .key_columns = 1};
  if (threads < 8 || shared <= 0) return table;
  table.add({"threads a unit"});
  table.add({"shared memory a thread"});
  if (registers > 0) table.add({"registers a thread"});
  // NVIDIA's instructions name 255 registers at most, and AMD's 256.
  const double most_registers = result.fact("gpu.compute_capability", place) != nullptr ? 255 : 256;
  for (const double occupancy : {1.0, 0.75, 0.5, 0.25, 0.125}) {
    const double running = std::floor(occupancy * threads);
    table.header.emplace_back(fmt::format("{:g}%", 100 * occupancy));
    table.rows[0].cells.emplace_back(fmt::format("{:.0f}", running));
    table.rows[1].cells.emplace_back(fmt::format("{:.0f} B", std::floor(shared / running)));
    if (registers > 0)
      table.rows[2].cells.emplace_back(
          fmt::format("{:.0f}", std::min(most_registers, std::floor(registers / running))));
  }
  return table;
}

List odd_card_list(const LikeCards& group, const Result& result, const Vocabulary& vocabulary) {
  List items;
  for (std::size_t card = 0; card < group.places.size(); ++card) {
    auto reasons = oddities_of(group, card, vocabulary);
    if (constexpr std::size_t most = 3; reasons.size() > most + 1) {
      reasons[most] = fmt::format("and {} more", reasons.size() - most);
      reasons.resize(most + 1);
    }
    const Place& place = group.places[card];
    if (!reasons.empty())
      items.push_back({fmt::format("{} differs from the others: {}.", with_pci_address(place.text(), place, result),
                                   join(reasons, "; ")),
                       Verdict::warn});
  }
  return items;
}

}  // namespace hwlimits
