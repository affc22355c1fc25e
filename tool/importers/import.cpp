// Merges the runs that the logs hold into one result.
#include "importers/import.hpp"

#include <numeric>
#include <set>

#include "analysis/pooling.hpp"
#include "analysis/statistics.hpp"
#include "importers/formats.hpp"
#include "judge/facts.hpp"
#include "judge/rules/rules.hpp"
#include "result/result_json.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

/// Figures farther apart than this are not repeats of one set-up, and their mean would be nobody's figure.
constexpr double repeat_range = 1.25;

using Runs = std::vector<const Reading*>;

class Merger {
 public:
  Merger(const Vocabulary& vocabulary, Result& result) : vocabulary_(vocabulary), result_(result) {}

  void add(const Runs& runs) {
    const Reading& first = *runs.front();
    Metric metric = first.metric;
    std::vector<Figure> figures;
    for (const Reading* run : runs) figures.push_back(run->metric.figure);
    metric.figure = pool(figures, metric.better, Pooling::repeats);
    metric.conditions.insert(first.details.begin(), first.details.end());
    if (runs.size() > 1) metric.conditions["runs"] = runs.size();
    if (!first.same_as.empty() && metrics_.emplace(first.same_as, metric.on).second) {
      metric.id = first.same_as;
      if (const Term* term = vocabulary_.find(metric.id)) metric.label = term->spec.label;
      if (const std::string extent = imported_extent(metric); !extent.empty() && !metric.label.empty())
        metric.label = replaced(metric.label, ", all cores", "") + ", " + extent;
    } else if (!first.variant.empty() && (!first.same_as.empty() || metrics_.contains({metric.id, metric.on}))) {
      metric.label.clear();
      metric.id = free_name(metrics_, metric.id + "_" + first.variant, metric.on);
    } else {
      metric.label.clear();
      metric.id = free_name(metrics_, metric.id, metric.on);
      if (!first.same_as.empty() || metric.id != first.metric.id)
        remarks.push_back(
            fmt::format("{} was given more than once, by runs that are no repeats of each other; {} is kept as {}.",
                        first.same_as.empty() ? first.metric.id : first.same_as,
                        format_quantity(metric.figure.value, display_unit(metric)), subject_of(metric)));
    }
    result_.metrics.push_back(metric);
    // IMB alone would draw a hundred charts for its smaller rank counts.
    const bool is_lesser_run = !first.variant.empty() && metric.id.ends_with(first.variant);
    if (!first.curve || first.curve->points.size() < 2 || is_lesser_run) return;
    Curve curve = *first.curve;
    const bool keeps_name = curve.id != CurveId() && (first.same_as.empty() || metric.id == first.same_as) &&
                            curves_.emplace(curve.id, metric.on).second;
    if (!keeps_name) curve.id = CurveId::stored(free_name(curves_, metric.id, metric.on));
    std::tie(curve.on, curve.benchmark) = std::pair(metric.on, metric.benchmark);
    curve.conditions["imported_from"] = metric.conditions.at("imported_from");
    for (std::size_t i = 0; i < curve.points.size() && runs.size() > 1; ++i) {
      figures.clear();
      for (const Reading* run : runs) {
        if (run->curve && i < run->curve->points.size() && run->curve->points[i].x == curve.points[i].x)
          figures.push_back({.value = run->curve->points[i].figure.value, .statistic = metric.figure.statistic});
      }
      if (figures.size() > 1) curve.points[i].figure = pool(figures, metric.better, Pooling::repeats);
    }
    result_.curves.push_back(std::move(curve));
  }

  void add(const Curve& curve) {
    if (curves_.emplace(curve.id, curve.on).second) result_.curves.push_back(curve);
  }

  std::vector<std::string> remarks;

 private:
  using Names = std::set<std::pair<std::string, Place>>;

  std::string free_name(Names& taken, const std::string& id, const Place& on) {
    std::string name = id;
    int& number = suffixes_.try_emplace({&taken, id + " " + on.text()}, 1).first->second;
    while (!taken.emplace(name, on).second) name = fmt::format("{}_{}", id, ++number);
    return name;
  }

  const Vocabulary& vocabulary_;
  Result& result_;
  Names metrics_;
  Names curves_;
  std::map<std::pair<const Names*, std::string>, int> suffixes_;
};

/// In the order of their first readings, except that of one quantity the highest rank comes first.
std::vector<Runs> group_repeats(const std::vector<Reading>& readings) {
  std::vector<Runs> groups;
  std::map<std::tuple<std::string, Place, Fields>, std::vector<std::size_t>> alike;
  for (const auto& reading : readings) {
    auto& candidates =
        alike[{reading.metric.id + " " + reading.same_as, reading.metric.on, reading.metric.conditions}];
    const auto group = std::find_if(candidates.begin(), candidates.end(), [&](std::size_t index) {
      const auto [low, high] =
          std::minmax({groups[index].front()->metric.figure.value, reading.metric.figure.value});
      return high <= repeat_range * low;
    });
    if (group != candidates.end()) {
      groups[*group].push_back(&reading);
    } else {
      candidates.push_back(groups.size());
      groups.push_back({&reading});
    }
  }
  std::map<std::pair<std::string, Place>, std::size_t> first_places;
  std::vector<std::tuple<std::size_t, double, std::size_t>> order;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const Reading& first = *groups[i].front();
    const std::string quantity = first.same_as.empty() ? first.metric.id : first.metric.benchmark + first.same_as;
    order.emplace_back(first_places.try_emplace({quantity, first.metric.on}, i).first->second, -first.rank, i);
  }
  std::sort(order.begin(), order.end());
  std::vector<Runs> sorted;
  for (const auto& entry : order) sorted.push_back(groups[std::get<2>(entry)]);
  return sorted;
}

}  // namespace

std::vector<std::string> import_logs(const std::vector<LogFile>& files, const Vocabulary& vocabulary,
                                     Result& result, RanOn ran_on) {
  LogContents contents(vocabulary, ran_on);
  for (const auto& file : files) read_log(file, contents);
  Merger merger(vocabulary, result);
  for (const auto& runs : group_repeats(contents.readings)) merger.add(runs);
  for (const auto& curve : contents.curves) merger.add(curve);

  std::map<std::pair<Place, std::string>, Fact> facts;
  for (const auto& fact : contents.facts) facts.try_emplace({fact.on, fact.id.text()}, fact);
  for (const auto& fact : facts) result.facts.push_back(fact.second);
  result.unmeasured = contents.unmeasured;
  for (const auto& metric : result.metrics)
    contents.benchmarks.push_back(
        {.id = metric.benchmark,
         .on = host,
         .method = "Imported from a log of " + text_in(metric.conditions, "imported_from") + "."});
  std::set<std::string> listed;
  for (auto& run : contents.benchmarks) {
    if (run.method.empty()) run.method = "Imported from this benchmark's own Google Benchmark output.";
    if (listed.insert(run.id).second) result.benchmarks.push_back(run);
  }
  try {
    refuse_oversized(result);
  } catch (const BadInput& error) {
    throw BadInput("{}: {}; import fewer at once", files.back().source, error.what());
  }
  result.complete = true;
  result.findings = findings_for(result);
  append(contents.remarks, merger.remarks);
  return contents.remarks;
}

}  // namespace hwlimits
