#include "judge/compare/compare.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include "analysis/distributions.hpp"
#include "analysis/drift.hpp"
#include "analysis/statistics.hpp"
#include "judge/facts.hpp"
#include "judge/findings/rules.hpp"
#include "judge/meaning.hpp"
#include "judge/spec/check.hpp"

namespace hwlimits {
namespace {

/// "The same" must rule out a loss of this size.
constexpr double gross_change = 0.3;

std::string key_of(const std::string& place, const std::vector<std::string>& gpus) {
  const auto found = std::find(gpus.begin(), gpus.end(), place);
  return found == gpus.end() ? place : fmt::format("gpu:{}", found - gpus.begin());
}

struct Sighting {
  const Metric* metric;
  const Result* result;
};

/// By place and id, then by machine.
using Sightings = std::map<std::pair<std::string, std::string>, std::vector<std::vector<Sighting>>>;

/// A figure with how far, as logarithms, the truth may lie below and above it.
struct Estimate {
  Cell cell;
  Sighting first;
  double below = 0;
  double above = 0;
  double drift = 0;
  bool disturbed = true;
};

Estimate estimate(const std::vector<Sighting>& sightings, const MetricSpec& spec) {
  Estimate pooled{{*sightings.front().metric, sightings.size()}, sightings.front()};
  std::vector<double> values;
  for (const auto& [metric, result] : sightings) {
    values.push_back(metric->figure.value);
    pooled.disturbed = pooled.disturbed && was_disturbed(*metric, *result);
  }
  Figure& figure = pooled.cell.metric.figure;
  figure.samples.clear();
  const auto count = static_cast<double>(values.size());
  const double usual = usual_drift(*pooled.first.metric, spec.scatter, *pooled.first.result);
  pooled.drift = usual / std::sqrt(count);
  if (figure.value <= 0 || *std::min_element(values.begin(), values.end()) <= 0) return pooled;
  pooled.below = std::log(figure.value / std::max(figure.low.value_or(figure.value), figure.value / 100));
  pooled.above = std::log(figure.high.value_or(figure.value) / figure.value);
  if (values.size() == 1) return pooled;

  figure.value = median(values);
  const double squares = std::accumulate(values.begin(), values.end(), 0.0, [&](double sum, double value) {
    return sum + std::pow(std::log(value / figure.value), 2);
  });
  // For two runs Student's t is 12.7. They say so little of the spread that the usual drift stands in for the rest.
  const double errors = values.size() == 2 ? 3 : student_t_95(values.size() - 1);
  const double between = errors * std::sqrt(squares / (count - 1) / count);
  const double shrink = figure.statistic == "estimate" ? 1 : std::sqrt(count);
  pooled.below = std::max(between, pooled.below / shrink);
  pooled.above = std::max(between, pooled.above / shrink);
  // A few runs in a row can all meet the same neighbours, so a guest keeps its allowance.
  if (values.size() >= 3 && !is_shared(*pooled.first.metric, *pooled.first.result))
    pooled.drift = std::min(pooled.drift, 0.02);
  figure.low = figure.value * std::exp(-pooled.below);
  figure.high = figure.value * std::exp(pooled.above);
  return pooled;
}

std::optional<Ratio> ratio_of(const Estimate& own, const Estimate& base, double extra_drift, double threshold) {
  const double value = own.cell.metric.figure.value / base.cell.metric.figure.value;
  if (!(value > 1e-30 && value < 1e30)) return {};
  const double drift = std::hypot(own.drift, base.drift, extra_drift);
  const double low = value * std::exp(-std::hypot(own.below, base.above, drift));
  const double high = value * std::exp(std::hypot(own.above, base.below, drift));
  Ratio ratio{{.value = value, .low = low, .high = high}};
  const Better better = base.cell.metric.better;
  if ((low > 1 || high < 1) && std::abs(value - 1) > threshold) {
    const bool gains = (value > 1) == (better == Better::higher);
    ratio.change = gains ? Change::better : Change::worse;
    if (better == Better::neither) ratio.change = Change::different;
    // A disturbance only slows a machine, so it can explain only the slower side.
    if (better != Better::neither && (gains ? base : own).disturbed) ratio.change = Change::too_noisy;
    return ratio;
  }
  // A size's bracket is wide by nature, so there the estimates decide.
  const bool is_bracket = own.cell.metric.figure.statistic == "estimate";
  const double least = 1 - std::clamp(1.5 * threshold, gross_change, 0.9);
  if ((is_bracket ? value : low) < least || (is_bracket ? value : high) * least > 1)
    ratio.change = Change::too_noisy;
  return ratio;
}

class Comparer {
 public:
  Comparer(const std::vector<Machine>& machines, const Vocabulary& vocabulary, std::optional<double> threshold)
      : machines_(machines), vocabulary_(vocabulary), threshold_(threshold) {}

