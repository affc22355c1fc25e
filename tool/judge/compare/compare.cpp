#include "judge/compare/compare.hpp"

#include <array>
#include <cmath>
#include <set>

#include "analysis/ceilings.hpp"
#include "analysis/noise.hpp"
#include "analysis/pooling.hpp"
#include "analysis/statistics.hpp"
#include "judge/facts.hpp"
#include "judge/spec/check.hpp"
#include "judge/trust.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// "The same" must rule out a loss of this size.
constexpr double gross_change = 0.3;

Place key_of(const Place& place, const std::vector<Place>& gpus) {
  const auto found = std::find(gpus.begin(), gpus.end(), place);
  return found == gpus.end() ? place : Place::nth_gpu(found - gpus.begin());
}

/// By place and id, then by machine.
using FiguresByRow = std::map<std::pair<Place, std::string>, std::vector<std::vector<RunFigure>>>;

/// One machine's figure over all its runs.
struct Estimate {
  Cell cell;
  std::vector<RunFigure> runs;

  /// Fewer than three, so nothing shows how far the figure moves from one run to the next.
  bool has_few_runs() const { return runs.size() < 3; }
  bool lacks_passes() const { return has_few_runs() && is_single_pass(cell.metric); }
};

/// How far two machines' figures move beyond their intervals, as logarithms.
struct Drift {
  double of_one_pass = 0;
  double of_passes = 0;
};

Estimate estimate(std::vector<RunFigure> runs, const MetricSpec& spec) {
  const Metric pooled = pool_like_runs(runs, spec);
  return {{pooled, runs.size()}, runs};
}

/// Its figure, allowing for as much of its disturbance as the other side did not have too.
Figure allowing_for_neighbours(const Estimate& one, const Estimate& other, const MetricSpec& spec) {
  double common_slots = 1;
  for (const auto* side : {&one, &other}) {
    for (const auto& run : side->runs) common_slots = std::min(common_slots, lost_slots(*run.metric));
  }
  std::vector<Figure> figures;
  for (const auto& [metric, result] : one.runs) {
    Figure& figure = figures.emplace_back(allowing_for_disturbance(*metric, spec, *result, common_slots));
    // The other side gives only what its run got on the whole, so a lead must not come from the estimator alone.
    if (!figure.typical || other.cell.metric.figure.typical) continue;
    figure.low = std::min(figure.low.value_or(figure.value), *figure.typical);
    figure.high = std::max(figure.high.value_or(figure.value), *figure.typical);
  }
  return pool(figures, spec.better, Pooling::runs);
}

bool has_same_cpu(const Result& a, const Result& b) {
  const bool both_name_it = a.fact("cpu.model") != nullptr && b.fact("cpu.model") != nullptr;
  return both_name_it && have_same_cpu(a, b) && a.fact_number("cpu.cores") == b.fact_number("cpu.cores");
}

/// A guest's CPUs stay where they are for longer than a run, so no interval within one covers the next placement.
bool hangs_on_placement(const Estimate& one, const MetricSpec& spec) {
  const bool is_placed =
      spec.scatter == Scatter::placement || text_in(one.cell.metric.conditions, "placement") == "same-node";
  return is_placed && one.has_few_runs() && one.runs.front().result->is_virtual();
}

Change change_of(const Figure& ratio, Better better, double threshold) {
  if ((ratio.low > 1 || ratio.high < 1) && std::abs(ratio.value - 1) > threshold) {
    if (better == Better::neither) return Change::different;
    return (ratio.value > 1) == (better == Better::higher) ? Change::better : Change::worse;
  }
  const double least = 1 - std::clamp(1.5 * threshold, gross_change, 0.9);
  return ratio.low < least || ratio.high > 1 / least ? Change::too_noisy : Change::same;
}

double allowance_for(const Estimate& own, const Estimate& base, const MetricSpec& spec, const Drift& drift) {
  // Without passes, a change must also clear by itself what sound parts differ by.
  if (own.lacks_passes() || base.lacks_passes()) return std::hypot(drift.of_one_pass, 2 * spec.least_difference);
  // Other work on a core comes and goes within a run, but that on the memory or the disk can outlast one.
  const bool has_few_runs = own.has_few_runs() || base.has_few_runs();
  return has_few_runs && spec.scatter != Scatter::core && own.cell.metric.figure.statistic != "exact"
             ? drift.of_passes
             : 0;
}

