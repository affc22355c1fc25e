#include "judge/profile/gauge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "support/text.hpp"

namespace hwlimits::profiling {
namespace {

/// Memory controllers count for every program, so they speak for this one only on an otherwise quiet machine.
bool had_ram_to_itself(const Interval& total) {
  return total.has(key::ram_read_bytes) &&
         total.others_cpu_seconds() < 0.1 * std::max(total.cpu_seconds(), total.seconds);
}

/// Threads that come and go between two samples take their time in the queue with them. It is small unless the CPUs
/// are mostly taken.
bool hides_queueing(const Recording& run, const Interval& total) {
  const double unseen = total.cpu_seconds() - total[key::seen_seconds];
  return total.has(key::seen_seconds) && unseen > std::max(0.03 * total.seconds, total.cpu_seconds() / 2) &&
         total.rate(key::machine_cpu_seconds) > full_share * run.cpu_quota.value_or(run.cpus);
}

double part_of(const Interval& total, const Interval& stretch) {
  return total.cpu_seconds() > 0 ? stretch.cpu_seconds() / total.cpu_seconds() : stretch.seconds / total.seconds;
}

Use rate_against(Resource resource, const std::string& label, double rate, const char* base_unit,
                 std::optional<double> limit, const std::string& scope = "") {
  Use use{resource, label, rate, base_unit};
  if (limit) {
    use.share = rate / *limit;
    use.whole = format_quantity(*limit, base_unit) + scope;
  }
  return use;
}

std::string on_busy_cores(const Interval& stretch, int cores) {
  const double busy = std::min<double>(std::round(10 * stretch.cpus_at_hand()) / 10, cores);
  return busy == 1 ? " on 1 core" : fmt::format(" on {:g} cores", busy);
}

}  // namespace

const char* name_of(Source source) {
  return std::array{"counters", "cache_misses", "samples", "user"}.at(static_cast<std::size_t>(source));
}

const Use* fullest(const Uses& uses, Resource resource) {
  const Use* best = nullptr;
  for (const auto& use : uses) {
    if (use.resource == resource && use.share && (best == nullptr || use.share > best->share)) best = &use;
  }
  return best;
}

double proven_share(const Uses& uses, Resource resource) {
  const Use* use = fullest(uses, resource);
  return use != nullptr && !use->is_upper_bound ? *use->share : 0;
}

std::optional<double> instructions_a_cycle(const Interval& stretch) {
  if (!(stretch[key::cycles] > 0) || !stretch.has(key::instructions)) return {};
  return stretch[key::instructions] / stretch[key::cycles];
}

Gauge::Gauge(const Result& machine, const Recording& run)
    : limits_(machine),
      run_(run),
      code_(limits_, run),
      timeline_(run.timeline),
      total_(run.total()),
      hides_queueing_(hides_queueing(run, total_)) {
  for (Interval& stretch : timeline_) code_.add_times(stretch, fault_seconds(stretch).value_or(0));
  fill_in_flops();
  fill_in_bytes();
  total_ = std::accumulate(timeline_.begin(), timeline_.end(), Interval{},
                           [](Interval sum, const Interval& more) { return std::move(sum += more); });
  precision_ = choose_precision();
}

// What the user gives is spread evenly over the CPU time, and has the precision of the hottest loop.
void Gauge::fill_in_flops() {
  if (code_.knows_flops()) flops_source_ = Source::samples;
  if (total_.has(key::flops)) flops_source_ = Source::counters;
  if (run_.typed_flops) flops_source_ = Source::user;
  const auto loop = std::ranges::find_if(run_.spots, [](const Spot& spot) { return spot.precision_bits > 0; });
  const std::string typed_key =
      loop != run_.spots.end() ? fmt::format("flops.fp{}", loop->precision_bits) : key::flops;
  for (Interval& stretch : timeline_) {
    if (flops_source_ == Source::samples) stretch.counts.merge(code_.flops(stretch));
    if (flops_source_ != Source::user) continue;
    std::erase_if(stretch.counts, [](const auto& count) { return count.first.starts_with(key::flops); });
    stretch.counts[typed_key] = *run_.typed_flops * part_of(total_, stretch);
  }
}

void Gauge::fill_in_bytes() {
  if (code_.knows_traffic()) bytes_source_ = Source::samples;
  if (total_.has(key::missed_bytes)) bytes_source_ = Source::cache_misses;
  if (had_ram_to_itself(total_)) bytes_source_ = Source::counters;
  if (run_.typed_bytes) bytes_source_ = Source::user;
  for (Interval& stretch : timeline_) {
    const auto take = [&](Source source, double bytes) {
      if (bytes_source_ == source) stretch.counts[key::ram_bytes] = bytes;
    };
    take(Source::counters, stretch[key::ram_read_bytes] + stretch[key::ram_written_bytes]);
    take(Source::cache_misses, stretch[key::missed_bytes]);
    take(Source::samples, code_.ram_bytes(stretch));
    take(Source::user, run_.typed_bytes.value_or(0) * part_of(total_, stretch));
  }
}

std::string Gauge::choose_precision() const {
  if (!assumes_precision()) return total_["flops.fp32"] > total_["flops.fp64"] ? "fp32" : "fp64";
  const auto beats_fp64 = [&](const Interval& stretch) {
    const auto peak = limits_.flops("fp64", std::max(1.0, stretch.busy_cpus()));
    // The margin is for the clock, and for counters that take turns.
    return peak && stretch.rate(key::flops) > 1.15 * *peak;
  };
  const auto beating = std::ranges::count_if(timeline_, beats_fp64);
  return 10 * beating > std::ssize(run_.timeline) ? "fp32" : "fp64";
}

Uses Gauge::uses(const Interval& stretch) const {
  Uses all;
  const double busy = stretch.busy_cpus();
  all.push_back({Resource::cpu, "Busy CPUs", busy, unit::number, std::min(1.0, busy / run_.cpus),
                 counted(static_cast<std::size_t>(run_.cpus), "CPU")});
  const double idle = stretch.rate(key::idle_seconds);
  all.push_back(
      {Resource::waiting, "Waiting", idle * stretch.seconds, unit::seconds, idle, "the time", hides_queueing_});
  add_faults(stretch, all);
  add_arithmetic(stretch, all);
  add_ram(stretch, all);
  add_times(stretch, all);
  add_disk(stretch, all);
  for (std::size_t card = 0; card < stretch.cards.size(); ++card) {
    if (run_.cards.at(card).counts()) add_card(stretch, card, all);
  }
  return all;
}

double Gauge::huge_fault_seconds(const Interval& stretch) const {
  const double faults = stretch[key::machine_huge_faults];
  const double own = faults > 0 ? std::min(1.0, stretch[key::minor_faults] / faults) : 0;
  return own * stretch[key::machine_huge_fault_bytes] * limits_.huge_fault_seconds(stretch.busy_cpus()).value_or(0);
}

std::optional<double> Gauge::fault_seconds(const Interval& stretch) const {
  const auto each = limits_.fault_seconds(stretch.busy_cpus());
  if (!each) return {};
  // The kernel's own account of its time is the most that they can have taken.
  const double measured = stretch[key::minor_faults] * *each + huge_fault_seconds(stretch);
  return std::min(std::max(measured, stretch[key::fault_seconds]), stretch[key::system_seconds]);
}

void Gauge::add_faults(const Interval& stretch, Uses& uses) const {
  Use& use =
      uses.emplace_back(Use{Resource::page_faults, "Page faults", stretch.rate(key::minor_faults), unit::rate});
  const auto seconds = fault_seconds(stretch);
  if (!seconds) return;
  use.share = *seconds > 0 ? *seconds / stretch.cpu_seconds() : 0;
  use.whole = "the CPU time";
}

void Gauge::add_times(const Interval& stretch, Uses& uses) const {
  if (!code_.any()) return;
  Times all = times(stretch);
  for (const auto& [resource, label] : {std::pair{Resource::ram_latency, "Waits for RAM"},
                                        {Resource::contention, "Atomics and locks"},
                                        {Resource::spinning, "Spinning"},
                                        {Resource::system_calls, "System calls"}}) {
    const double seconds = all[resource];
    uses.push_back({resource, label, seconds, unit::seconds, seconds > 0 ? seconds / stretch.cpu_seconds() : 0,
                    "the CPU time"});
  }
}

void Gauge::add_arithmetic(const Interval& stretch, Uses& uses) const {
  if (!stretch.has(key::flops)) return;
  const double rate = stretch.rate(key::flops);
  const auto fp64_peak = limits_.flops("fp64", stretch.cpus_at_hand());
  const auto fp32_peak = limits_.flops("fp32", stretch.cpus_at_hand());
  std::optional<double> peak = precision_ == "fp64" ? fp64_peak : fp32_peak;
  if (!assumes_precision() && rate > 0 && fp64_peak && fp32_peak)
    peak = rate / (stretch.rate("flops.fp64") / *fp64_peak + stretch.rate("flops.fp32") / *fp32_peak);
  uses.push_back(rate_against(Resource::compute,
                              flops_source_ == Source::samples ? "Arithmetic, estimated" : "Arithmetic", rate,
                              unit::flops, peak, on_busy_cores(stretch, run_.cores)));
}

void Gauge::add_ram(const Interval& stretch, Uses& uses) const {
  const auto add = [&](const char* label, const char* count, std::optional<double> limit) {
    uses.push_back(rate_against(Resource::ram_bandwidth, label, stretch.rate(count), unit::bandwidth, limit,
                                on_busy_cores(stretch, run_.cores)));
  };
  const auto reads = limits_.ram_reads(stretch.cpus_at_hand());
  const auto traffic = limits_.ram_traffic(stretch.cpus_at_hand());
  if (bytes_source_ == Source::counters) {
    add("RAM reads", key::ram_read_bytes, reads);
    add("RAM reads and writes", key::ram_bytes, traffic);
  } else if (bytes_source_ == Source::cache_misses) {
    add("RAM reads, estimated", key::ram_bytes, reads);
  } else if (bytes_source_ == Source::samples) {
    const JudgedSpot* stream = code_.hottest(stretch, Resource::ram_bandwidth);
    add("RAM traffic, estimated", key::ram_bytes,
        stream != nullptr && stream->spot->write_rate == 0 ? reads : traffic);
  } else if (bytes_source_ == Source::user) {
    add("RAM traffic", key::ram_bytes, traffic);
  }
}

DiskUse Gauge::disk_use(const Interval& stretch) const {
  const auto part = [&](const char* own, const char* disks) {
    return total_[disks] > 0 ? std::min(1.0, total_[own] / total_[disks]) : 0;
  };
  const double reading = part(key::read_bytes, key::disks_read_bytes);
  const double writing = part(key::written_bytes, key::disks_written_bytes);
  return {.reads = reading * stretch[key::disks_reads],
          .writes = writing * stretch[key::disks_writes],
          .written_bytes = writing * stretch[key::disks_written_bytes],
          .read_seconds = reading * stretch[key::disks_read_seconds],
          .write_seconds = writing * stretch[key::disks_write_seconds]};
}

void Gauge::add_disk(const Interval& stretch, Uses& uses) const {
  const auto add = [&](const char* label, double amount, const char* base_unit, std::optional<double> limit) {
    uses.push_back(rate_against(Resource::disk, label, amount / stretch.seconds, base_unit, limit));
  };
  add("Disk reads", stretch[key::read_bytes], unit::bandwidth, limits_.figure("disk.bandwidth.read"));
  // A program's writes are counted as they enter the page cache, which can be far faster than any disk.
  if (!stretch.has(key::disks_reads))
    return add("Writes to files", stretch[key::written_bytes], unit::bandwidth, {});
  const DiskUse disk = disk_use(stretch);
  add("Disk read requests", disk.reads, unit::rate, limits_.figure("disk.iops.read"));
  add("Disk writes", disk.written_bytes, unit::bandwidth, limits_.figure("disk.bandwidth.write"));
  add("Disk write requests", disk.writes, unit::rate, {});
}

void Gauge::add_card(const Interval& stretch, std::size_t card, Uses& uses) const {
  const Place place = limits_.place_of(run_.cards[card], run_.cards.size());
  const std::string tag = run_.cards.size() > 1 ? ", " + run_.cards[card].address : "";
  const auto add_direction = [&](const char* label, const char* name, const char* limit) {
    const auto bytes = count_of(stretch.cards[card], name);
    if (!bytes) return;
    Use use = rate_against(Resource::pcie, label + tag, *bytes / stretch.seconds, unit::bandwidth,
                           limits_.figure(limit, place));
    use.is_upper_bound = run_.cards[card].traffic_is_upper_bound;
    use.card = card;
    use.is_towards_card = std::string_view(name) == key::to_card_bytes;
    uses.push_back(use);
  };
  const auto add_time = [&](Resource resource, const char* label, const char* name) {
    if (const auto seconds = count_of(stretch.cards[card], name))
      uses.push_back(
          {resource, label + tag, *seconds, unit::seconds, *seconds / stretch.seconds, "the time", false, card});
  };
  add_direction("PCIe to the card", key::to_card_bytes, "gpu.h2d.pinned");
  add_direction("PCIe from the card", key::from_card_bytes, "gpu.d2h.pinned");
  add_time(Resource::gpu, "GPU busy", key::busy_seconds);
  add_time(Resource::gpu_memory, "GPU memory busy", key::memory_busy_seconds);
}

}  // namespace hwlimits::profiling