  Comparison run() {
    for (const auto& machine : machines_) comparison_.names.push_back(machine.name);
    std::vector<std::pair<std::string, std::string>> order;
    Sightings table;
    for (std::size_t m = 0; m < machines_.size(); ++m) {
      for (const auto& result : machines_[m].runs) {
        const auto gpus = gpus_of(result);
        for (const auto& metric : result.metrics) {
          if (is_pair(metric.on)) continue;
          const auto [entry, is_new] = table.try_emplace({key_of(metric.on, gpus), metric.id}, machines_.size());
          if (is_new) order.push_back(entry->first);
          entry->second[m].push_back({&metric, &result});
        }
      }
    }
    std::stable_sort(order.begin(), order.end(), [](const auto& a, const auto& b) {
      return std::pair(a.first != host, a.first) < std::pair(b.first != host, b.first);
    });
    for (std::size_t m = 0; m < machines_.size(); ++m) scatters_.push_back(scatter_against_first(table, m));
    for (const auto& key : order) add_row(key.first, table[key]);
    for (std::size_t m = 0; m < machines_.size(); ++m) warn_of_machine(m);
    for (const auto& [reason, ids] : caveats_)
      comparison_.warnings.push_back(fmt::format("{} ({}).", reason, first_few(ids, 3)));
    compare_facts();
    comparison_.highlights = highlights_of(comparison_);
    return comparison_;
  }

 private:
  double scatter_against_first(const Sightings& table, std::size_t m) {
    // From three runs a side, each figure's own spread is known.
    if (m == 0 || std::min(machines_[0].runs.size(), machines_[m].runs.size()) >= 3 ||
        !is_same_guest(machines_[0].runs.front(), machines_[m].runs.front()))
      return 0;
    std::vector<double> gains;
    for (const auto& [key, sightings] : table) {
      if (key.first != host || sightings[0].empty() || sightings[m].empty()) continue;
      const MetricSpec& spec = vocabulary_.spec_of(key.second);
      const Metric base = estimate(sightings[0], spec).cell.metric;
      const double change = std::log(ratio(estimate(sightings[m], spec).cell.metric, base));
      if (base.figure.statistic == "median" && !spans_passes(base) && std::isfinite(change))
        gains.push_back(base.better == Better::lower ? -change : change);
    }
    const double scatter = scatter_of(gains);
    if (scatter > 0.04) {
      comparison_.warnings.push_back(
          fmt::format("The figures of {} and {} scatter by {} either way, as on a busy host, which widens the "
                      "intervals. Pool more runs to see smaller changes.",
                      machines_[0].name, machines_[m].name, format_percent(scatter)));
    }
    return scatter;
  }

  void add_row(const std::string& on, std::vector<std::vector<Sighting>>& sightings) {
    const Metric& like =
        *std::find_if(sightings.begin(), sightings.end(), [](const auto& some) { return !some.empty(); })
             ->front()
             .metric;
    Row row{vocabulary_.spec_of(like.id), on, std::vector<std::optional<Cell>>(machines_.size())};
    std::tie(row.spec.id, row.spec.unit, row.spec.better, row.spec.label) =
        std::tie(like.id, like.unit, like.better, like.label);
    std::optional<Estimate> base;
    for (std::size_t m = 0; m < machines_.size(); ++m) {
      if (sightings[m].empty()) continue;
      const Sighting first = sightings[m].front();
      if (std::erase_if(sightings[m], [&](const Sighting& other) { return !obstacles(other, first).empty(); }) > 0)
        caveats_["Not all runs of " + machines_[m].name +
                 " were measured alike, so only those like its first are pooled"]
            .push_back(like.id);
      const Estimate own = estimate(sightings[m], row.spec);
      Cell& cell = row.cells[m].emplace(own.cell);
      if (m == 0) base = own;
      if (m == 0 || !base) continue;
      const double extra_drift = drift_from_scatter(own.cell.metric, row.spec.scatter, scatters_[m]);
      cell.ratio = ratio_of(own, *base, extra_drift, threshold_.value_or(row.spec.least_difference));
      if (const auto found = obstacles(own.first, base->first); !found.empty()) {
        caveats_[fmt::format("{} is not comparable with {}: {}", machines_[m].name, machines_[0].name,
                             join(found, ", "))]
            .push_back(like.id);
        if (cell.ratio) cell.ratio->change = Change::not_comparable;
      }
      if (cell.ratio && cell.ratio->change == Change::worse)
        comparison_.regressions.push_back(machines_[m].name + " " + like.id + (on == host ? "" : " on " + on));
    }
    comparison_.rows.push_back(std::move(row));
  }

