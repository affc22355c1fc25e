#include "judge/profile/gauge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "support/text.hpp"

namespace hwlimits::profiling {
namespace {

/// Loads, stores and loops keep even a tuned product well under the peak.
constexpr double full_arithmetic = 0.5;
/// Of the CPU time. The cache misses on each fresh page come on top.
constexpr double heavy_faulting = 0.4;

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

const char* name_of(Resource resource) {
  constexpr std::array names{"cpu",  "waiting", "page_faults", "compute",   "ram_bandwidth",
                             "disk", "pcie",    "gpu",         "gpu_memory"};
  return names.at(static_cast<std::size_t>(resource));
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
      total_(run.total()),
      uses_memory_controllers_(had_ram_to_itself(total_)),
      hides_queueing_(hides_queueing(run, total_)),
      precision_(choose_precision()) {}

std::string Gauge::choose_precision() const {
  if (!assumes_precision()) return total_["flops.fp32"] > total_["flops.fp64"] ? "fp32" : "fp64";
  const auto beats_fp64 = [&](const Interval& stretch) {
    const auto peak = limits_.flops("fp64", std::max(1.0, stretch.busy_cpus()));
    // The margin is for the clock, and for counters that take turns.
    return peak && stretch.rate(key::flops) > 1.15 * *peak;
  };
  const auto beating = std::ranges::count_if(run_.timeline, beats_fp64);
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

void Gauge::add_faults(const Interval& stretch, Uses& uses) const {
  Use& use =
      uses.emplace_back(Use{Resource::page_faults, "Page faults", stretch.rate(key::minor_faults), unit::rate});
  const auto each = limits_.fault_seconds(stretch.busy_cpus());
  if (!each) return;
  const double measured = stretch[key::minor_faults] * *each + huge_fault_seconds(stretch);
  // The kernel's own account of its time is the most that they can have taken.
  const double seconds = std::min(measured, stretch[key::system_seconds]);
  use.share = seconds > 0 ? seconds / stretch.cpu_seconds() : 0;
  use.whole = "the CPU time";
}

void Gauge::add_arithmetic(const Interval& stretch, Uses& uses) const {
  if (!stretch.has(key::flops)) return;
  const double rate = stretch.rate(key::flops);
  const auto fp64_peak = limits_.flops("fp64", stretch.cpus_at_hand());
  const auto fp32_peak = limits_.flops("fp32", stretch.cpus_at_hand());
  std::optional<double> peak = precision_ == "fp64" ? fp64_peak : fp32_peak;
  if (!assumes_precision() && rate > 0 && fp64_peak && fp32_peak)
    peak = rate / (stretch.rate("flops.fp64") / *fp64_peak + stretch.rate("flops.fp32") / *fp32_peak);
  uses.push_back(
      rate_against(Resource::compute, "Arithmetic", rate, unit::flops, peak, on_busy_cores(stretch, run_.cores)));
}

std::optional<double> Gauge::ram_bytes(const Interval& stretch) const {
  if (!uses_memory_controllers_) return count_of(stretch.counts, key::missed_bytes);
  return stretch[key::ram_read_bytes] + stretch[key::ram_written_bytes];
}

void Gauge::add_ram(const Interval& stretch, Uses& uses) const {
  const auto bytes = ram_bytes(stretch);
  if (!bytes) return;
  const auto add = [&](const char* label, double rate, std::optional<double> limit) {
    uses.push_back(rate_against(Resource::ram_bandwidth, label, rate, unit::bandwidth, limit,
                                on_busy_cores(stretch, run_.cores)));
  };
  const auto read_limit = limits_.ram_reads(stretch.cpus_at_hand());
  if (uses_memory_controllers_) {
    add("RAM reads", stretch.rate(key::ram_read_bytes), read_limit);
    add("RAM reads and writes", *bytes / stretch.seconds, limits_.ram_traffic(stretch.cpus_at_hand()));
  } else {
    add("RAM reads, estimated", *bytes / stretch.seconds, read_limit);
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

bool Gauge::waits_for_disk(const Interval& stretch) const {
  const DiskUse disk = disk_use(stretch);
  // Several threads can keep a CPU busy between them, while each of them mostly waits.
  const bool no_thread_is_busy = stretch.rate(key::busiest_seconds) < full_share;
  if (no_thread_is_busy && disk.read_seconds > std::max(stretch.cpu_seconds(), stretch.seconds)) return true;

  // A network file system has no disk here, and shows only in the threads' states.
  const bool moves_data = stretch[key::read_bytes] + stretch[key::written_bytes] > 0;
  const double pending =
      std::max(disk.read_seconds + disk.write_seconds, moves_data ? stretch[key::blocked_seconds] : 0);
  const double idle = stretch[key::idle_seconds];
  const double waited = std::min(idle, pending);
  // The kernel's time is mostly that of the requests themselves, so it does not count against the disk.
  return waited >= 0.25 * (idle + stretch.cpu_seconds()) && waited >= idle / 2 &&
         waited > stretch[key::user_seconds];
}

std::optional<Resource> Gauge::bound(const Interval& stretch) const {
  const Uses all = uses(stretch);
  const double bus = proven_share(all, Resource::pcie);
  const double card = proven_share(all, Resource::gpu);
  // The card comes first, since a thread that waits for it spins. A copy can count as the card's work too.
  if (bus >= full_share) return Resource::pcie;
  if (bus + card >= full_share) return bus > card ? Resource::pcie : Resource::gpu;
  if (proven_share(all, Resource::disk) >= full_share || waits_for_disk(stretch)) return Resource::disk;
  if (proven_share(all, Resource::waiting) > stretch.wanted_cpus()) return Resource::waiting;
  if (proven_share(all, Resource::page_faults) >= heavy_faulting) return Resource::page_faults;
  if (proven_share(all, Resource::ram_bandwidth) >= full_share) return Resource::ram_bandwidth;
  if (proven_share(all, Resource::compute) >= full_arithmetic) return Resource::compute;
  // The counters see only user mode, and a stream can retire instructions briskly too.
  const bool is_mostly_counted = stretch[key::user_seconds] > stretch[key::system_seconds];
  const Use* ram = fullest(all, Resource::ram_bandwidth);
  const bool leaves_ram_idle = ram != nullptr && *ram->share < 0.25;
  if (is_mostly_counted && leaves_ram_idle && instructions_a_cycle(stretch) >= brisk_instructions)
    return Resource::compute;
  return {};
}

}  // namespace hwlimits::profiling