/// Three runs a side show for themselves what the neighbours do. It never excuses more than half of a gross change.
double unrest_between(const Estimate& own, const Estimate& base) {
  const Metric& metric = own.cell.metric;
  const bool is_timed = metric.figure.statistic != "exact" && metric.figure.statistic != "estimate";
  if (metric.on != host || !is_timed || (!own.has_few_runs() && !base.has_few_runs())) return 0;
  const double unrest = std::max(unrest_in(*own.runs.front().result), unrest_in(*base.runs.front().result));
  return std::min(unrest, gross_change / 2);
}

std::optional<Ratio> judge(const Estimate& own, const Estimate& base, const MetricSpec& spec, const Drift& drift,
                           double threshold) {
  const Figure top = allowing_for_neighbours(own, base, spec);
  const Figure bottom = allowing_for_neighbours(base, own, spec);
  const double value = top.value / bottom.value;
  if (!(value > 1e-30 && value < 1e30)) return {};
  const Figure within_runs = ratio_of(top, bottom, allowance_for(own, base, spec, drift));
  const auto [below, above] = margins_of(within_runs);
  const double unrest = unrest_between(own, base);
  Ratio ratio{with_margins(within_runs, {below + unrest, above + unrest})};
  ratio.change = change_of(ratio.figure, spec.better, threshold);
  const bool is_harmless = std::max(top.value, bottom.value) < spec.harmless_below;
  const bool may_have_moved = hangs_on_placement(own, spec) || hangs_on_placement(base, spec);
  if ((is_harmless || may_have_moved) && ratio.change != Change::same) ratio.change = Change::too_noisy;
  return ratio;
}

class Comparer {
 public:
  Comparer(const std::vector<Machine>& machines, const Vocabulary& vocabulary, std::optional<double> threshold)
      : machines_(machines), vocabulary_(vocabulary), threshold_(threshold) {}

  Comparison run() {
    for (const auto& machine : machines_) comparison_.names.push_back(machine.name);
    std::vector<std::pair<Place, std::string>> order;
    FiguresByRow table;
    for (std::size_t m = 0; m < machines_.size(); ++m) {
      for (const auto& result : machines_[m].runs) {
        const auto gpus = result.gpus();
        for (const auto& metric : result.metrics) {
          if (metric.on.is_pair()) continue;
          // A log that names no card gives its figures at the host.
          const bool is_of_unnamed_card =
              metric.on == host && gpus.empty() && vocabulary_.spec_of(metric.id).subject == Subject::each_gpu;
          const Place place = is_of_unnamed_card ? Place::nth_gpu(0) : key_of(metric.on, gpus);
          const auto [entry, is_new] = table.try_emplace({place, metric.id}, machines_.size());
          if (is_new) order.push_back(entry->first);
          entry->second[m].push_back({&metric, &result});
        }
      }
    }
    std::stable_sort(order.begin(), order.end(), [](const auto& a, const auto& b) {
      return std::pair(a.first != host, a.first) < std::pair(b.first != host, b.first);
    });
    for (std::size_t m = 0; m < machines_.size(); ++m) drifts_.push_back(drift_against_first(table, m));
    for (const auto& key : order) add_row(key.first, table[key]);
    for (std::size_t m = 0; m < machines_.size(); ++m) warn_of_machine(m);
    for (const auto& [reason, ids] : caveats_)
      comparison_.warnings.push_back(fmt::format("{} ({}).", reason, first_few(ids, 3)));
    comparison_.facts = facts_that_differ(machines_);
    comparison_.highlights = highlights_of(comparison_);
    add_losses(machines_, comparison_);
    add_coverage(comparison_);
    return comparison_;
  }

 private:
  Drift drift_against_first(const FiguresByRow& table, std::size_t m) {
    // Different CPUs differ unevenly without any drift.
    if (m == 0 || !has_same_cpu(machines_[0].runs.front(), machines_[m].runs.front())) return {};
    std::vector<double> gains;
    std::vector<double> margins;
    bool lacks_passes = false;
    for (const auto& [key, by_machine] : table) {
      if (key.first != host || by_machine[0].empty() || by_machine[m].empty()) continue;
      const Estimate base = estimate(by_machine[0], vocabulary_.spec_of(key.second));
      const Estimate own = estimate(by_machine[m], vocabulary_.spec_of(key.second));
      const Figure ratio = ratio_of(own.cell.metric.figure, base.cell.metric.figure);
      const double change = std::log(ratio.value);
      if (!base.cell.metric.figure.is_central() || !std::isfinite(change)) continue;
      gains.push_back(base.cell.metric.better == Better::lower ? -change : change);
      margins.push_back((margins_of(ratio).below + margins_of(ratio).above) / 2);
      lacks_passes = lacks_passes || own.lacks_passes() || base.lacks_passes();
    }
    if (gains.empty()) return {};
    const double among = drift_among(gains);
    // A machine whose passes agree is calm, so there an uneven change is a real one.
    const Drift drift{among, std::min(among, median(margins))};
    if (const double widest = lacks_passes ? drift.of_one_pass : drift.of_passes; widest > gross_change / 2) {
      comparison_.warnings.push_back(
          fmt::format("The figures of {} and {} drift by up to {} either way, as on a busy host, which widens the "
                      "intervals. Pool more runs to see smaller changes.",
                      machines_[0].name, machines_[m].name, format_percent(widest)));
    }
    return drift;
  }