  /// What makes two figures different quantities. A log tells too little to prove that, so it gets a warning
  /// instead.
  std::vector<std::string> obstacles(const Sighting& own, const Sighting& other) const {
    const MetricSpec& spec = vocabulary_.spec_of(own.metric->id);
    std::array meanings{meaning_of(*own.metric, spec, *own.result), meaning_of(*other.metric, spec, *other.result)};
    if (meanings[0].contains("imported_from") || meanings[1].contains("imported_from")) {
      for (auto& meaning : meanings)
        std::erase_if(meaning, [](const auto& field) {
          return field.first != "short_working_set" && field.first != "lower_bound";
        });
    }
    meanings[0]["unit"] = own.metric->unit;
    meanings[1]["unit"] = other.metric->unit;
    return differences(meanings[0], meanings[1]);
  }

  void warn_of_machine(std::size_t m) {
    const Machine& machine = machines_[m];
    const auto warn_if = [&](auto holds, const std::string& text) {
      if (std::any_of(machine.runs.begin(), machine.runs.end(), holds))
        comparison_.warnings.push_back(machine.name + text);
    };
    std::set<std::string> tools;
    for (const auto& result : machine.runs) {
      for (const auto& metric : result.metrics) tools.insert(text_in(metric.conditions, "imported_from"));
    }
    tools.erase("");
    warn_if([&](const Result&) { return !tools.empty(); },
            fmt::format(" has figures imported from logs of {}, whose methods and statistics differ from a run's, "
                        "and which give no interval.",
                        join({tools.begin(), tools.end()}, ", ")));
    warn_if(
        [](const Result& result) {
          return result.fact_text("run.effort") == "quick" || contains(result.tool.command, "--quick");
        },
        " was measured with --quick, so its figures are rougher.");
    warn_if([](const Result& result) { return has_finding(result, "machine.noisy"); },
            " was disturbed while it was measured, so its figures may be low.");
    warn_if([](const Result& result) { return !result.complete; },
            " is from a run that was stopped before its end.");
    warn_if([](const Result& result) { return gpus_of(result).size() < result.devices().size(); },
            " has an OpenCL device that is a CPU, not a GPU.");
    const auto ran = [](const Machine& any, const std::string& id, Status status) {
      return std::any_of(any.runs.begin(), any.runs.end(), [&](const Result& result) {
        return std::any_of(result.benchmarks.begin(), result.benchmarks.end(),
                           [&](const auto& run) { return run.id == id && run.status == status; });
      });
    };
    for (const auto& run : machine.runs.front().benchmarks) {
      if (run.status != Status::failed) continue;
      comparison_.warnings.push_back(
          fmt::format("{} failed on {}: {}.", subject_of(run), machine.name, run.reason));
      if (m > 0 && ran(machines_[0], run.id, Status::ok) && !ran(machines_[0], run.id, Status::failed))
        comparison_.regressions.push_back(machine.name + " " + run.id + " failed");
    }
  }

  void compare_facts() {
    std::map<std::tuple<bool, std::string, std::string>, std::vector<const Fact*>> table;
    for (std::size_t m = 0; m < machines_.size(); ++m) {
      const Result& result = machines_[m].runs.front();
      const auto gpus = gpus_of(result);
      for (const auto& fact : result.facts) {
        if (fact.id.starts_with("gpu.backend.") || fact.id == "gpu.absent_reason") continue;
        table.try_emplace({fact.on != host, key_of(fact.on, gpus), fact.id}, machines_.size()).first->second[m] =
            &fact;
      }
    }
    for (const auto& [key, facts] : table) {
      const Fact& first =
          **std::find_if(facts.begin(), facts.end(), [](const Fact* fact) { return fact != nullptr; });
      const bool conflict = std::any_of(facts.begin(), facts.end(), [&](const Fact* fact) {
        return fact != nullptr && !same_value(*fact, first);
      });
      // What only some results record is no difference, unless it names the hardware.
      const bool names_hardware = first.id == "gpu.name" || first.id == "cpu.model" || first.id == "cpu.quota" ||
                                  first.id == "ram.cgroup_limit";
      if (!conflict && !(names_hardware && contains(facts, nullptr))) continue;
      FactRow row{subject_of(Fact{first.id, std::get<1>(key), {}}), {}};
      for (const Fact* fact : facts) row.values.push_back(fact != nullptr ? contrast_fact(*fact, first) : "");
      comparison_.facts.push_back(std::move(row));
    }
  }

  const std::vector<Machine>& machines_;
  const Vocabulary& vocabulary_;
  std::optional<double> threshold_;
  Comparison comparison_;
  std::vector<double> scatters_;
  std::map<std::string, std::vector<std::string>> caveats_;
};

}  // namespace

const char* name_of(Change change) {
  constexpr std::array names{"better", "worse", "same", "too noisy", "different", "not comparable"};
  return names.at(static_cast<std::size_t>(change));
}

Comparison compare(const std::vector<Machine>& machines, const Vocabulary& vocabulary,
                   std::optional<double> threshold) {
  return Comparer(machines, vocabulary, threshold).run();
}

}  // namespace hwlimits
