// At a run's end, gathers the sampled instructions into spots.
#include <algorithm>

#include "tracing/activities.hpp"
#include "tracing/tracer.hpp"

namespace hwlimits::tracing {
namespace {

using profiling::Activity;
using profiling::Spot;

constexpr std::size_t most_spots = 128;
constexpr std::size_t most_spots_with_lines = 24;
/// All retracing together stops here, after some seconds.
constexpr double most_retraced_instructions = 4e8;

/// Instructions of one function, loop and activity.
struct Group {
  Spot spot{};
  LoopLog* loop = nullptr;
  std::vector<Site*> sites{};
  double samples = 0;
  std::vector<double> flop_rates{};
  std::vector<double> access_rates{};
};

class SpotMaker {
 public:
  explicit SpotMaker(Traces& traces) : traces_(traces), activities_(traces) {}

  /// The hottest first.
  std::vector<Group> groups() {
    std::map<std::tuple<const CodeFile*, std::string, LoopLog*, Activity, const OperandLog*>, Group> by_key;
    for (Site* site : traces_.sampled) {
      LoopLog* loop = traces_.sites[site].loop;
      const auto [activity, log] = activities_.at(site);
      Group& group = by_key[{site->file, function_at(site), loop, activity, log}];
      if (group.sites.empty()) group = {spot_for(site, activity, log), loop};
      group.sites.push_back(site);
      group.samples += site->samples;
    }
    std::vector<Group> groups;
    for (auto& one : by_key) groups.push_back(std::move(one.second));
    std::ranges::stable_sort(groups, std::greater{}, &Group::samples);
    retrace(groups);
    for (std::size_t place = 0; place < groups.size(); ++place) {
      add_arithmetic(groups[place]);
      if (place < most_spots_with_lines) groups[place].spot.line = hottest_line(groups[place]);
    }
    return groups;
  }

 private:
  const std::string& function_at(const Site* site) {
    const auto [name, is_new] = functions_.try_emplace(site);
    if (is_new && traces_.symbols.contains(site->file))
      name->second = traces_.symbols.at(site->file).function_at(site->offset);
    return name->second;
  }

  Spot spot_for(Site* site, Activity activity, const OperandLog* log) {
    Spot spot{.function = function_at(site), .file = site->file->short_name(), .activity = activity};
    if (log != nullptr) {
      spot.data_bytes = log->footprint();
      spot.reach_bytes = log->reach();
    }
    if (activity != Activity::stream) return spot;
    const LoopLog& loop = *traces_.sites[site].loop;
    measure_streams(loop, traces_.operands, traces_.caches, spot);
    // Without a pace, a loop whose path depends on its data is taken to spend its time on branches. One with many
    // instructions for each new byte cannot come near RAM's rate.
    constexpr double fewest_bytes_an_instruction = 0.25;
    double bytes = 0;
    for (const Walk& walk : loop.example.walks) bytes += walk.is_sequential() ? walk.operand.access().bytes : 0;
    const bool is_sparing =
        bytes < fewest_bytes_an_instruction * static_cast<double>(loop.example.iteration.size());
    if (!spot.read_rate && (!loop.is_mostly_regular() || is_sparing)) spot.activity = Activity::core;
    return spot;
  }

  void retrace(std::vector<Group>& groups) {
    std::unordered_map<const Site*, Group*> owners;
    for (Group& group : groups) {
      for (const Site* site : group.sites) owners[site] = &group;
    }
    double instructions = 0;
    for (Group& group : groups) {
      if (group.loop == nullptr) continue;
      constexpr int most_failures_ahead = 5;
      int arrivals = 0;
      int failures = 0;
      // A loop leaves half of what remains to the colder ones.
      const double most = (instructions + most_retraced_instructions) / 2;
      for (const auto& one : std::exchange(group.loop->retraces.items, {})) {
        if (instructions > most || failures >= 2 * arrivals + most_failures_ahead) break;
        const auto executions = one->finish(arrivals >= 2 && failures == 0);
        instructions += one->instructions();
        ++(executions ? arrivals : failures);
        if (executions) share_out(*executions, one->seconds(), owners);
      }
    }
  }

