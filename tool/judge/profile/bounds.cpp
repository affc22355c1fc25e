// Which of a stretch's uses holds it back.
#include <algorithm>
#include <utility>

#include "judge/profile/gauge.hpp"

namespace hwlimits::profiling {
namespace {

/// Loads, stores and loops keep even a tuned product well under the peak.
constexpr double full_arithmetic = 0.5;
/// Of the CPU time. The cache misses on each fresh page come on top.
constexpr double heavy_faulting = 0.4;
/// Of the CPU time. One of two threads that waits for the other spins for at most half of it.
constexpr double heavy_waiting = 0.3;
/// A card that is less busy than this over the whole run was only opened.
constexpr double least_use_of_a_card = 0.01;

/// The one with the most time, unless the time that is not known could change that.
std::optional<Resource> bound_by_samples(Times times, double cpu_seconds) {
  const double unknown = std::exchange(times[std::nullopt], 0);
  const auto by_time = [](const auto& one) { return one.second; };
  const auto [bound, seconds] = *std::ranges::max_element(times, {}, by_time);
  times[bound] = 0;
  const double next = std::ranges::max_element(times, {}, by_time)->second;
  return seconds > std::min(cpu_seconds / 2, next + unknown) ? bound : std::nullopt;
}

}  // namespace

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

bool Gauge::starves_a_card(const Uses& uses, std::optional<Resource> hosts_bound) const {
  const Use* card = fullest(uses, Resource::gpu);
  const Use* bus = fullest(uses, Resource::pcie);
  if (card == nullptr || (bus != nullptr && *bus->share + *card->share >= full_share)) return false;
  if (count_of(total_.cards[card->card], key::busy_seconds) < least_use_of_a_card * total_.seconds) return false;
  // A sleeping program is no reason why a card that may be another's has little to do.
  return run_.cards[card->card].is_used == true || hosts_bound != Resource::waiting;
}

std::optional<Resource> Gauge::bound(const Interval& stretch) const {
  const Uses all = uses(stretch);
  const double bus = proven_share(all, Resource::pcie);
  const double card = proven_share(all, Resource::gpu);
  // The card comes first, since a thread that waits for it spins. A copy can count as the card's work too.
  if (bus >= full_share) return Resource::pcie;
  if (bus + card >= full_share) return bus > card ? Resource::pcie : Resource::gpu;
  const auto hosts_bound = host_bound(stretch, all);
  return starves_a_card(all, hosts_bound) ? Resource::gpu_starved : hosts_bound;
}

std::optional<Resource> Gauge::host_bound(const Interval& stretch, const Uses& all) const {
  if (proven_share(all, Resource::disk) >= full_share || waits_for_disk(stretch)) return Resource::disk;
  if (proven_share(all, Resource::waiting) > stretch.wanted_cpus()) return Resource::waiting;
  if (proven_share(all, Resource::page_faults) >= heavy_faulting) return Resource::page_faults;
  // A loop that waits looks busy to the counters.
  const double spinning = proven_share(all, Resource::spinning);
  const double contention = proven_share(all, Resource::contention);
  if (std::max(spinning, contention) >= heavy_waiting)
    return spinning > contention ? Resource::spinning : Resource::contention;

  const auto counted = bound_by_counts(stretch, all);
  if (!code_.any() || (counted && stretch.has(key::cycles))) return counted;
  const bool may_sleep = fullest(all, Resource::waiting)->share > stretch.wanted_cpus();
  const auto sampled = may_sleep ? std::nullopt : bound_by_samples(times(stretch), stretch.cpu_seconds());
  const bool counts_ram = bytes_source_ == Source::counters || bytes_source_ == Source::cache_misses;
  if (sampled == Resource::ram_bandwidth && counts_ram && proven_share(all, *sampled) < idle_share) return {};
  return sampled ? sampled : counted;
}

std::optional<Resource> Gauge::bound_by_counts(const Interval& stretch, const Uses& uses) const {
  if (proven_share(uses, Resource::ram_bandwidth) >= full_share) return Resource::ram_bandwidth;
  if (proven_share(uses, Resource::compute) >= full_arithmetic) return Resource::compute;
  // The counters see only user mode, and a stream can retire instructions briskly too.
  const bool is_mostly_counted = stretch[key::user_seconds] > stretch[key::system_seconds];
  const Use* ram = fullest(uses, Resource::ram_bandwidth);
  const bool leaves_ram_idle = ram != nullptr && *ram->share < idle_share;
  if (is_mostly_counted && leaves_ram_idle && instructions_a_cycle(stretch) >= brisk_instructions)
    return Resource::compute;
  return {};
}

}  // namespace hwlimits::profiling