  void add_row(const Place& on, std::vector<std::vector<RunFigure>>& by_machine) {
    const Metric& like =
        *std::find_if(by_machine.begin(), by_machine.end(), [](const auto& some) { return !some.empty(); })
             ->front()
             .metric;
    Row row{vocabulary_.spec_of(like.id), on, std::vector<std::optional<Cell>>(machines_.size())};
    std::tie(row.spec.id, row.spec.unit, row.spec.better, row.spec.label) =
        std::tie(like.id, like.unit, like.better, like.label);
    std::optional<Estimate> base;
    for (std::size_t m = 0; m < machines_.size(); ++m) {
      if (by_machine[m].empty()) continue;
      const Estimate own = estimate(by_machine[m], row.spec);
      if (own.runs.size() < by_machine[m].size())
        caveats_["Not all runs of " + machines_[m].name +
                 " were measured alike, so only those like its first are pooled"]
            .push_back(like.id);
      Cell& cell = row.cells[m].emplace(own.cell);
      if (m == 0) base = own;
      if (m == 0 || !base) continue;
      cell.ratio = judge(own, *base, row.spec, on == host ? drifts_[m] : Drift{},
                         threshold_.value_or(row.spec.least_difference));
      if (const auto found = obstacles_between(own.runs.front(), base->runs.front(), row.spec); !found.empty()) {
        caveats_[fmt::format("{} is not comparable with {}: {}", machines_[m].name, machines_[0].name,
                             join(found, ", "))]
            .push_back(like.id);
        if (cell.ratio) cell.ratio->change = Change::not_comparable;
      }
      if (cell.ratio && cell.ratio->change == Change::worse)
        comparison_.regressions.push_back(machines_[m].name + " " + like.id +
                                          (on == host ? "" : " on " + on.text()));
    }
    comparison_.rows.push_back(std::move(row));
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
    warn_if([](const Result& result) { return result.finding("machine.noisy") != nullptr; },
            " was disturbed while it was measured, so its figures may be low.");
    warn_if([](const Result& result) { return !result.complete; },
            " is from a run that was stopped before its end.");
    warn_if([](const Result& result) { return result.gpus().size() < result.devices().size(); },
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

  const std::vector<Machine>& machines_;
  const Vocabulary& vocabulary_;
  std::optional<double> threshold_;
  Comparison comparison_;
  std::vector<Drift> drifts_;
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

std::vector<FactRow> facts_that_differ(const std::vector<Machine>& machines) {
  std::vector<FactRow> rows;
  std::map<std::tuple<bool, Place, std::string>, std::vector<const Fact*>> table;
  for (std::size_t m = 0; m < machines.size(); ++m) {
    const Result& result = machines[m].runs.front();
    const auto gpus = result.gpus();
    for (const auto& fact : result.facts) {
      // These two say why a GPU is missing, and its missing name says enough.
      const bool is_excuse = fact.id.is_member_of("gpu.backend.") || fact.id == "gpu.absent_reason";
      if (is_excuse || spec_of(fact.id).lifespan >= Lifespan::run) continue;
      table.try_emplace({fact.on != host, key_of(fact.on, gpus), fact.id.text()}, machines.size())
          .first->second[m] = &fact;
    }
  }
  for (const auto& [key, facts] : table) {
    const Fact& first =
        **std::find_if(facts.begin(), facts.end(), [](const Fact* fact) { return fact != nullptr; });
    const bool conflict = std::any_of(
        facts.begin(), facts.end(), [&](const Fact* fact) { return fact != nullptr && !same_value(*fact, first); });
    // What only some results record is no difference, unless it names the hardware.
    const bool names_hardware = first.id == "gpu.name" || first.id == "cpu.model" || first.id == "cpu.quota" ||
                                first.id == "ram.cgroup_limit";
    if (!conflict && !(names_hardware && contains(facts, nullptr))) continue;
    FactRow row{subject_of(Fact{first.id, std::get<1>(key), {}}), {}};
    for (const Fact* fact : facts) row.values.push_back(fact != nullptr ? contrast_fact(*fact, first) : "");
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace hwlimits
