// A site's index. Its script only sorts, filters and lays out what is finished here.
#include <algorithm>

#include "judge/facts.hpp"
#include "render/figure_text.hpp"
#include "report/pages.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr const char* catalogue_markup =
#include "catalogue.inc"
    ;
constexpr const char* catalogue_script =
#include "script.inc"
    ;

/// One metric of the machines' hosts or first GPUs.
struct IndexMetric {
  const MetricSpec* spec;
  /// It has one figure of each way in which the metric was measured.
  std::vector<RunFigure> ways;
  RowKey key;
  std::string title;
  /// Empty where the table has no column for it.
  std::string column;
  bool is_headline;

  std::size_t way_of(RunFigure figure) {
    const auto meaning = [&](RunFigure one) { return meaning_of(*one.metric, *spec, *one.result); };
    const auto same = std::ranges::find(ways, meaning(figure), meaning);
    if (same != ways.end()) return same - ways.begin();
    ways.push_back(figure);
    return ways.size() - 1;
  }

  Json data() const {
    const Metric& first = *ways.front().metric;
    const auto obstacles_to = [&](RunFigure own) {
      return list_of(ways, [&](RunFigure other) { return join(obstacles_between(own, other, *spec), ", "); });
    };
    return {{"id", first.id},
            {"title", title},
            {"better", name_of(first.better)},
            {"is_headline", is_headline},
            {"column", column},
            {"obstacles", list_of(ways, obstacles_to)}};
  }
};

IndexMetric index_metric(const RowKey& key, const Estimate& first, const MetricSpec& spec, const Basis& basis) {
  Row row{spec, key.first, {}};
  row.spec.label = first.metric.label;
  if (first.factor) row.divisor = basis.divisor();
  if (!basis.metrics.empty()) return {&spec, {}, key, row.title(), row.title(), true};
  const std::string column = spec.column.empty() ? "" : trim(spec.column + " " + row.divisor);
  return {&spec, {}, key, row.title(), column, spec.headline != Headline::no || !column.empty()};
}

/// Adds to each machine's figure the worst one that it does not clearly beat, so that the script can give each a
/// range of ranks under any filter.
void add_ties(Json& entries, const IndexMetric& metric, Referee& referee) {
  const std::string& id = metric.key.second;
  const Better better = metric.ways.front().metric->better;
  std::vector<std::pair<double, std::size_t>> sorted;
  for (std::size_t m = 0; m < entries.size(); ++m) {
    if (entries[m]["figures"].contains(id)) sorted.emplace_back(entries[m]["figures"][id][0].get<double>(), m);
  }
  std::ranges::stable_sort(sorted,
                           [&](const auto& a, const auto& b) { return is_better(a.first, b.first, better); });
  // No comparison calls figures the same that lie further apart, and thousands of pairs need not be judged.
  const double reach = 1 / (1 - std::clamp(1.5 * metric.spec->least_difference, gross_change, 0.9));
  for (std::size_t own = 0; own < sorted.size(); ++own) {
    const auto [value, machine] = sorted[own];
    std::size_t last = sorted.size() - 1;
    for (; last > own; --last) {
      const auto [other_value, other] = sorted[last];
      const bool is_near = std::max(value, other_value) <= reach * std::min(value, other_value);
      if (is_near && !referee.beats(machine, other, metric.key, *metric.spec)) break;
    }
    entries[machine]["figures"][id].push_back(sorted[last].first);
  }
}

/// The filter also finds a machine by its system or its driver.
std::string search_words(const JudgedMachine& machine) {
  std::vector words{machine.pooled.name, about_machine(machine)};
  for (const auto& fact : machine.pooled.facts) {
    const bool is_sought = fact.id == "os.name" || fact.id == "gpu.driver" || fact.id == "gpu.architecture";
    if (is_sought && !contains(words, fact.value.text())) words.push_back(fact.value.text());
  }
  return join(words, " ");
}

