#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "judge/profile/diagnosis.hpp"
#include "support/text.hpp"

namespace hwlimits::profiling {
namespace {

using Notes = std::vector<std::string>;

void note_host(const Gauge& gauge, Notes& notes) {
  const Interval& total = gauge.total();
  const double queued = total[key::queued_seconds];
  if (queued > 0.25 * total.cpu_seconds() && queued > 0.1 * total.seconds) {
    notes.push_back(
        fmt::format("Threads spent {} ready but without a CPU: they outnumber the CPUs, or other programs or a "
                    "quota took them.",
                    format_quantity(queued, unit::seconds)));
  }
  if (total[key::stopped_seconds] >= 0.1)
    notes.push_back(fmt::format("It was stopped for {}, which is left out of its time.",
                                format_quantity(total[key::stopped_seconds], unit::seconds)));
  if (total[key::major_faults] >= 1000 && total.rate(key::major_faults) >= 100)
    notes.push_back(large_count_text(total[key::major_faults]) +
                    " page faults went to the disk, for a mapped file or for swap.");
  const double written = total[key::written_bytes];
  if (total.has(key::disks_reads) && written >= 64 * MiB && gauge.disk_use(total).written_bytes < written / 2) {
    notes.push_back(fmt::format("The program wrote {}, but most of it reached no local disk during the run.",
                                format_quantity(written, unit::bytes)));
  }
}

void note_counters(const Recording& run, const Gauge& gauge, Notes& notes) {
  if (!run.sampling_fault.empty())
    notes.push_back(fmt::format("The program was not sampled: {}.", run.sampling_fault));
  if (!run.counters_fault.empty() && !gauge.code().any()) notes.push_back(run.counters_fault);
  if (run.counted_share < 0.99) {
    notes.push_back(
        fmt::format("The counters took turns, so counts are scaled up from as little as {} of the time.",
                    format_percent(run.counted_share)));
  }
  if (gauge.bytes_source() == Source::counters)
    notes.emplace_back("RAM traffic is the whole machine's, from its memory controllers.");
  if (gauge.bytes_source() == Source::cache_misses)
    notes.emplace_back(
        "RAM traffic is only estimated, from cache misses. That leaves out writes and some prefetches.");
  if (gauge.assumes_precision() && gauge.precision() == "fp64") {
    notes.push_back(fmt::format("{} not tell FP64 from FP32. The share is for FP64; in FP32 it is about half that.",
                                gauge.flops_source() == Source::user ? "--flops does" : "These counters do"));
  }
  const auto has_arithmetic = [&](const JudgedSpot& one) {
    return !one.spot->flop_rate && one.user_seconds > 0.1 * gauge.total().cpu_seconds();
  };
  if (!gauge.flops_source() && std::ranges::any_of(gauge.code().spots(), has_arithmetic))
    notes.emplace_back(
        "The samples give no sure count of FLOP. If you know it, --flops puts the program on the roofline.");
}

/// A rank that waits for another looks as busy as one that works.
void note_ranks(const Recording& run, Notes& notes) {
  if (run.ranks.size() < 2) return;
  const auto [least, most] = std::ranges::minmax(run.ranks, {}, &Rank::working_seconds);
  double mean = 0;
  for (const Rank& rank : run.ranks) mean += rank.working_seconds / static_cast<double>(run.ranks.size());
  if (most.working_seconds < 0.25 * run.total().seconds || mean > 0.9 * most.working_seconds) return;
  notes.push_back(
      fmt::format("The ranks' work is uneven: rank {} works for {}, and rank {} for {}. Even shares would save up "
                  "to {} of the run.",
                  most.number, format_quantity(most.working_seconds, unit::seconds), least.number,
                  least.working_seconds > 0 ? format_quantity(least.working_seconds, unit::seconds) : "no time",
                  format_percent(std::min(1.0, (most.working_seconds - mean) / run.total().seconds))));
}

/// Such copies go through a buffer of the driver's, so they are at their limit on a bus that looks half empty.
void note_pageable_copies(const Recording& run, const Gauge& gauge, std::size_t card, Notes& notes) {
  const Place place = gauge.limits().place_of(run.cards[card], run.cards.size());
  const auto pageable = gauge.limits().figure("gpu.h2d.pageable", place);
  const auto pinned = gauge.limits().figure("gpu.h2d.pinned", place);
  if (!pageable || !pinned || *pageable > 0.6 * *pinned || run.cards[card].traffic_is_upper_bound) return;
  double seconds = 0;
  for (const auto& stretch : run.timeline) {
    const double rate = count_of(stretch.cards[card], key::to_card_bytes).value_or(0) / stretch.seconds;
    if (std::abs(rate / *pageable - 1) < 0.25) seconds += stretch.seconds;
  }
  if (seconds < gauge.total().seconds / 2) return;
  notes.push_back(fmt::format(
      "Copies to the card run at about {}, which is the limit from pageable memory. Pinned memory allows {}.",
      format_quantity(*pageable, unit::bandwidth), format_quantity(*pinned, unit::bandwidth)));
}

void note_cards(const Recording& run, const Gauge& gauge, Notes& notes) {
  std::vector<std::string> left_out;
  for (std::size_t card = 0; card < run.cards.size(); ++card) {
    if (run.cards[card].counts()) {
      note_pageable_copies(run, gauge, card, notes);
    } else if (count_of(gauge.total().cards[card], key::busy_seconds) > 0.1 * gauge.total().seconds) {
      left_out.push_back(run.cards[card].address);
    }
  }
  const auto any = [&](const auto& holds) { return std::ranges::any_of(run.cards, holds); };
  if (any([](const Card& card) { return card.counts(); }))
    notes.emplace_back("The figures of a GPU and its bus are the whole card's, whichever programs use it.");
  if (any([](const Card& card) { return card.counts() && card.traffic_is_upper_bound; }))
    notes.emplace_back("AMD's driver counts packets and not their bytes, so it cannot show that the bus is full.");
  if (!left_out.empty())
    notes.push_back(
        fmt::format("Left out, since other programs keep them busy: the cards at {}.", first_few(left_out, 8)));
}

void note_limits(const Gauge& gauge, Notes& notes) {
  const Uses uses = gauge.uses(gauge.total());
  const std::map<Resource, const char*> topics{{Resource::page_faults, "memory"},
                                               {Resource::ram_bandwidth, "memory"},
                                               {Resource::compute, "cpu"},
                                               {Resource::disk, "disk"},
                                               {Resource::pcie, "gpu"}};
  std::vector<std::string> missing;
  for (const auto& use : uses) {
    const bool is_slight = use.resource == Resource::disk && use.value < 1e7;
    if (!is_slight && fullest(uses, use.resource) == nullptr) missing.emplace_back(topics.at(use.resource));
    // A bus's counters include the packets' headers.
    if (use.share > 1.3 && !use.is_upper_bound) {
      notes.push_back(
          fmt::format("{}: more than the limit, which may be that of another machine, disk or card.", use.label));
    }
  }
  const auto lacks_ram = [&](const JudgedSpot& one) { return one.ram_rate > 0 && !one.ram_share && !one.bound; };
  if (std::ranges::any_of(gauge.code().spots(), lacks_ram)) missing.emplace_back("memory");
  sort_and_dedupe(missing);
  if (!missing.empty()) {
    notes.push_back(fmt::format(
        "Some limits are missing. Measure them with `hwlimits run {}`, and give the result to --machine.",
        join(missing, " ")));
  }
}

}  // namespace

std::vector<std::string> notes_on(const Recording& run, const Gauge& gauge) {
  Notes notes;
  note_host(gauge, notes);
  note_ranks(run, notes);
  note_cards(run, gauge, notes);
  note_counters(run, gauge, notes);
  note_limits(gauge, notes);
  return notes;
}

}  // namespace hwlimits::profiling
