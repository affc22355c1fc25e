// A card's arithmetic against its rated clock and the clock that it held, and its memory against the rated peak.
// docs/health.md names the published figures behind each band.
#include <algorithm>

#include "judge/rules/examination.hpp"

namespace hwlimits {
namespace {

struct FlopsRule {
  const char* id;
  const char* load;
  const char* label;
  double least_of_peak;
  bool is_matrix = false;
};

constexpr FlopsRule fp32_rule{"gpu.flops.fp32", "FP32", "GPU FP32", 0.7};
constexpr FlopsRule fp64_rule{"gpu.flops.fp64", "FP64", "GPU FP64", 0.55};
constexpr FlopsRule matrix_rule{"gpu.flops.matrix.fp16", "matrix", "GPU matrix FP16", 0.55, true};
/// Each of NVIDIA's SMs since Kepler, and each of AMD's CUs, has at least 64 lanes that multiply and add in FP32.
constexpr double least_flop_a_unit_cycle = 128;
/// Where the card's own clock was not read, a peak from the rated clock holds the clock's fall too.
constexpr double least_of_rated_peak = 0.4;
/// A card that beats its peak by half has units that the peak does not count, or a driver that gave an old clock.
constexpr double most_of_a_fitting_card_peak = 1.5;

struct GpuFamily {
  const char* name;
  Band band;
  Trait trait;
  std::vector<const char*> architectures;
};

/// The architecture decides where the result has one. Null for another maker's card.
const GpuFamily* family_of(const Part& card) {
  static const std::vector<GpuFamily> families{
      {"Instinct cards", {0.57, 0.8, 0.48}, Trait::instinct, {"gfx908", "gfx90a", "gfx94", "gfx95"}},
      {"NVIDIA cards with HBM", {0.82, 0.96, 0.7}, Trait::nvidia_hbm, {"sm_70", "sm_80", "sm_90", "sm_10"}},
      {"other NVIDIA cards", {0.69, 0.96, 0.55}, Trait::nvidia, {"sm_"}},
      {"Radeon cards", {0.85, 0.88, 0.55}, Trait::radeon, {"gfx1"}}};
  const std::string architecture = card.text("gpu.architecture");
  const auto is_its_start = [&](const char* start) { return architecture.starts_with(start); };
  auto found = std::ranges::find_if(
      families, [&](const auto& one) { return std::ranges::any_of(one.architectures, is_its_start); });
  if (found == families.end())
    found = std::ranges::find_if(families, [&](const auto& one) { return has_trait(card.name, one.trait); });
  return found == families.end() ? nullptr : &*found;
}

void judge_card_memory(Examination& exam, const Part& card, const Metric& rate) {
  const char* label = "GPU memory bandwidth";
  const auto hold_to_floor = [&](const char* reason) {
    exam.hold_to_floor(rate, label, floors::bandwidth, reason, slow_card_advice(exam, card));
  };
  if (card.is_slice()) return hold_to_floor("a slice of a card has only a part of its memory's rate");
  if (rate.conditions.contains("short_working_set"))
    return hold_to_floor("the arrays were small enough for caches to flatter it");
  const auto fits = [&](std::optional<double> peak) { return peak && !outruns(rate.figure.value, *peak); };
  auto peak = rate.limit > 0 ? rate.limit : card.rating("gpu.memory_peak");
  const bool is_from_table = !fits(peak);
  if (is_from_table) peak = gpu_part(card.name).memory_peak;
  if (!fits(peak)) return hold_to_floor("neither the driver nor the table of parts gives a peak that fits");
  const GpuFamily* family = family_of(card);
  if (card.text("gpu.kind") == "integrated" && (family == nullptr || family->trait == Trait::radeon))
    return hold_to_floor("an integrated GPU shares its memory with the CPU");

  const Band band = family != nullptr ? family->band : Band{0.57, 0.96, 0.45};
  const std::string basis =
      fmt::format("{} gives a peak of {}; for {}, {}", is_from_table ? "the table of parts" : "the driver",
                  rate_text(*peak), family != nullptr ? family->name : "cards of all known families", band.text());
  Bounds bounds{basis, band.least * *peak, most_of_limit * *peak};
  if (is_card_set_slow(card)) bounds.floor = floors::bandwidth;
  exam.hold(rate, label, bounds, Allowance::none)
      .explain(fmt::format("GPU memory gives {} of its rated peak; {}", format_percent(rate.figure.value / *peak),
                           band.text()),
               slow_card_advice(exam, card));
}

/// What is known of a card's arithmetic in one figure. 0 is unknown.
struct FlopsRating {
  FlopsRating(const Part& card, const Metric& flops, const FlopsRule& rule)
      : held(number_in(flops.conditions, "clock").value_or(0)),
        rated(card.rating("gpu.rated_clock").value_or(0)),
        peak(flops.limit.value_or(0)),
        least_clock(least_gpu_clock_share(card, rule.is_matrix)),
        least_of_peak(rule.least_of_peak) {
    if (peak > 0 && flops.figure.value > most_of_a_fitting_card_peak * peak) held = peak = 0;
    // A lower bound comes from a slower instruction.
    if (rule.is_matrix &&
        (has_trait(card.name, Trait::cut_matrix_units) || flops.conditions.contains("lower_bound")))
      peak = 0;
    is_at_held_clock = held > 0 && peak > 0;
    if (peak == 0 && &rule == &fp32_rule && family_of(card) != nullptr && !has_trait(card.name, Trait::mining_card))
      peak = least_flop_a_unit_cycle * card.rating("gpu.units").value_or(0) * rated;
    // A Radeon reaches its rated peak only where the compiler pairs instructions.
    if (card.text("gpu.architecture").starts_with("gfx1")) least_of_peak = least_of_rated_peak;
    if (!is_at_held_clock) least_of_peak = std::min(least_of_rated_peak, least_clock);
  }