  /// Each function took the part of the retraced time that its part of these instructions' samples suggests.
  void share_out(const Retrace::Executions& executions, double retraced_seconds,
                 const std::unordered_map<const Site*, Group*>& owners) {
    struct Part {
      Work work;
      double samples = 0;
    };
    std::map<std::pair<const CodeFile*, std::string>, Part> parts;
    std::map<Group*, double> passed;
    double samples = 0;
    for (const auto& [site, times] : executions) {
      Part& part = parts[{site->file, function_at(site)}];
      part.work.add(site->instruction, times);
      part.samples += site->samples;
      samples += site->samples;
      if (owners.contains(site)) passed[owners.at(site)] += site->samples;
    }
    for (const auto& [group, own] : passed) {
      const Part& part = parts.at({group->sites.front()->file, group->spot.function});
      if (2 * own <= group->samples || part.work.has_uncounted) continue;
      const double seconds = retraced_seconds * part.samples / samples;
      group->flop_rates.push_back(part.work.flops / seconds);
      group->access_rates.push_back(part.work.accessed_bytes / seconds);
    }
  }

  void add_arithmetic(Group& group) {
    Work work = group.loop != nullptr ? work_of(group.loop->example.iteration) : Work{};
    for (Site* site : group.sites) {
      work.add(site->instruction);
      if (const Site* previous = traces_.sites[site].previous) work.add(previous->instruction);
    }
    Spot& spot = group.spot;
    if (const auto rate = agreed(group.flop_rates)) {
      spot.flop_rate = rate;
      spot.access_rate = agreed(group.access_rates).value_or(0);
    } else if (!work.has_arithmetic() && spot.activity != Activity::unread) {
      spot.flop_rate = 0;
    }
    if (work.kinds.empty()) return;
    std::tie(spot.precision_bits, spot.vector_bits) =
        std::ranges::max_element(work.kinds, {}, [](const auto& kind) { return kind.second; })->first;
  }

  std::string hottest_line(const Group& group) {
    Site* site = std::ranges::max(group.sites, {}, &Site::samples);
    if (Site* previous = traces_.sites[site].previous;
        previous != nullptr && function_at(previous) == group.spot.function)
      site = previous;
    return traces_.symbols.contains(site->file) ? traces_.symbols.at(site->file).line_at(site->offset) : "";
  }

  Traces& traces_;
  std::unordered_map<const Site*, std::string> functions_;
  Activities activities_;
};

/// The many cold spots become one for each activity, which has no name and knows nothing of its data.
Spot cold_spot_for(const Spot& spot) {
  const bool needs_data = spot.activity == Activity::stream || spot.activity == Activity::scatter;
  return {.activity = needs_data ? Activity::unplaced : spot.activity,
          .flop_rate = spot.flop_rate == 0 ? spot.flop_rate : std::nullopt};
}

}  // namespace

void add_spots(Traces& traces, profiling::Recording& run) {
  std::unordered_map<const Site*, int> numbers;
  std::map<std::pair<Activity, bool>, std::size_t> cold_spots;
  double samples = 0;
  for (const Group& group : SpotMaker(traces).groups()) {
    std::size_t number = run.spots.size();
    const Spot spot = number < most_spots ? group.spot : cold_spot_for(group.spot);
    if (number >= most_spots)
      number = cold_spots.try_emplace({spot.activity, spot.flop_rate.has_value()}, number).first->second;
    if (number == run.spots.size()) run.spots.push_back(spot);
    for (const Site* site : group.sites) numbers[site] = static_cast<int>(number);
    samples += group.samples;
  }
  for (auto& interval : run.timeline) {
    for (const auto& [site, count] : std::exchange(interval.samples, {}))
      interval.samples[numbers.at(traces.sampled[site])] += count;
  }
  const double seconds_a_sample = run.total()[profiling::key::user_seconds] / samples;
  for (const auto& [number, sites] : traces.samples_by_rank) {
    profiling::Rank& rank = run.ranks.emplace_back(profiling::Rank{number});
    for (const auto& [site, count] : sites) {
      const Activity activity = run.spots[numbers.at(site)].activity;
      const bool waits = activity == Activity::spin || activity == Activity::yield_call;
      (waits ? rank.spinning_seconds : rank.working_seconds) += count * seconds_a_sample;
    }
  }
}

}  // namespace hwlimits::tracing
