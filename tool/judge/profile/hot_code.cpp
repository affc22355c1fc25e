#include "judge/profile/hot_code.hpp"

#include <fmt/format.h>

#include <cmath>

namespace hwlimits::profiling {
namespace {

/// The limit is that of tuned kernels with streaming stores. Compiled stencils and triads that do nothing but wait
/// for RAM reach from 45% of it, and loops that their arithmetic holds back stay under a quarter.
constexpr double least_share_of_a_ram_stream = 0.4;
constexpr double most_share_of_a_core_stream = 0.27;
/// These are multiples of the last cache's latency, which is an eighth to a quarter of RAM's. At the first, misses
/// are a third of the wait, and at the second nearly two thirds.
constexpr double latency_of_few_misses = 1.4;
constexpr double latency_of_many_misses = 2.3;
/// Arithmetic is a stream's bound only if it is this much nearer to its roof than the traffic is.
constexpr double clear_lead = 1.5;
/// A stream that beats RAM by more than an estimate's error comes from a cache.
constexpr double beyond_ram = 1.5;
/// An estimate may leave out this share of the time, which keeps it within its tolerance of a quarter.
constexpr double most_unsure_share = 0.15;
/// A fault on a mapped file maps 16 pages. In a guest, the host may first have to find each page of a huge one.
constexpr double slowest_fault_seconds = 10e-6;
constexpr double slowest_huge_fault_rate = 0.3e9;
/// A call to a lock or the scheduler is brief, and had a sample at its return for each 1 to 3 ms in the kernel.
constexpr double most_seconds_for_a_brief_call_sample = 0.02;

bool is_call(const Spot& spot) { return spot.activity >= Activity::lock_call; }

/// The kernel's time that page faults cannot explain.
double call_seconds(const Interval& stretch, double fault_seconds) {
  const double slowest =
      slowest_fault_seconds * (stretch[key::minor_faults] + stretch[key::major_faults]) +
      stretch[key::machine_huge_fault_bytes] / slowest_huge_fault_rate *
          std::min(1.0, stretch[key::minor_faults] / std::max(1.0, stretch[key::machine_huge_faults]));
  return std::max(0.0, stretch[key::system_seconds] - std::max(2 * fault_seconds, slowest));
}

std::map<int, double> user_seconds_of(const Interval& interval) {
  double samples = 0;
  for (const auto& one : interval.samples) samples += one.second;
  std::map<int, double> seconds;
  for (const auto& [place, count] : interval.samples)
    seconds[place] = interval[key::user_seconds] * count / samples;
  return seconds;
}

/// What a spot keeps using, or for scattered accesses what its threads use within some milliseconds.
double working_set(const Spot& spot, double cpus) {
  return spot.reach_bytes > 0 ? std::min(spot.data_bytes, cpus * spot.reach_bytes) : spot.data_bytes;
}

/// Adds up rates over the time of the spots that have one.
struct Estimate {
  double amount = 0;
  double moving_seconds = 0;
  double unsure_seconds = 0;