std::string catalogue_row(const Json& machine, const std::vector<Json>& columns) {
  const auto text = [](const Json& value) { return html_text(value.get<std::string>()); };
  std::string row = fmt::format(
      R"(<tr><td data-value="{0}"><input type="checkbox" aria-label="Compare {0}"> <a href="{1}.html">{0}</a><small>{2}</small>)",
      text(machine["name"]), text(machine["slug"]), text(machine["about"]));
  if (machine.contains("fault")) row += fmt::format(R"(<small class="worse">{}</small>)", text(machine["fault"]));
  row += "</td>";
  for (const auto& column : columns) {
    const auto figure = machine["figures"].find(column["id"].get<std::string>());
    row += figure == machine["figures"].end()
               ? R"(<td class="absent">–</td>)"
               : fmt::format(R"(<td class="value" data-label="{}" data-value="{}">{}</td>)", text(column["column"]),
                             dump((*figure)[0]), text((*figure)[1]));
  }
  return row + "</tr>\n";
}

}  // namespace

std::string site_index(const SiteRequest& site, const std::vector<JudgedMachine>& machines,
                       const std::vector<std::string>& slugs, const Vocabulary& vocabulary) {
  std::vector<IndexMetric> metrics;
  std::map<std::string, std::size_t> indices;
  std::vector<Contender> contenders;
  for (const auto& machine : machines)
    contenders.emplace_back(machine.runs, vocabulary, site.basis, contenders.size());
  Json entries = Json::array();
  for (std::size_t m = 0; m < machines.size(); ++m) {
    const Result& result = machines[m].pooled;
    Json figures = Json::object();
    for (const auto& key : contenders[m].order) {
      if ((key.first != host && key.first != Place::nth_gpu(0)) || !site.basis.covers(key.second)) continue;
      const Estimate& estimate = contenders[m].figures.at(key);
      const Metric metric = estimate.shown();
      const MetricSpec& spec = vocabulary.spec_of(metric.id);
      const auto [index, is_new] = indices.try_emplace(metric.id, metrics.size());
      if (is_new) metrics.push_back(index_metric(key, estimate, spec, site.basis));
      IndexMetric& known = metrics[index->second];
      if (is_new || (known.key == key && known.ways.front().metric->unit == metric.unit))
        figures[metric.id] = {metric.figure.value, value_text(metric, spec), interval_text(metric, spec),
                              known.way_of(estimate.runs.front())};
    }
    const std::string price = site.basis.prices.empty() ? "" : "price " + site.basis.price_of(m);
    entries.push_back({{"name", result.name},
                       {"slug", slugs[m]},
                       {"about", dotted({about_machine(machines[m]), price})},
                       {"words", search_words(machines[m])},
                       {"figures", figures}});
    if (machines[m].health.verdict == Verdict::fail) entries.back()["fault"] = machines[m].health.line();
  }
  std::stable_partition(metrics.begin(), metrics.end(),
                        [](const IndexMetric& metric) { return metric.key.first == host; });
  Referee referee(contenders, site.basis);
  for (const auto& metric : metrics) {
    if (metric.is_headline) add_ties(entries, metric, referee);
  }

  const Json described = list_of(metrics, std::mem_fn(&IndexMetric::data));
  std::vector<Json> columns;
  std::string heads;
  for (const auto& metric : described) {
    const std::string column = metric["column"];
    if (column.empty()) continue;
    columns.push_back(metric);
    heads +=
        fmt::format(R"(<th data-better={}><button>{}</button></th>)", dump(metric["better"]), html_text(column));
  }
  std::string rows;
  for (const auto& entry : entries) rows += catalogue_row(entry, columns);
  // No text of the user's can then end the element.
  const std::string data = replaced(dump({{"metrics", described}, {"machines", entries}}), "<", "\\u003c");
  const std::string table =
      fmt::format("<thead><tr><th><button>Machine</button></th>{}</tr></thead>\n<tbody>\n{}</tbody>", heads, rows);
  return as_html({.title = site.title,
                  .about = {counted(machines.size(), "machine") + " measured with hwlimits."},
                  .is_anonymized = site.is_anonymized},
                 "<meta name=\"hwlimits-site\" content=\"index\">\n",
                 fmt::format("{}<script type=\"application/json\" id=\"data\">{}</script>\n<script>\n{}</script>\n",
                             replaced(catalogue_markup, "<!-- machines -->", table), data, catalogue_script));
}

}  // namespace hwlimits
