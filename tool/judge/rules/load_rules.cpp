// What lasting load has shown: wrong answers, and rates and clocks that did not hold.
#include <algorithm>

#include "analysis/time_series.hpp"
#include "judge/rules/examination.hpp"

namespace hwlimits {
namespace {

/// The end of a turbo allowance, or a warm heat sink, takes less than this: a CPU that falls from its all-core
/// boost to its base clock keeps about three quarters.
constexpr double least_share_of_start = 0.7;

/// The burn-in's own saving and polling take a few percent. Under a third, it has hardly warmed the machine.
constexpr Band of_cpu_time{0.9, 1, 1.0 / 3};
/// A shorter pause than this share of a burn-in takes little from what it proves.
constexpr double most_paused_share = 0.1;

/// A burn-in shows nothing of the time in which it did not load the machine.
void judge_burn_time(Examination& exam) {
  const Part& own = exam.host;
  const double seconds = own.number("burn.seconds").value_or(0);
  const double paused = own.number("burn.paused").value_or(0);
  if (paused > most_paused_share * seconds) {
    exam.check(own, "burn.paused", Verdict::inconclusive,
               {"a pause loads nothing", {}, most_paused_share * seconds})
        .explain(fmt::format("The burn-in was paused for {} of its {}", format_quantity(paused, unit::seconds),
                             format_quantity(seconds, unit::seconds)),
                 "It was suspended, or its container was. Run it again without a pause.");
  } else if (const auto share = own.number("burn.cpu_share")) {
    const double least = share_after_a_fall * of_cpu_time.usual_low;
    exam.check(own, "burn.cpu_share",
               if_so(share < least, share < of_cpu_time.least ? Verdict::inconclusive : Verdict::warn),
               {of_cpu_time.text(), least})
        .explain(fmt::format("The burn-in had the CPUs for only {} of its time", format_percent(*share)),
                 "Other programs, a quota or the hypervisor took the rest. Run it again on an idle machine.");
  }
}

/// The samples are in the order that they were taken.
void judge_clock_over_passes(Examination& exam) {
  const Metric* clock = exam.host.metric("cpu.clock");
  if (clock == nullptr || !clock->conditions.contains("passes") || clock->figure.samples.size() < 3) return;
  const auto [first, last] = start_and_end_of(clock->figure.samples);
  if (last.value >= share_after_a_fall * first) return;
  exam.warn(host, "cpu.clock.falling",
            fmt::format("The clock fell from {} to {} during the run, as it does under a heat or power limit. Add "
                        "--sustain 60s to see where it settles.",
                        hertz_text(first), hertz_text(last.value)),
            {{"first", first}, {"last", last.value}});
}

void judge_sustained_figure(Examination& exam, const Metric& metric) {
  const auto start = number_in(metric.conditions, "at_start");
  if (!start || metric.figure.at_best(Better::higher) >= share_after_a_fall * *start) return;
  exam.warn(metric.on, "load.throttled",
            fmt::format("Under {} of unbroken load, {} fell from {} to {}. Size long jobs by the lower figure, and "
                        "check the cooling and the power cap.",
                        format_quantity(number_in(metric.conditions, "seconds").value_or(0), unit::seconds),
                        metric.id, format_quantity(*start, display_unit(metric)), quantity_of(metric)),
            {{"metric", metric.id}, {"at_start", *start}, {"value", metric.figure.value}});
}

/// The host and each card count all their answers. Wrong ones are counted for a card, or for a logical CPU.
void judge_answers(Examination& exam, FactId all, FactId wrong, const char* noun, Area on_host,
                   const char* cause_on_host) {
  const auto area_at = [&](const Place& place) { return place.is_gpu() ? Area::gpu : on_host; };
  std::vector<Place> at_fault;
  for (const auto& fact : exam.result.facts) {
    if (fact.id != wrong || !(fact.value.number() > 0)) continue;
    const double count = *fact.value.number();
    const std::string what =
        count == 1 ? counted(1, noun) : fmt::format("{:.0f} {}", count, lower_case(spec_of(wrong).label));
    const std::string cause = fact.on.is_gpu() ? "The card is failing, or is overclocked." : cause_on_host;
    exam.area = area_at(fact.on);
    exam.check({fact.on, {{wrong, &fact.value}}}, wrong, Verdict::fail, {"every answer is checked", {}, 0})
        .explain(what + " in the burn-in",
                 cause + " Run no real work on it. " +
                     exam.on_site_remedy("Restore the default clocks, and replace the part if it happens again."))
        .losing(0, Risk::wrong_answers)
        .is_measured = true;
    at_fault.push_back(fact.on.kind() == Place::Kind::cpu ? host : fact.on);
  }
  for (const auto& fact : exam.result.facts) {
    if (fact.id != all || !(fact.value.number() > 0) || contains(at_fault, fact.on)) continue;
    std::string basis = fmt::format("{:.0f} were checked", *fact.value.number());
    const auto size = exam.result.fact_number("burn.memory_size", fact.on);
    if (size && all == "burn.reads") basis += ", over " + format_quantity(*size, unit::bytes);
    const Value none = 0;
    exam.area = area_at(fact.on);
    Assessment& check = exam.check({fact.on, {{wrong, &none}}}, wrong, Verdict::pass, {basis, {}, 0});
    check.is_measured = true;
    if (fact.on == host) check.label += ", host";
  }
  exam.area = Area::none;
}

/// A burn-in's kernels are not those of the ratings, so its best moment is held only to the floor. True if it
/// fails.
bool misses_floor(Examination& exam, const Curve& curve) {
  const bool is_flops = curve.unit == unit::flops;
  if (curve.on != host || curve.points.empty() || (!is_flops && curve.unit != unit::bandwidth)) return false;
  // Checking each word costs a slow core more than moving it does.
  const double floor = is_flops ? floors::core_flops : floors::bandwidth / 4;
  const double best = std::ranges::max(values_of(curve.points));
  if (best >= floor * exam.host.number("burn.cpu_share").value_or(1)) return false;
  exam.hold_to_floor({curve.id.text(), host, {best}, curve.unit}, curve.label, floor, "a burn-in has no rating",
                     "Run `hwlimits health` to find the cause.");
  return true;
}

/// Holds a clock against its rating, and a rate against its own start.
void judge_burn_curve(Examination& exam, const Curve& curve) {
  const bool is_clock = curve.unit == unit::hertz;
  const bool is_rate = curve.unit == unit::flops || curve.unit == unit::bandwidth;
  if (curve.points.size() < fewest_points_for_a_trend || !(is_clock || is_rate)) return;
  const auto [start, settled] = start_and_end_of(values_of(curve.points));
  const double end = settled.value;

  const auto card = std::ranges::find(exam.cards, curve.on, &Part::place);
  const bool is_card = card != exam.cards.end();
  auto rated = is_card && !is_card_set_slow(*card) ? card->rating("gpu.rated_clock") : std::nullopt;
  if (curve.on == host) rated = due_cpu_clock(exam);
  double reference = is_clock ? rated.value_or(0) : start;
  const char* reference_name = is_clock ? "its rated clock" : "its rate at the start";
  double least = least_share_of_start;
  if (is_clock)
    least = is_card ? least_gpu_clock_share(*card, card->has("burn.matrix_load")) : least_cpu_clock_share(exam);
  if (is_clock && curve.on == host && !rated)
    std::tie(reference, reference_name, least) = std::tuple(floors::cpu_clock, "what every working CPU holds", 1);
  if (!(reference > 0)) return;

  // Another program that starts meanwhile lowers a rate too, but not a clock.
  const Verdict verdict = if_so(end < least * reference, is_clock ? Verdict::fail : Verdict::warn);
  const std::string basis = fmt::format("it must hold {} of {}, {}", format_percent(least), reference_name,
                                        format_quantity(reference, curve.unit));
  const std::string advice = is_card ? slow_card_advice(exam, *card) : slow_cpu_advice(exam);
  exam.add({curve.id.text(),
            curve.on,
            verdict,
            curve.label + " at the end",
            end,
            curve.unit,
            least * reference,
            {},
            basis})
      .explain(fmt::format("{} ended the burn-in at {} of {}", curve.label, format_percent(end / reference),
                           reference_name),
               is_clock ? advice : "See that no other program started meanwhile. " + advice)
      .losing(1 - end / reference)
      .is_measured = true;
}

}  // namespace

void judge_long_loads(Examination& exam) {
  judge_clock_over_passes(exam);
  for (const auto& metric : exam.result.metrics) judge_sustained_figure(exam, metric);
  if (!exam.host.has("burn.seconds")) return;
  judge_burn_time(exam);
  judge_answers(exam, "burn.answers", "burn.wrong_answers", "wrong answer", Area::cpu,
                "The core is failing, or is overclocked or undervolted.");
  judge_answers(exam, "burn.reads", "burn.wrong_reads", "wrong read from memory", Area::ram,
                "A module, or this core's cache, is failing. If several cores see it, suspect the modules of their "
                "NUMA node.");
  // A burn-in's result has no other curves.
  for (const auto& curve : exam.result.curves) {
    if (!misses_floor(exam, curve)) judge_burn_curve(exam, curve);
  }
}

}  // namespace hwlimits
