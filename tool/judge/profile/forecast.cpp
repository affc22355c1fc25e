// A program's time on other machines, and the least machine for a given time.
#include <fmt/format.h>

#include <cmath>

#include "judge/facts.hpp"
#include "judge/profile/demands.hpp"
#include "judge/profile/diagnosis.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits::profiling {
namespace {

/// At one clock, Zen 5 does this much more than Zen, by the gains that AMD gave for each generation between them.
constexpr double widest_gap_between_designs = 1.8;
/// An access that falls out of the last cache takes up to this many times as long: see the ladders in results/.
constexpr double cost_of_missing_the_cache = 10;
/// A program's time on one machine varies by about this much.
constexpr double unsteadiness = 1.1;
/// Estimated traffic is right to within a quarter.
constexpr double estimates_error = 1.25;

bool is_a_time(const Metric& metric) { return metric.unit == unit::seconds; }
bool is_of_all_cores(const std::string& id) { return id.starts_with("ram.bandwidth."); }

Demands demands_to_scale(const Profile& profile) {
  if (profile.runs.back().total().seconds < shortest_run_seconds)
    throw BadInput("the profiled run is too short to judge; give the program a second of work or more");
  return demands_of(profile.machine, profile.runs.back());
}

/// How many times as long something takes that goes as this figure.
Bracket factor_between(const Metric& then, const Metric& now) {
  const auto ends = [](const Figure& figure) {
    return Bracket{figure.low > 0 ? *figure.low : figure.value, std::max(figure.high.value_or(0), figure.value)};
  };
  const Bracket above = ends((is_a_time(then) ? now : then).figure);
  const Bracket below = ends((is_a_time(then) ? then : now).figure);
  return {above.low / below.high, above.high / below.low};
}

/// A hardware thread that shares its core gives anything from half a core to a whole one.
Bracket factor_of_cores(const Demand& part, const Recording& run, const Result& machine) {
  const auto cores = machine.fact_number("cpu.cores");
  if (!(cores > 0) || part.busy_cpus == 0) return {1, 1};
  const double threads = std::max(*cores, machine.fact_number("cpu.threads").value_or(0));
  const double had = std::min<double>(part.busy_cpus, run.cores);
  // A program that took all the CPUs may take more.
  const bool may_grow = run.cpus > 1 && part.working_cpus > full_share * run.cpus;
  const double low = std::max(may_grow ? 0.0 : 1.0, part.working_cpus / threads);
  return {low, std::max({1.0, low, had / *cores})};
}

bool lies_in_last_cache(const Demand& part, const Recording& run) {
  return part.resource == Resource::compute && part.data_bytes > std::max(1.0, part.busy_cpus) * run.caches.own &&
         part.data_bytes <= run.caches.last;
}

std::optional<Bracket> time_of(const Demand& part, const Profile& profile, const Result& machine) {
  if (part.metrics.empty()) return Bracket{part.seconds, part.seconds};
  const Bracket cores = factor_of_cores(part, profile.runs.back(), machine);
  Bracket factor{HUGE_VAL, 0};
  for (const auto& id : part.metrics) {
    const Metric* then = figure_for(profile.machine, id);
    const Metric* now = figure_for(machine, id);
    if (then == nullptr || now == nullptr) return {};
    Bracket one = factor_between(*then, *now);
    // A bandwidth with room to spare can fall somewhat before the program does, and its rise may be of little use.
    if (one.low > 1) one.low = std::max(1.0, part.share * one.low);
    if (one.high < 1) one.high = std::lerp(1.0, one.high, part.share);
    if (id == "cpu.clock" && !have_same_cpu(profile.machine, machine))
      one = {one.low / widest_gap_between_designs, one.high * widest_gap_between_designs};
    if (!is_of_all_cores(id)) one = {one.low * cores.low, one.high * cores.high};
    factor = {std::min(factor.low, one.low), std::max(factor.high, one.high)};
  }
  if (const Metric* cache = figure_for(machine, "l3.size")) {
    const bool fits = part.data_bytes <= cache->figure.value;
    if (!fits && lies_in_last_cache(part, profile.runs.back())) factor.high *= cost_of_missing_the_cache;
    const bool was_in_ram = part.resource == Resource::ram_latency || part.resource == Resource::ram_bandwidth;
    if (fits && was_in_ram && part.data_bytes > 0) factor.low /= cost_of_missing_the_cache;
  }
  return Bracket{part.seconds * factor.low, part.seconds * factor.high};
}

std::string part_text(const Demands& demands, const Demand& part) {
  return fmt::format("{} of the time is {}", format_percent(part.seconds / demands.seconds),
                     part.resource ? name_of(*part.resource) : "of no known bound");
}

Forecast forecast_on(const Result& machine, const Profile& profile, Forecasts& all) {
  Forecast forecast{machine.name};
  std::vector<std::string> missing;
  for (const Demand& part : all.demands.parts) {
    const auto time = forecast.parts.emplace_back(time_of(part, profile, machine));
    const bool matters = all.demands.matters(part);
    const Bracket open = matters ? Bracket{0, HUGE_VAL} : Bracket{part.seconds, part.seconds};
    forecast.seconds.low += time.value_or(open).low / unsteadiness;
    forecast.seconds.high += time.value_or(open).high * unsteadiness;
    for (const auto& id : part.metrics) {
      if (matters && figure_for(machine, id) == nullptr) missing.push_back(id);
      if (matters && figure_for(profile.machine, id) == nullptr)
        all.notes.push_back(fmt::format("The profile has no figure for {}. Profile again without --machine.", id));
    }
  }
  for (const Flow& flow : all.demands.flows) {
    if (const Metric* limit = figure_for(machine, flow.metric))
      forecast.seconds.low = std::max(forecast.seconds.low, flow.bytes / limit->figure.value / estimates_error);
  }
  forecast.seconds.high = std::max(forecast.seconds.high, forecast.seconds.low * estimates_error);
  sort_and_dedupe(missing);
  if (!missing.empty()) all.notes.push_back(fmt::format("{} has no figure for {}.", machine.name, listed(missing)));
  const double held = profile.runs.back().peak_resident_bytes;
  if (const auto size = machine.fact_number("ram.size"); size && *size < held) {
    forecast.seconds.high = HUGE_VAL;
    all.notes.push_back(fmt::format("{} has less RAM than the {} that the program held.", machine.name,
                                    format_quantity(held, unit::bytes)));
  }
  return forecast;
}

/// The figure or the count of cores in which two machines differ most, for this part.
std::string difference_in(const Demand& part, const Profile& profile, const Result& first, const Result& other) {
  const auto cores_on = [&](const Result& one) { return factor_of_cores(part, profile.runs.back(), one).low; };
  double widest = std::abs(std::log(cores_on(other) / cores_on(first)));
  std::string text =
      fmt::format("cpu.cores is {} against {}", other.fact_text("cpu.cores"), first.fact_text("cpu.cores"));
  for (const auto& id : part.metrics) {
    const Metric& theirs = *figure_for(other, id);
    const Metric& ours = *figure_for(first, id);
    const double gap = std::abs(std::log(theirs.figure.value / ours.figure.value));
    if (gap < widest) continue;
    widest = gap;
    text = fmt::format("{} is {} against {}", id, format_quantity(theirs.figure.value, theirs.unit),
                       format_quantity(ours.figure.value, ours.unit));
  }
  return text;
}

std::string finding_on(std::size_t place, const Forecasts& all, const Profile& profile,
                       const std::vector<Result>& machines) {
  const Forecast& first = all.machines.front();
  const Forecast& other = all.machines[place];
  const Demand* deciding = nullptr;
  double largest = 0;
  bool is_clear = false;
  for (std::size_t part = 0; part < first.parts.size(); ++part) {
    if (!first.parts[part] || !other.parts[part]) continue;
    const auto middle = [](const Bracket& time) { return std::sqrt(time.low * time.high); };
    const double change = middle(*other.parts[part]) - middle(*first.parts[part]);
    if (std::abs(change) <= std::abs(largest)) continue;
    largest = change;
    deciding = &all.demands.parts[part];
    is_clear = other.parts[part]->low > first.parts[part]->high || other.parts[part]->high < first.parts[part]->low;
  }
  const bool is_slower = other.seconds.low > first.seconds.high;
  const bool is_faster = other.seconds.high < first.seconds.low;
  std::string outcome = fmt::format("On {} it may be slower or faster than on {}.", other.machine, first.machine);
  if (is_clear)
    outcome = fmt::format("On {} it is likely {} than on {}.", other.machine, largest > 0 ? "slower" : "faster",
                          first.machine);
  if (is_slower || is_faster)
    outcome =
        fmt::format("On {} it is {} than on {}.", other.machine, is_slower ? "slower" : "faster", first.machine);
  if (deciding == nullptr || !all.demands.matters({{}, std::abs(largest)})) {
    const bool is_open = std::isinf(first.seconds.high) || std::isinf(other.seconds.high);
    if (is_slower || is_faster || is_open) return outcome;
    return fmt::format("{} and {} differ little in the figures that it depends on.", first.machine, other.machine);
  }
  return fmt::format("{} What matters most: {}, and {}.", outcome, part_text(all.demands, *deciding),
                     difference_in(*deciding, profile, machines.front(), machines[place]));
}

void add_need(std::vector<Need>& needs, const Need& need) {
  const auto known = std::ranges::find(needs, need.id, &Need::id);
  if (known == needs.end()) return needs.push_back(need);
  if (need.is_upper_limit ? need.level < known->level : need.level > known->level) known->level = need.level;
}

void add_needs_of_part(const Profile& profile, const Demands& demands, const Demand& part, double allowance,
                       std::vector<Need>& needs) {
  const Recording& run = profile.runs.back();
  // A parallel part spends its allowance evenly on fewer cores and on slower ones.
  const double had = std::min<double>(std::ceil(part.busy_cpus - 0.25), run.cores);
  const double cores = std::ceil(had / std::sqrt(allowance));
  if (cores > 1)
    add_need(needs, {"cpu.cores", cores, false, fmt::format("it keeps {:.1f} CPUs busy", part.busy_cpus)});
  for (const auto& id : part.metrics) {
    const Metric* metric = figure_for(profile.machine, id);
    if (metric == nullptr) {
      throw BadInput("{}, but the profile has no {}; profile again without --machine, or with a result that has it",
                     part_text(demands, part), id);
    }
    const double factor = had > 1 && !is_of_all_cores(id) ? allowance * cores / had : allowance;
    const double value = metric->figure.value;
    add_need(needs, {id, is_a_time(*metric) ? value * factor : value / factor, is_a_time(*metric),
                     fmt::format("{}, at {}", part_text(demands, part), format_quantity(value, metric->unit))});
  }
  if (lies_in_last_cache(part, run))
    add_need(needs, {"l3.reported_size", part.data_bytes, false, "its hottest loop keeps this much in the cache"});
}

}  // namespace

