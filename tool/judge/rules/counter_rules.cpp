// Faults that no rate shows: what the hardware's own counters say of this run. Lifetime counts are not judged.
#include <algorithm>

#include "judge/rules/examination.hpp"
#include "support/pcie_link.hpp"

namespace hwlimits {
namespace {

/// Less throttling than this costs less than sound parts differ by.
constexpr double most_throttled_share = usual_least_difference;
constexpr double never_a_fault = HUGE_VAL;

/// A count that should not rise during a run.
struct CounterRule {
  FactId id;
  /// As in "3 corrected RAM errors".
  const char* noun;
  double most_unremarked;
  double most_without_fault;
  const char* basis;
  std::string advice;
  Risk risk = Risk::speed;
  double loss = 0;
};

void judge_counts(Examination& exam, const Part& part, std::initializer_list<CounterRule> rules) {
  for (const auto& rule : rules) {
    const auto count = part.number(rule.id);
    if (!count) continue;
    const Verdict if_raised = *count > rule.most_without_fault ? Verdict::fail : Verdict::warn;
    exam.check(part, rule.id, if_so(*count > rule.most_unremarked, if_raised),
               {rule.basis, {}, rule.most_unremarked})
        .explain(fmt::format("{:.0f} {}{} during the run", *count, rule.noun, *count == 1 ? "" : "s"), rule.advice)
        .losing(rule.loss, rule.risk);
  }
}

void judge_host_counters(Examination& exam) {
  const Part& own = exam.host;
  const std::string modules = own.text("during.ram.erring_modules");
  const std::string remedy = exam.on_site_remedy(
      fmt::format("Reseat or replace {}.", modules.empty() ? "the module that dmesg names" : modules));
  // Where the kernel gives the time that throttling lasted, that says more than the count.
  const auto share = own.number("during.cpu.throttled_share");
  double most_events = share ? never_a_fault : 10;
  if (share > most_throttled_share) most_events = 0;
  const bool boosts_until_hot = own.holds("machine.portable") || has_trait(own.name, Trait::cpu_boosts_until_hot);
  if (boosts_until_hot) most_events = never_a_fault;
  const std::string cooling = exam.on_site_remedy("Check the fans, the heat sink and the air's temperature.");
  if (own.has("during.cpu.at_heat_limit")) {
    exam.check(own, "during.cpu.at_heat_limit",
               if_so(own.holds("during.cpu.at_heat_limit"), boosts_until_hot ? Verdict::warn : Verdict::fail),
               {"its own thermometer, before and after the run"})
        .explain("The CPU was at its heat limit before and after the run, so it throttles without a break",
                 cooling);
  }
  judge_counts(exam, own,
               {{"during.ram.uncorrected_errors", "uncorrected RAM error", 0, 0,
                 "the kernel's EDAC counters; each one loses data", "A module is failing. " + remedy, Risk::data},
                {"during.ram.corrected_errors", "corrected RAM error", 0, 10,
                 "the kernel's EDAC counters; a stray one is harmless, and more than ten are a fault",
                 "No data was lost, but a module may be failing. Burn it in to see whether they go on. " + remedy,
                 Risk::wear},
                {"during.cpu.throttle_events", "CPU thermal throttling event", 0, most_events,
                 "the kernel's counters; throttling for more than 5% of the time is a fault", cooling, Risk::speed,
                 share.value_or(0)}});
  if (own.has("during.seconds") && !own.has("during.ram.corrected_errors")) {
    exam.check(own, "during.ram.corrected_errors", Verdict::not_judged, {"the kernel has no EDAC counters here"})
        .label = "RAM errors";
  }
}

void judge_card_throttling(Examination& exam, const Part& card) {
  const auto polls = card.rating("during.gpu.polls");
  if (!polls) return;
  const double heat = card.number("during.gpu.heat_polls").value_or(0);
  const double brake = card.number("during.gpu.brake_polls").value_or(0);
  const double most = std::max({heat, brake, card.number("during.gpu.slowdown_polls").value_or(0)});
  const double share = most >= fewest_throttled_polls ? most / *polls : 0;
  // Heat and the brake raise the flag for a slowdown too, so they name the cause first.
  const bool is_heat = heat >= fewest_throttled_polls && heat >= brake;
  std::string cause =
      brake >= fewest_throttled_polls ? "was slowed by the power brake" : "was slowed by its hardware";
  if (is_heat) cause = "throttled for heat";
  const auto hottest = card.number("during.gpu.temperature");
  const bool is_fault = share > most_throttled_share && !(is_heat && has_trait(card.name, Trait::boosts_until_hot));
  exam.add({"during.gpu.throttled_share",
            card.place,
            if_so(share > 0, is_fault ? Verdict::fail : Verdict::warn),
            "GPU throttling",
            share,
            unit::share,
            {},
            most_throttled_share,
            "the driver's reasons while busy: heat, power brake or hardware slowdown. A power cap is normal"})
      .explain(fmt::format("The card {} in {} of its busy time{}", cause, format_percent(share),
                           is_heat && hottest ? fmt::format(", at up to {:.0f} °C", *hottest) : ""),
               exam.on_site_remedy(is_heat ? "Check its fans, the airflow and the heat sink."
                                           : "Check its power cables and the power supplies."))
      .losing(share);
}

/// A driver may not say why a card is slow, but its thermometer still does.
void judge_card_temperature(Examination& exam, const Part& card) {
  // No card is rated for more than a Radeon's hottest spot, with 110 °C.
  constexpr double highest_limit = 110;
  const auto hottest = card.number("during.gpu.temperature");
  const double limit = card.rating("gpu.slowdown_temperature").value_or(highest_limit);
  if (!hottest || *hottest < limit || card.number("during.gpu.heat_polls") >= fewest_throttled_polls) return;
  exam.check(card, "during.gpu.temperature", Verdict::warn, {"the card slows itself from there on", {}, limit})
      .explain(fmt::format("The card reached {:.0f} °C, where it slows itself", *hottest),
               exam.on_site_remedy("Check its fans, the airflow and the heat sink."));
}

/// DCGM's limit is 0.06 a minute for each GT/s of each lane.
double most_replays_a_minute(const Part& card) {
  const double generation = std::clamp(card.number("pcie.generation").value_or(5), 1.0, 7.0);
  return 0.06 * pcie_transfer_rates.at(static_cast<std::size_t>(generation) - 1) *
         card.rating("pcie.width").value_or(16);
}

void judge_card_counters(Examination& exam, const Part& card) {
  const std::string replace = exam.on_site_remedy("If it happens again, replace the card.");
  const std::string reseat = exam.on_site_remedy("Reseat the card, and any riser or bridge.");
  const auto judge_flag = [&](FactId id, const char* problem, const std::string& advice) {
    if (!card.has(id)) return;
    exam.check(card, id, if_so(card.holds(id), Verdict::fail), {"the driver's word at the end of the run"})
        .explain(problem, advice)
        .losing(0, Risk::data);
  };
  judge_flag("during.gpu.lost", "The card fell off the bus", "Restart the machine. " + reseat);
  judge_flag("during.gpu.remap_failed", "The card has no spare row left for its failing memory",
             exam.on_site_remedy("Replace the card."));
  const char* reset = "Reset the card, or restart the machine.";
  judge_flag("during.gpu.remap_pending", "A failed part of the card's memory is still in use", reset);
  judge_flag("during.gpu.needs_reset", "The card's driver asks for a reset", reset);
  judge_flag("during.gpu.fabric_failed", "The card could not join its NVLink fabric",
             "Look in the log of nvidia-fabricmanager, and restart it.");
  judge_card_throttling(exam, card);
  judge_card_temperature(exam, card);

  const double minutes = std::max(1.0, exam.host.number("during.seconds").value_or(0) / 60);
  const double most_replays = std::floor(most_replays_a_minute(card) * minutes);
  // Results up to release bc34c11 have NVLink 5's receive errors among the CRC errors, and DCGM allows none of
  // those.
  const bool has_nvlink_5 =
      gpu_part(card.name).nvlink_rate > 25e9 || card.text("gpu.architecture").starts_with("sm_10");
  const double most_crc_errors = has_nvlink_5 ? 0 : 6000 * minutes;
  const std::string noisy = "The link is noisy. " + reseat;
  judge_counts(
      exam, card,
      {{"during.gpu.uncorrected_errors", "uncorrected GPU memory error", 0, 0,
        "the driver's ECC counters; each one loses data", "Reset the card. " + replace, Risk::data},
       {"during.gpu.corrected_errors", "corrected GPU memory error", 0, 100 * minutes,
        "the driver's ECC counters; more than 100 a minute are a fault",
        "No data was lost, but the memory may be failing. Burn it in to see whether they go on.", Risk::wear},
       {"during.gpu.remapped_rows", "newly remapped row", 0, never_a_fault,
        "the driver replaces a row of memory that fails", "The card has repaired itself. " + replace, Risk::wear},
       {"during.pcie.replays", "PCIe replay", most_replays, most_replays,
        "packets sent again; DCGM allows 0.06 a minute for each GT/s of each lane", noisy},
       {"during.nvlink.errors", "NVLink or xGMI error", 0, 0, "the driver's counters; DCGM allows none", noisy},
       {"during.nvlink.crc_errors", "NVLink CRC error", most_crc_errors, most_crc_errors,
        "the driver's counters; DCGM allows 100 a second up to NVLink 4, and none after it", noisy}});
}

}  // namespace

void judge_counters(Examination& exam) {
  judge_host_counters(exam);
  const std::string cable = exam.on_site_remedy("Reseat or replace the cable, and look at the switch's port.");
  for (const auto& port : exam.ports) {
    judge_counts(exam, port,
                 {{"during.net.link_drops", "link drop", 0, 0, "the port's counters; each drop stalls its traffic",
                   cable, Risk::wear},
                  {"during.net.errors", "link error", 0, never_a_fault,
                   "the port's counters of damaged symbols and packets", cable}});
  }
  for (const auto& card : exam.cards) {
    const bool was_watched = exam.host.has("during.seconds");
    if (was_watched) judge_card_counters(exam, card);
    if (card.metrics.empty() && !card.has("burn.answers")) continue;
    const auto list_if = [&](bool is_unread, const char* id, const char* label) {
      if (is_unread)
        exam.add({id, card.place, Verdict::not_judged, label}).basis = "the card's counters were not read";
    };
    list_if(!was_watched || !card.rating("during.gpu.polls"), "during.gpu.throttled_share", "GPU throttling");
    list_if((!was_watched || !card.has("during.gpu.uncorrected_errors")) && card.text("gpu.ecc") != "no",
            "during.gpu.uncorrected_errors", "GPU memory errors");
  }
}

}  // namespace hwlimits
