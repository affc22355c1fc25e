#include "profile/history.hpp"

#include <algorithm>

#include "analysis/time_series.hpp"

namespace hwlimits::profiling {
namespace {

/// The kernel gives CPU time in steps of 10 ms, so a shorter interval would be mostly rounding.
constexpr double shortest_interval_seconds = 0.05;

Thread as_last_seen(const ThreadUse& use) {
  return {use.process, use.id, use.name, use.user_seconds, use.system_seconds, use.queued_seconds};
}

void keep_busiest(std::vector<Thread>& threads) {
  std::ranges::stable_sort(threads, std::greater{}, &Thread::cpu_seconds);
  threads.resize(std::min(threads.size(), ThreadHistory::most_threads));
}

}  // namespace

void Timeline::add(const Interval& interval) {
  const bool last_has_room = !intervals_.empty() && intervals_.back().seconds < 0.75 * interval_seconds_;
  if (last_has_room || (!intervals_.empty() && interval.seconds < shortest_interval_seconds)) {
    intervals_.back() += interval;
    return;
  }
  if (append_merging(intervals_, interval, most_intervals))
    interval_seconds_ = std::max(2 * interval_seconds_, intervals_[most_intervals / 2 - 1].seconds);
}

void ThreadHistory::add(const std::map<int, ThreadUse>& threads, Interval& interval) {
  double queued = 0;
  double running = 0;
  double busiest = 0;
  double turns = 0;
  bool blocked = false;
  for (const auto& [id, now] : threads) {
    const auto earlier = living_.find(id);
    const bool is_new = earlier == living_.end() || earlier->second.running_seconds > now.running_seconds;
    const ThreadUse before = is_new ? ThreadUse{} : earlier->second;
    seen_ += is_new ? 1 : 0;
    const double waited = std::max(0.0, now.queued_seconds - before.queued_seconds);
    queued += waited;
    turns += std::max(0.0, now.turns - before.turns);
    running += now.running_seconds - before.running_seconds;
    busiest = std::max(busiest, now.running_seconds - before.running_seconds + waited);
    blocked = blocked || now.blocked;
  }
  interval.counts[key::queued_seconds] = queued;
  interval.counts[key::turns] = turns;
  interval.counts[key::seen_seconds] = running;
  interval.counts[key::busiest_seconds] = std::min(busiest, interval.seconds);
  interval.counts[key::blocked_seconds] = blocked ? interval.seconds : 0;

  for (const auto& [id, use] : living_) {
    if (!threads.contains(id)) ended_.push_back(as_last_seen(use));
  }
  if (ended_.size() > 2 * most_threads) keep_busiest(ended_);
  living_ = threads;
}

std::vector<Thread> ThreadHistory::busiest() const {
  std::vector<Thread> threads = ended_;
  for (const auto& [id, use] : living_) threads.push_back(as_last_seen(use));
  keep_busiest(threads);
  return threads;
}

}  // namespace hwlimits::profiling
