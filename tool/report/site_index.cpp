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
            {"title", (first.on == host ? "" : "GPU: ") + label_of(first)},
            {"better", name_of(first.better)},
            {"is_headline", spec->headline != Headline::no},
            {"column", spec->column},
            {"obstacles", list_of(ways, obstacles_to)}};
  }
};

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
  Json entries = Json::array();
  for (std::size_t m = 0; m < machines.size(); ++m) {
    const Result& result = machines[m].pooled;
    const auto gpus = result.gpus();
    Json figures = Json::object();
    for (const auto& metric : result.metrics) {
      if (metric.on != host && (gpus.empty() || metric.on != gpus.front())) continue;
      const MetricSpec& spec = vocabulary.spec_of(metric.id);
      const auto [index, is_new] = indices.try_emplace(metric.id, metrics.size());
      IndexMetric& known = is_new ? metrics.emplace_back(IndexMetric{&spec, {}}) : metrics[index->second];
      if (is_new || known.ways.front().metric->unit == metric.unit)
        figures[metric.id] = {metric.figure.value, value_text(metric, spec), interval_text(metric, spec),
                              known.way_of({&metric, &result})};
    }
    entries.push_back({{"name", result.name},
                       {"slug", slugs[m]},
                       {"about", about_machine(machines[m])},
                       {"words", search_words(machines[m])},
                       {"figures", figures}});
    if (machines[m].health.verdict == Verdict::fail) entries.back()["fault"] = machines[m].health.line();
  }
  std::stable_partition(metrics.begin(), metrics.end(),
                        [](const IndexMetric& metric) { return metric.ways.front().metric->on == host; });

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
