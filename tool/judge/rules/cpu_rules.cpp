// The CPU against its rated clock, its arithmetic and caches against its design at the clock that it held, and how
// its cores scale.
#include <algorithm>

#include "analysis/noise.hpp"
#include "judge/rules/examination.hpp"
#include "support/pattern.hpp"

namespace hwlimits {
namespace {

/// docs/health.md names the published figures behind this band.
constexpr Band of_held_clock{0.9, 1, 0.7};
/// Two virtual CPUs may be the threads of one core, which halves each, and a guest cannot tell.
constexpr double least_of_peak_in_guest = 0.4;
/// One busy core runs at its base clock or above. The rest allows for a base clock that the firmware overstates.
constexpr double least_light_clock_share = 0.75;
/// A peak that a figure beats by more than a boost clock's wander is that of another core.
constexpr double most_of_a_fitting_peak = 1.1;
/// Timer ticks alone take up to a few percent in a virtual machine.
constexpr double most_jitter = 0.05;

struct CacheRule {
  const char* name;
  /// A loop of loads may get half of the L2's path, as on Skylake, and a core's other thread half of what is left.
  Band of_path;
  /// No design in designs.csv takes over 5 cycles for its L1, and none but A64FX, with 47, over 21 for its L2.
  const char* usual_cycles;
  double most_cycles;
};

constexpr CacheRule cache_rules[] = {{"L1", {0.75, 1, 0.3}, "3 to 5", 10}, {"L2", {0.4, 1, 0.15}, "10 to 21", 60}};

std::string shared_core_advice(const Examination& exam) {
  return "Other work shares the cores, or heat makes them skip cycles. Look for busy processes. " +
         exam.on_site_remedy("Then check the cooling.");
}

void judge_clock(Examination& exam, const Metric& clock) {
  const auto base = due_cpu_clock(exam);
  if (!base) {
    exam.hold_to_floor(clock, "CPU clock", floors::cpu_clock,
                       is_cpu_set_slow(exam) ? "a setting holds it down" : "the system gives no base clock",
                       slow_cpu_advice(exam));
    return;
  }
  const std::string basis = fmt::format("one busy core holds its base clock of {}, or more", hertz_text(*base));
  exam.hold(clock, "CPU clock", {basis, least_light_clock_share * *base}, Allowance::shared_cores)
      .explain(fmt::format("The CPU runs at {}, {} of its base clock of {}", quantity_of(clock),
                           format_percent(clock.figure.value / *base), hertz_text(*base)),
               slow_cpu_advice(exam));
}

void judge_flops(Examination& exam, const Metric& flops, const char* label) {
  const double held = number_in(flops.conditions, "clock").value_or(0);
  const double base = due_cpu_clock(exam).value_or(0);
  const double peak = flops.limit.value_or(0);
  const double least_clock = std::max(floors::cpu_clock, least_cpu_clock_share(exam) * base);
  const bool has_peak = peak > 0 && flops.figure.value <= most_of_a_fitting_peak * peak;
  const double least_by_clock = held > 0 ? flops.figure.value * least_clock / held : 0;
  if (!has_peak && least_by_clock <= flops.figure.value) {
    exam.hold_to_floor(flops, label, floors::core_flops, "this core's peak is unknown", shared_core_advice(exam));
    return;
  }

  const double least_by_peak =
      has_peak ? (exam.is_virtual ? least_of_peak_in_guest : of_held_clock.least) * peak : 0;
  std::vector<std::string> bases;
  if (has_peak) {
    bases.push_back(fmt::format("the peak at the clock that it held is {}, of which {}",
                                format_quantity(peak, unit::flops), of_held_clock.text()));
  }
  if (held > 0)
    bases.push_back(fmt::format("that clock, {}, must be at least {}", hertz_text(held), hertz_text(least_clock)));
  Assessment& check = exam.hold(flops, label, {join(bases, "; "), std::max(least_by_peak, least_by_clock)},
                                Allowance::shared_cores);
  if (least_by_clock >= least_by_peak) {
    check.explain(fmt::format("Under load the CPU holds {}{}", hertz_text(held),
                              base > 0 ? fmt::format(", {} of its base clock", format_percent(held / base)) : ""),
                  slow_cpu_advice(exam));
  } else {
    check.explain(fmt::format("The CPU gives {} of its peak at the clock that it held; {}",
                              format_percent(flops.figure.value / peak), of_held_clock.text()),
                  shared_core_advice(exam));
  }
}

void judge_cache_bandwidth(Examination& exam, const CacheRule& rule, const Metric& rate) {
  const std::string label = fmt::format("{} reads, one core", rule.name);
  const double path = rate.limit.value_or(0);
  if (!(path > 0) || rate.figure.value > most_of_a_fitting_peak * path) {
    exam.hold_to_floor(rate, label, floors::bandwidth, "this core's peak is unknown", shared_core_advice(exam));
    return;
  }
  const std::string basis =
      fmt::format("this design's path carries {}, of which {}", rate_text(path), rule.of_path.text());
  exam.hold(rate, label, {basis, rule.of_path.least * path}, Allowance::shared_cores)
      .explain(fmt::format("The {} gives {} of its peak; {}", rule.name, format_percent(rate.figure.value / path),
                           rule.of_path.text()),
               shared_core_advice(exam));
}

void judge_cache_latency(Examination& exam, const CacheRule& rule, const Metric& latency) {
  const Metric* unloaded = exam.host.metric("cpu.clock");
  const double clock =
      number_in(latency.conditions, "clock").value_or(unloaded != nullptr ? unloaded->figure.value : 0);
  if (!(clock > 0)) return;
  const std::string normal = fmt::format("{} cycles are normal", rule.usual_cycles);
  const double cycles = latency.figure.value * clock;
  exam.hold(latency, fmt::format("{} latency", rule.name),
            {fmt::format("that is {:.3g} cycles; {}", cycles, normal), {}, rule.most_cycles / clock},
            Allowance::shared_cores)
      .explain(fmt::format("A load from the {} takes {:.0f} cycles; {}", rule.name, cycles, normal),
               shared_core_advice(exam));
}

void judge_scaling(Examination& exam, const Metric& one, const Metric& all) {
  const auto is_of_a_kind = [](const Metric& metric) { return metric.on.kind() == Place::Kind::cpu_kind; };
  const double cores = number_in(all.conditions, "cores").value_or(1);
  if (cores <= 1 || std::ranges::any_of(exam.result.metrics, is_of_a_kind)) return;
  if (!clearly_exceeds(one.figure, all.figure, 1 / (of_held_clock.least * cores))) return;
  exam.note(host, "cpu.scaling",
            fmt::format("{:g} cores compute only {:.1f} times as fast as one. {}; plan with the all-core figure.",
                        cores, ratio(all, one),
                        exam.is_virtual ? "The virtual CPUs probably share physical cores"
                                        : "The clock probably drops under a power or heat limit"),
            {{"speedup", ratio(all, one)}});
}

void judge_jitter(Examination& exam, const Metric& share) {
  // On a noisy machine other programs are the cause, and that finding says so.
  if (share.figure.at_best(Better::lower) < most_jitter || exam.has_found("machine.noisy")) return;
  const auto cpu = number_in(share.conditions, "cpu").value_or(0);
  exam.note(
      host, "os.jitter",
      fmt::format("Interruptions take {} of the time of CPU {:g}, against {} on a typical core, and an MPI job "
                  "waits for it. Stop needless services, or leave that core out of jobs.",
                  format_percent(share.figure.value), cpu,
                  format_percent(number_in(share.conditions, "typical_core").value_or(0))),
      {{"share", share.figure.value}, {"cpu", cpu}});
}

}  // namespace

std::optional<double> cpu_base_clock(const Examination& exam) {
  if (const auto clock = exam.host.rating("cpu.base_clock")) return clock;
  // Intel ends a model's name in its base clock: "Xeon(R) Gold 6132 CPU @ 2.60GHz".
  static const Pattern rated(R"(@ ([1-9])\.(\d\d)GHz$)");
  const auto digits = rated.search(exam.host.text("cpu.model"));
  return digits.empty() ? std::nullopt : std::optional(1e7 * std::stoi(digits[1] + digits[2]));
}

std::optional<double> due_cpu_clock(const Examination& exam) {
  return is_cpu_set_slow(exam) ? std::nullopt : cpu_base_clock(exam);
}

double least_cpu_clock_share(const Examination& exam) {
  // Intel's base clock does not hold for wide vectors, and a laptop's maker may lower the power that it assumes.
  return has_trait(exam.host.name, Trait::intel) || exam.host.holds("machine.portable") ? 0.5 : 0.7;
}

std::string slow_cpu_advice(const Examination& exam) {
  if (exam.host.number("during.cpu.throttle_events") > 0)
    return "It throttled for heat. " +
           exam.on_site_remedy("Check the fans, the heat sink and the air's temperature.");
  if (is_cpu_set_slow(exam)) return "A setting holds it down, which another check names.";
  const std::string governor = exam.host.text("cpu.governor");
  if (!governor.empty() && governor != "performance")
    return fmt::format("The {} governor may hold it back; try the performance governor. ", governor) +
           exam.on_site_remedy("Then check the power supplies, the cooling and the BIOS's power profile.");
  return "A power cap or heat holds it back. " +
         exam.on_site_remedy("Check the power supplies, the cooling and the BIOS's power profile.");
}

void judge_cpu(Examination& exam) {
  const Metric* one = exam.host.metric("cpu.core_flops.fp64");
  const Metric* all = exam.host.metric("cpu.flops.fp64");
  if (const Metric* clock = exam.host.metric("cpu.clock")) judge_clock(exam, *clock);
  if (one != nullptr) judge_flops(exam, *one, "FP64, one core");
  if (all != nullptr) judge_flops(exam, *all, "FP64, all cores");
  for (const auto& rule : cache_rules) {
    const std::string level = lower_case(rule.name);
    if (const Metric* rate = exam.host.metric(level + ".core_bandwidth.read"))
      judge_cache_bandwidth(exam, rule, *rate);
    if (const Metric* latency = exam.host.metric(level + ".latency")) judge_cache_latency(exam, rule, *latency);
  }
  if (one != nullptr && all != nullptr) judge_scaling(exam, *one, *all);
  if (const Metric* jitter = exam.host.metric("os.jitter.share")) judge_jitter(exam, *jitter);
}

}  // namespace hwlimits
