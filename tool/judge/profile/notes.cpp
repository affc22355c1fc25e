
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
  const Interval& total = gauge.total();
  if (!run.counters_fault.empty()) notes.push_back(run.counters_fault);
  if (run.counted_share < 0.99) {
    notes.push_back(
        fmt::format("The counters took turns, so counts are scaled up from as little as {} of the time.",
                    format_percent(run.counted_share)));
  }
  if (gauge.uses_memory_controllers()) {
    notes.emplace_back("RAM traffic is the whole machine's, from its memory controllers.");
  } else if (total.has(key::missed_bytes)) {
    notes.emplace_back(
        "RAM traffic is only estimated, from cache misses. That leaves out writes and some prefetches.");
  }
  if (gauge.assumes_precision() && gauge.precision() == "fp64")
    notes.emplace_back(
        "These counters do not tell FP64 from FP32. The share is for FP64; in FP32 it is about half that.");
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
  note_cards(run, gauge, notes);
  note_counters(run, gauge, notes);
  note_limits(gauge, notes);
  return notes;
}

}  // namespace hwlimits::profiling
