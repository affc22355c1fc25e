#include "judge/profile/profile.hpp"

#include <algorithm>
#include <array>

namespace hwlimits::profiling {

const char* name_of(Resource resource) {
  constexpr std::array names{"cpu",         "waiting",    "page_faults", "compute",      "ram_bandwidth",
                             "ram_latency", "contention", "spinning",    "system_calls", "disk",
                             "pcie",        "gpu",        "gpu_memory",  "gpu_starved"};
  return names.at(static_cast<std::size_t>(resource));
}

std::optional<double> count_of(const Counts& counts, const std::string& key) {
  std::optional<double> sum;
  for (auto one = counts.lower_bound(key); one != counts.end() && one->first.starts_with(key); ++one) {
    if (one->first.size() == key.size() || one->first[key.size()] == '.') sum = sum.value_or(0) + one->second;
  }
  return sum;
}

Interval& Interval::operator+=(const Interval& more) {
  const auto add = [](Counts& into, const Counts& from) {
    for (const auto& [name, amount] : from) into[name] += amount;
  };
  seconds += more.seconds;
  resident_bytes = std::max(resident_bytes, more.resident_bytes);
  add(counts, more.counts);
  for (const auto& [spot, count] : more.samples) samples[spot] += count;
  cards.resize(std::max(cards.size(), more.cards.size()));
  for (std::size_t card = 0; card < more.cards.size(); ++card) add(cards[card], more.cards[card]);
  return *this;
}

Interval Recording::total() const {
  Interval sum;
  for (const auto& interval : timeline) sum += interval;
  return sum;
}

}  // namespace hwlimits::profiling