  void add(std::optional<double> rate, double seconds) {
    amount += rate.value_or(0) * seconds;
    if (rate > 0) moving_seconds += seconds;
    if (!rate) unsure_seconds += seconds;
  }
  bool is_sure() const { return amount > 0 && unsure_seconds <= most_unsure_share * moving_seconds; }
  std::optional<double> rate_over(double seconds) const {
    return is_sure() ? std::optional(amount / seconds) : std::nullopt;
  }
};

}  // namespace

std::string function_name(const Spot& spot) {
  if (spot.function.starts_with("0x")) return spot.file.substr(0, spot.file.find('.', 1)) + "+" + spot.function;
  return spot.function.empty() ? spot.file : spot.function;
}

HotCode::HotCode(const Limits& limits, const Recording& run) : limits_(limits), caches_(run.caches) {
  for (const Spot& spot : run.spots) spots_.push_back({.spot = &spot, .cpus = 0});
  std::vector<double> resident(spots_.size());
  std::vector<double> together(spots_.size());
  for (const Interval& stretch : run.timeline) {
    const auto seconds = user_seconds_of(stretch);
    double spinning = 0;
    double in_use = 0;
    std::vector<double> tables;
    for (const auto& [place, own] : seconds) {
      const Spot& spot = run.spots[place];
      if (spot.activity == Activity::spin) spinning += own;
      // Spots whose data has the same size most likely share it.
      const auto is_same = [&](double bytes) { return std::abs(bytes - spot.data_bytes) < 0.1 * bytes; };
      const bool is_repeat = spot.activity == Activity::scatter && std::ranges::any_of(tables, is_same);
      if (own < 0.05 * stretch.cpu_seconds() || is_repeat) continue;
      tables.push_back(spot.data_bytes);
      in_use += working_set(spot, std::max(1.0, stretch.busy_cpus()));
    }
    for (const auto& [place, own] : seconds) {
      spots_[place].user_seconds += own;
      spots_[place].cpus += own * (stretch.cpu_seconds() - spinning) / stretch.seconds;
      together[place] += own * in_use;
      resident[place] += own * (stretch.resident_bytes > 0 ? stretch.resident_bytes : run.peak_resident_bytes);
    }
  }
  for (std::size_t place = 0; place < spots_.size(); ++place) {
    JudgedSpot& judged = spots_[place];
    const Spot& spot = *judged.spot;
    const double seconds = std::max(judged.user_seconds, 1e-9);
    judged.cpus = std::clamp<double>(judged.cpus / seconds, 1, run.cores);
    judged.data_bytes = spot.activity == Activity::unplaced ? HUGE_VAL : working_set(spot, judged.cpus);
    // Loops that take turns push each other's data out of the last cache.
    if (judged.data_bytes > judged.cpus * caches_.own)
      judged.data_bytes = std::max(judged.data_bytes, together[place] / seconds);
    if (resident[place] > 0) judged.data_bytes = std::min(judged.data_bytes, resident[place] / seconds);
    judge(judged);
  }
}

// A guest is told the size of a cache that it shares with others. So without a measurement only a part is counted
// on.
double HotCode::cached_bytes(double cpus) const {
  const double last =
      limits_.bytes_at_latency(latency_of_few_misses).value_or(std::min<double>(caches_.last / 4, 8 * MiB));
  return cpus * caches_.own + std::max<double>(last, MiB);
}

// A guest's share of the cache changes, so a low measurement is not taken at its word. A stream is served in part
// from a cache that it exceeds.
double HotCode::uncached_bytes(double cpus, bool is_scattered) const {
  const double reported = caches_.last > 0 ? 1.5 * caches_.last : GiB;
  const double measured = std::max(limits_.bytes_at_latency(latency_of_many_misses).value_or(HUGE_VAL), 20.0 * MiB);
  const double caches = caches_.last > 0 ? std::clamp(caches_.all_last / caches_.last, 1.0, std::round(cpus)) : 1;
  return (is_scattered ? 1 : 1.5) * (cpus * caches_.own + std::min(reported, measured) * caches);
}

void HotCode::judge(JudgedSpot& judged) const {
  const Spot& spot = *judged.spot;
  const bool is_cached = judged.data_bytes <= cached_bytes(judged.cpus);
  const auto exceeds = [&](double bytes, double cpus) {
    return std::min(bytes, judged.data_bytes) >= uncached_bytes(cpus, spot.activity != Activity::stream);
  };
  const bool is_in_ram =
      !is_cached && (exceeds(working_set(spot, judged.cpus), judged.cpus) || exceeds(spot.reach_bytes, 1));
  if (spot.activity == Activity::unread) return;
  if (is_cached) judged.ram_rate = 0;
  switch (spot.activity) {
    case Activity::stream:
      return judge_stream(judged, is_cached, is_in_ram);
    case Activity::scatter:
    case Activity::unplaced:
      if (is_cached) judged.bound = Resource::compute;
      if (is_in_ram) judged.bound = Resource::ram_latency;
      return;
    case Activity::atomic:
      judged.bound = is_in_ram ? Resource::ram_latency : Resource::contention;
      return;
    case Activity::shared_line:
    case Activity::lock_call:
      judged.bound = Resource::contention;
      return;
    case Activity::spin:
    case Activity::yield_call:
      judged.bound = Resource::spinning;
      return;
    default:
      judged.bound = is_call(spot) ? Resource::system_calls : Resource::compute;
  }
}

void HotCode::judge_stream(JudgedSpot& judged, bool is_cached, bool is_in_ram) const {
  const Spot& spot = *judged.spot;
  if (is_cached) judged.bound = Resource::compute;
  if (is_cached || !spot.read_rate) return;
  const double rate = *spot.read_rate + spot.write_rate;
  if (is_in_ram) judged.ram_rate = rate;
  const auto limit = spot.write_rate > 0 ? limits_.ram_traffic(judged.cpus) : limits_.ram_reads(judged.cpus);
  if (!limit) return;
  const double share = judged.cpus * (rate + spot.allocation_rate) / *limit;
  if (is_in_ram) judged.ram_share = share;
  const double arithmetic = judged.cpus * spot.flop_rate.value_or(0) /
                            limits_.roof(spot.precision_bits, spot.vector_bits, judged.cpus).value_or(HUGE_VAL);
  if (share < most_share_of_a_core_stream || arithmetic > clear_lead * share ||
      (!is_in_ram && judged.cpus * rate > beyond_ram * *limit)) {
    judged.bound = Resource::compute;
  } else if (is_in_ram && share >= least_share_of_a_ram_stream) {
    judged.bound = Resource::ram_bandwidth;
  }
}

void HotCode::add_times(Interval& interval, double fault_seconds) const {
  if (!any()) return;
  double calls = 0;
  for (const auto& [place, count] : interval.samples) calls += is_call(*spots_[place].spot) ? count : 0;
  const double kernel = call_seconds(interval, fault_seconds);
  double unplaced = kernel;
  auto seconds = user_seconds_of(interval);
  for (const auto& [place, count] : interval.samples) {
    const Spot& spot = *spots_[place].spot;
    if (!is_call(spot)) continue;
    const double most = spot.activity == Activity::system_call ? HUGE_VAL : most_seconds_for_a_brief_call_sample;
    const double own = count * std::min(kernel / calls, most);
    seconds[place] += own;
    unplaced -= own;
  }
  interval.samples = seconds;
  interval.counts[key::fault_seconds] =
      std::max(0.0, interval[key::system_seconds] - kernel - calls * most_seconds_for_a_brief_call_sample);
  interval.counts[key::unplaced_call_seconds] = std::max(0.0, unplaced);
}

Times HotCode::times(const Interval& stretch, double fault_seconds) const {
  Times times;
  if (!any()) return times;
  for (const auto& [place, seconds] : stretch.samples) times[spots_[place].bound] += seconds;
  times[Resource::system_calls] += stretch[key::unplaced_call_seconds];
  times[Resource::page_faults] = fault_seconds;
  double placed = 0;
  for (const auto& one : times) placed += one.second;
  times[std::nullopt] += std::max(0.0, stretch.cpu_seconds() - placed);
  return times;
}

const JudgedSpot* HotCode::hottest(const Interval& stretch, std::optional<Resource> bound) const {
  const JudgedSpot* hottest = nullptr;
  double most = 0;
  for (const auto& [place, count] : stretch.samples) {
    if (spots_[place].bound != bound || spots_[place].spot->file.empty() || count <= most) continue;
    hottest = &spots_[place];
    most = count;
  }
  return hottest;
}

std::vector<HotFunction> HotCode::functions(const Interval& total) const {
  std::map<std::pair<std::string, std::string>, std::map<int, double>> parts;
  for (const auto& [place, seconds] : total.samples) {
    if (const Spot& spot = *spots_[place].spot; !spot.file.empty() && seconds > 0)
      parts[{spot.file, function_name(spot)}][place] = seconds;
  }
  std::vector<HotFunction> functions;
  for (const auto& [names, spots] : parts) {
    Times times;
    Estimate flops;
    Estimate traffic;
    Estimate accesses;
    double seconds = 0;
    for (const auto& [place, own] : spots) {
      seconds += own;
      times[spots_[place].bound] += own;
      flops.add(spots_[place].spot->flop_rate, own);
      traffic.add(spots_[place].ram_rate, own);
      accesses.add(spots_[place].spot->access_rate, own);
    }
    const auto by_time = [](const auto& one) { return one.second; };
    const auto [bound, bound_seconds] = *std::ranges::max_element(times, {}, by_time);
    const Spot& hottest = *spots_[std::ranges::max_element(spots, {}, by_time)->first].spot;
    functions.push_back({names.second, names.first, hottest.line, seconds / total.cpu_seconds(),
                         2 * bound_seconds >= seconds ? bound : std::nullopt, flops.rate_over(seconds),
                         traffic.rate_over(seconds), accesses.amount / seconds, hottest.precision_bits,
                         hottest.vector_bits});
  }
  std::ranges::stable_sort(functions, std::greater{}, &HotFunction::share);
  return functions;
}

bool HotCode::knows_flops() const {
  Estimate estimate;
  for (const JudgedSpot& judged : spots_) estimate.add(judged.spot->flop_rate, judged.user_seconds);
  return estimate.is_sure();
}

bool HotCode::knows_traffic() const {
  Estimate estimate;
  for (const JudgedSpot& judged : spots_) estimate.add(judged.ram_rate, judged.user_seconds);
  return estimate.is_sure();
}

Counts HotCode::flops(const Interval& stretch) const {
  Counts counts{{"flops.fp64.scalar", 0}};
  for (const auto& [place, seconds] : stretch.samples) {
    const Spot& spot = *spots_[place].spot;
    const std::string width = spot.vector_bits > 0 ? std::to_string(spot.vector_bits) : "scalar";
    if (spot.flop_rate > 0)
      counts[fmt::format("flops.fp{}.{}", spot.precision_bits == 32 ? 32 : 64, width)] += *spot.flop_rate * seconds;
  }
  return counts;
}

double HotCode::ram_bytes(const Interval& stretch) const {
  double bytes = 0;
  for (const auto& [place, seconds] : stretch.samples) bytes += spots_[place].ram_rate.value_or(0) * seconds;
  return bytes;
}

}  // namespace hwlimits::profiling
