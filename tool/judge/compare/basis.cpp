#include "judge/compare/basis.hpp"

#include "judge/cards.hpp"
#include "support/command_line.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Each core or card adds to these, whereas several cards may share one link.
bool adds_up(const MetricSpec& spec) {
  return spec.roof.kind == RoofKind::compute || spec.roof.kind == RoofKind::cache ||
         spec.roof.kind == RoofKind::memory;
}

/// A quota or a cpuset may have left a run fewer threads than the machine has cores.
double cores_at_work(const Metric& metric, const Result& result) {
  const double cores = result.fact_number("cpu.cores").value_or(0);
  if (cores < 1) throw BadInput("--per core: {} does not say how many cores it has", result.name);
  return std::clamp(number_in(metric.conditions, "threads").value_or(cores), 1.0, cores);
}

double cards_like(const Place& card, const Result& result) {
  const auto is_like = [&](const Place& other) { return are_like_cards(result, card, other); };
  return std::max(1.0, static_cast<double>(std::ranges::count_if(result.gpus(), is_like)));
}

}  // namespace

bool Basis::covers(const std::string& id) const { return metrics.empty() || contains(metrics, id); }

std::optional<double> Basis::factor_for(const Metric& metric, const MetricSpec& spec, const Result& result,
                                        std::size_t machine) const {
  const bool is_of_card = spec.subject == Subject::each_gpu;
  if (per == Per::core && !is_of_card && adds_up(spec)) return 1 / cores_at_work(metric, result);
  if (per != Per::price) return {};
  const double price = prices.at(machine);
  if (is_of_card) return adds_up(spec) ? std::optional(cards_like(metric.on, result) / price) : std::nullopt;
  const bool is_rate = metric.better == Better::higher && metric.unit.ends_with("/s");
  const bool is_of_one_core = !adds_up(spec) && number_in(metric.conditions, "threads") == 1;
  return is_rate && !is_of_one_core ? std::optional(1 / price) : std::nullopt;
}

std::string Basis::divisor() const {
  if (per == Per::core) return "per core";
  // "Per $/h" would be hard to read.
  return currency.empty() || contains(currency, '/') ? "per unit of price" : "per " + currency;
}

std::string Basis::price_of(std::size_t machine) const {
  return trim(fmt::format("{} {}", prices.at(machine), currency));
}

void Basis::set_prices(const std::vector<std::string>& typed, const std::vector<std::string>& names) {
  if (typed.size() != names.size())
    throw BadInput("--price: {} for {}; give one for each, in their order or as NAME=PRICE",
                   counted(typed.size(), "price"), counted(names.size(), "machine"));
  static const Pattern form(R"(^(?:(.+)=)?\s*([^0-9.,=\s-]*)\s*([0-9.,]+)\s*([^0-9=]*)$)");
  prices.assign(names.size(), 0);
  for (std::size_t i = 0; i < typed.size(); ++i) {
    const auto parts = form.search(with_plain_spaces(typed[i]));
    if (parts.empty()) throw BadInput(R"(--price: "{}" is no price; write it like 1500 or 0.35/h)", typed[i]);
    const std::string own_currency = trim(parts[2] + parts[4]);
    if (i > 0 && own_currency != currency)
      throw BadInput(R"(--price: "{}" and "{}" are in different units; write all alike)", typed[0], typed[i]);
    currency = own_currency;
    const auto named = parts[1].empty() ? names.begin() + static_cast<std::ptrdiff_t>(i)
                                        : std::ranges::find(names, trim(parts[1]));
    if (named == names.end())
      throw BadInput(R"(--price: no machine is named "{}"{})", parts[1], suggestion(parts[1], names));
    double& price = prices[named - names.begin()];
    if (price > 0) throw BadInput("--price: {} has two prices; give each machine one", *named);
    price = parse_flag("--price", parts[3], unit::number, 1e-9);
  }
}

std::vector<std::string> metrics_named(const std::vector<std::string>& wishes, const Vocabulary& vocabulary) {
  std::vector<std::string> ids;
  for (const auto& wish : wishes) {
    const auto found = vocabulary.terms_under(trim(wish));
    const std::size_t before = ids.size();
    for (const Term* term : found.empty() ? std::vector{&vocabulary.at(trim(wish))} : found) {
      if (term->is_metric()) ids.push_back(term->spec.id);
    }
    if (ids.size() == before) throw BadInput("--metrics: {} is a fact, and only figures have a ratio", wish);
  }
  return ids;
}

}  // namespace hwlimits
