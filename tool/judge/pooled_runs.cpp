
#include <array>
#include "analysis/pooling.hpp"
#include "judge/facts.hpp"
#include "judge/pooling.hpp"
#include "judge/rules/rules.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Where x is itself measured, as a time or a load is, two runs have no points in common.
bool shares_most_points(const Curve& curve, const Curve& first) {
  const auto is_shared = [&](const Point& point) {
    return std::any_of(curve.points.begin(), curve.points.end(),
                       [&](const Point& own) { return own.x == point.x; });
  };
  return 2 * std::count_if(first.points.begin(), first.points.end(), is_shared) > std::ssize(first.points);
}

/// Gives each run's curves, without those that mean something else than in the first run that has them.
std::vector<Result> like_curves(const Machine& machine, const Vocabulary& vocabulary) {
  std::set<std::string> meanings{"short_working_set"};
  for (const auto& [id, term] : vocabulary.terms())
    meanings.insert(term.spec.meaning.begin(), term.spec.meaning.end());
  std::map<std::pair<std::string_view, Place>, Fields> first_setups;
  const auto is_like_first = [&](const Curve& curve) {
    Fields setup = curve.conditions;
    std::erase_if(setup, [&](const auto& field) { return !meanings.contains(field.first); });
    setup["units"] = curve.unit + " against " + curve.x_unit;
    return first_setups.try_emplace({curve.id, curve.on}, setup).first->second == setup;
  };
  std::map<std::pair<std::string_view, Place>, const Curve*> first_curves;
  std::vector<Result> parts;
  for (const auto& run : machine.runs) {
    Result& part = parts.emplace_back();
    for (const auto& curve : run.curves) {
      if (curve.points.empty() || !is_like_first(curve)) continue;
      const Curve* first = first_curves.try_emplace({curve.id, curve.on}, &curve).first->second;
      if (shares_most_points(curve, *first)) part.curves.push_back(curve);
    }
  }
  return parts;
}

/// A thread for each core fills a machine, though a run may have had one for each logical CPU.
std::optional<double> cores_behind(RunFigure figure) {
  const auto threads = number_in(figure.metric->conditions, "threads");
  const auto cores = figure.result->fact_number("cpu.cores");
  return threads && cores ? std::min(threads, cores) : std::max(threads, cores);
}

/// With fewer threads than the other had, the log may be of a part of the same machine.
bool may_be_partial(RunFigure figure, RunFigure other) {
  const auto threads = number_in(figure.metric->conditions, "threads");
  return figure.metric->conditions.contains("imported_from") && threads > 1 && threads < cores_behind(other);
}

}  // namespace

std::vector<std::string> obstacles_between(RunFigure own, RunFigure other, const MetricSpec& spec) {
  std::array meanings{meaning_of(*own.metric, spec, *own.result), meaning_of(*other.metric, spec, *other.result)};
  if (meanings[0].contains("imported_from") || meanings[1].contains("imported_from")) {
    const auto is_unproven = [&](const auto& field) {
      const std::string& key = field.first;
      const bool both_state_it = own.metric->conditions.contains(key) && other.metric->conditions.contains(key);
      return key == "imported_from" || key == "threads" ||
             (!both_state_it && key != "short_working_set" && key != "lower_bound");
    };
    for (auto& meaning : meanings) std::erase_if(meaning, is_unproven);
    if (may_be_partial(own, other) || may_be_partial(other, own)) {
      meanings[0]["threads"] = *cores_behind(own);
      meanings[1]["threads"] = *cores_behind(other);
    }
  }
  meanings[0]["unit"] = own.metric->unit;
  meanings[1]["unit"] = other.metric->unit;
  return differences(meanings[0], meanings[1]);
}

Metric pool_like_runs(std::vector<RunFigure>& runs, const MetricSpec& spec) {
  const RunFigure first = runs.front();
  std::erase_if(runs, [&](const RunFigure& run) { return !obstacles_between(run, first, spec).empty(); });
  std::vector<Figure> figures;
  for (const auto& run : runs) figures.push_back(run.metric->figure);
  Metric pooled = *first.metric;
  pooled.figure = pool(figures, pooled.better, Pooling::runs);
  pooled.figure.samples.clear();
  return pooled;
}

Result pooled_runs(const Machine& machine, const Vocabulary& vocabulary) {
  Result pooled = machine.runs.front();
  pooled.name = machine.name;
  if (machine.runs.size() == 1) return pooled;
  pooled.curves = pool_passes(like_curves(machine, vocabulary), {}).curves;
  std::vector<std::vector<RunFigure>> alike;
  std::map<std::pair<std::string_view, Place>, std::size_t> indices;
  for (const auto& run : machine.runs) {
    for (const auto& metric : run.metrics) {
      const auto [index, is_new] = indices.try_emplace({metric.id, metric.on}, alike.size());
      (is_new ? alike.emplace_back() : alike[index->second]).push_back({&metric, &run});
    }
  }
  pooled.metrics.clear();
  for (auto& runs : alike)
    pooled.metrics.push_back(pool_like_runs(runs, vocabulary.spec_of(runs.front().metric->id)));
  std::erase_if(pooled.unmeasured, [&](const Unmeasured& gap) { return pooled.metric(gap.id, gap.on) != nullptr; });
  return pooled;
}

void keep_better(Result& first, const Result& second) {
  const auto find = [](auto& records, const auto& like) {
    return std::find_if(records.begin(), records.end(),
                        [&](const auto& record) { return record.id == like.id && record.on == like.on; });
  };
  for (const auto& metric : second.metrics) {
    const auto earlier = find(first.metrics, metric);
    if (earlier == first.metrics.end()) continue;
    if (is_better(metric.figure.value, earlier->figure.value, metric.better)) *earlier = metric;
    earlier->conditions["best_of"] = 2;
  }
  for (const auto& run : second.benchmarks) {
    const auto earlier = find(first.benchmarks, run);
    if (earlier != first.benchmarks.end() && run.wrong_output) *earlier = run;
    if (earlier == first.benchmarks.end() || run.status != Status::ok) continue;
    earlier->seconds += run.seconds;
    if (run.other_load && earlier->other_load)
      earlier->other_load = std::min(*run.other_load, *earlier->other_load);
  }
  for (const auto& fact : second.facts) {
    // A fault counts also where it showed only once, while a link that trained badly once may be sound.
    const bool higher_stands = spec_of(fact.id).lifespan == Lifespan::fault_count || fact.id == "pcie.width" ||
                               fact.id == "pcie.generation";
    const Fact* earlier = first.fact(fact.id, fact.on);
    if (higher_stands && (earlier == nullptr || earlier->value < fact.value)) first.set(fact);
  }
  first.findings = findings_for(first);
}

}  // namespace hwlimits