  bool has_clocks() const { return held > 0 && rated > 0; }

  double held;
  double rated;
  double peak;
  double least_clock;
  double least_of_peak;
  bool is_at_held_clock = false;
};

void judge_card_flops(Examination& exam, const Part& card, const Metric& flops, const FlopsRule& rule) {
  const FlopsRating rating(card, flops, rule);
  const bool is_rated = !card.is_virtual_gpu() && (rating.peak > 0 || rating.has_clocks());
  // Cards of one maker differ by a factor of 32 or more in FP64, so it has no floor.
  if (&rule == &fp64_rule && !(is_rated && rating.peak > 0)) return;
  if (!is_rated) {
    exam.hold_to_floor(flops, rule.label, floors::gpu_flops,
                       card.is_virtual_gpu() ? "a virtual GPU may get only a share of the card's time"
                                             : "neither this card's peak nor its clock under load is known",
                       slow_card_advice(exam, card));
    return;
  }
  const double least_by_peak = rating.least_of_peak * rating.peak;
  const double least_by_clock =
      rating.has_clocks() ? rating.least_clock * flops.figure.value * rating.rated / rating.held : 0;
  std::vector<std::string> bases;
  if (rating.peak > 0) {
    bases.push_back(fmt::format("it must reach {} of {}, its peak at {}", format_percent(rating.least_of_peak),
                                format_quantity(rating.peak, unit::flops),
                                rating.is_at_held_clock ? "the clock that it held" : "the rated clock"));
  }
  if (rating.has_clocks()) {
    bases.push_back(fmt::format("its clock, {}, must be {} of the rated {}", hertz_text(rating.held),
                                format_percent(rating.least_clock), hertz_text(rating.rated)));
  }
  Bounds bounds{join(bases, "; "), std::max(least_by_peak, least_by_clock)};
  if (is_card_set_slow(card)) bounds.floor = rating.is_at_held_clock ? least_by_peak : floors::gpu_flops;
  exam.hold(flops, rule.label, bounds, Allowance::none)
      .explain(least_by_clock >= least_by_peak
                   ? fmt::format("Under {} load the card holds {}, {} of its rated clock", rule.load,
                                 hertz_text(rating.held), format_percent(rating.held / rating.rated))
                   : fmt::format("The card gives {} of its {} peak; at least {} is normal",
                                 format_percent(flops.figure.value / rating.peak), rule.load,
                                 format_percent(rating.least_of_peak)),
               slow_card_advice(exam, card));
}

/// Without gpu.count the run did not look for other cards than those that it was given.
void judge_card_count(Examination& exam) {
  const Part& own = exam.host;
  const std::string addresses = own.text("gpu.unusable_cards");
  if (const auto lost = own.rating("gpu.lost_cards")) {
    exam.check(own, "gpu.lost_cards", Verdict::fail, {"the driver's word", {}, 0})
        .explain(fmt::format("{:g} of the GPUs fell off the bus", *lost),
                 "Restart the machine. " + exam.on_site_remedy("If it happens again, reseat or replace the card."))
        .losing(0, Risk::lost_part);
  }
  const auto usable = own.number("gpu.count");
  const char* remedy = "Install its CUDA, ROCm or OpenCL driver, or give this container or job access to it.";
  if (const auto unusable = static_cast<double>(exam.unlisted_cards()); usable && unusable > 0) {
    const double all = *usable + unusable;
    exam.check(own, "gpu.count", Verdict::warn, {"so many are on the PCI bus", all})
        .explain(
            fmt::format("{:g} {} on the PCI bus, and {:g} can be used{}", all, all == 1 ? "GPU is" : "GPUs are",
                        *usable, addresses.empty() ? "" : "; not " + first_few(split(addresses, ','), 8)),
            fmt::format("Look in dmesg for a card that no back end can use. {}", remedy))
        .losing(unusable / all, Risk::lost_part)
        .stored_as("gpu.unreachable");
  } else if (usable == 0 && own.number("machine.graphics_cards") > 0) {
    exam.warn(host, "gpu.unreachable",
              fmt::format("The machine has built-in graphics that no back end can use. {}", remedy));
  }
}

}  // namespace

double least_gpu_clock_share(const Part& card, bool is_matrix_load) {
  const bool is_low_power = card.rating("gpu.default_power_limit").value_or(HUGE_VAL) <= 175 ||
                            card.text("gpu.kind") == "integrated" || has_trait(card.name, Trait::low_power);
  // The rated clock is the highest boost. A T4 is rated for 1590 MHz, and promises only 585 within its 70 W. Matrix
  // units draw the most power, and a card lowers its clock further for them.
  return (is_low_power ? 0.33 : 0.6) * (is_matrix_load ? 0.75 : 1);
}

std::string slow_card_advice(const Examination& exam, const Part& card) {
  const auto saw = [&](FactId id) { return card.number(id) >= fewest_throttled_polls; };
  if (saw("during.gpu.heat_polls"))
    return "It throttled for heat. " + exam.on_site_remedy("Check its fans, the airflow and the heat sink.");
  if (saw("during.gpu.brake_polls") || saw("during.gpu.slowdown_polls"))
    return "The board slowed it down. " + exam.on_site_remedy("Check its power cables and the power supplies.");
  if (card.rating("gpu.power_limit").value_or(HUGE_VAL) < card.number("gpu.default_power_limit"))
    return "Its power limit is set below the default; an administrator can raise it (nvidia-smi -pl, or amd-smi).";
  if (saw("during.gpu.clock_setting_polls"))
    return "Its clocks are set low; an administrator can reset them (nvidia-smi -rgc and -rac, or amd-smi).";
  return "Its clocks may be locked, or another program may be using it. Look with nvidia-smi or amd-smi, and have "
         "an administrator reset the clocks. " +
         exam.on_site_remedy("Then check its power cables and cooling.");
}

void judge_cards(Examination& exam) {
  for (const auto& card : exam.cards) {
    for (const FlopsRule* rule : {&fp32_rule, &matrix_rule, &fp64_rule}) {
      if (const Metric* flops = card.metric(rule->id)) judge_card_flops(exam, card, *flops, *rule);
    }
    for (const std::string kernel : {"triad", "read", "copy", "write"}) {
      const Metric* rate = card.metric("gpu.bandwidth." + kernel);
      if (rate == nullptr) continue;
      judge_card_memory(exam, card, *rate);
      break;
    }
  }
  judge_card_count(exam);
  for (const auto& place : exam.result.devices()) {
    if (exam.result.fact_text("gpu.kind", place) != "cpu") continue;
    exam.warn(place, "gpu.is_cpu",
              "This OpenCL device is a CPU, so its figures are not a GPU's. Use them only to test the benchmarks.");
  }
}

}  // namespace hwlimits