Forecasts forecasts_for(const Profile& profile, const std::vector<Result>& machines) {
  Forecasts all{profile.command.front(), demands_to_scale(profile)};
  for (const Result& machine : machines) all.machines.push_back(forecast_on(machine, profile, all));
  for (std::size_t place = 1; place < machines.size(); ++place)
    all.findings.push_back(finding_on(place, all, profile, machines));
  sort_and_dedupe(all.notes);
  return all;
}

std::vector<Need> needs_of(const Profile& profile, double slowdown) {
  const Recording& run = profile.runs.back();
  const Demands demands = demands_to_scale(profile);
  double waiting = 0;
  for (const Demand& part : demands.parts) waiting += part.metrics.empty() ? part.seconds : 0;
  // No hardware changes a wait, so the other parts share all of the allowance.
  const double allowance = (slowdown * demands.seconds - waiting) / (demands.seconds - waiting);
  std::vector<Need> needs;
  for (const Demand& part : demands.parts) {
    if (demands.matters(part) && !part.metrics.empty()) add_needs_of_part(profile, demands, part, allowance, needs);
  }
  for (const Flow& flow : demands.flows) {
    const double rate = flow.bytes / (slowdown * demands.seconds);
    const auto implies_it = [&](const Need& need) {
      return flow.metric.starts_with("ram.") && need.id.starts_with("ram.core_bandwidth.") && need.level >= rate;
    };
    if (std::ranges::any_of(needs, implies_it)) continue;
    add_need(needs,
             {flow.metric, rate, false, fmt::format("it moves {}", format_quantity(flow.bytes, unit::bytes))});
  }
  constexpr double least_memory_worth_a_line = 256 * MiB;
  if (run.peak_resident_bytes >= least_memory_worth_a_line) {
    add_need(needs, {"ram.size", GiB * std::ceil(run.peak_resident_bytes / GiB), false,
                     fmt::format("it holds {}; add what the system needs",
                                 format_quantity(run.peak_resident_bytes, unit::bytes))});
  }
  return needs;
}

}  // namespace hwlimits::profiling
