// At a run's end, gathers the sampled instructions into spots.
#include <set>

#include "machine/files.hpp"
#include "support/text.hpp"
#include "tracing/tracer.hpp"

namespace hwlimits::tracing {
namespace {

using profiling::Activity;
using profiling::Spot;
using Kind = Instruction::Kind;

constexpr std::size_t most_spots = 128;
constexpr std::size_t most_spots_with_lines = 24;
/// In a loop of no more instructions than this for each slow access, the rest hides in the wait for it.
constexpr std::size_t instructions_in_a_wait = 48;
/// All retracing together stops here, after some seconds.
constexpr double most_retraced_instructions = 4e8;

std::string short_name(const CodeFile& file) {
  return file.name().empty() ? "[code made at run time]" : Path(file.name()).filename().string();
}

/// These libraries wait by polling, in loops that are too long and too varied to be known by their shape.
bool is_parallel_runtime(const CodeFile& file) {
  constexpr std::array stems{"libmpi.", "libmpich",  "libmpi_", "libopen-pal", "mca_",    "libucp",  "libuct",
                             "libucs.", "libfabric", "libpsm",  "libgomp",     "libomp.", "libiomp5"};
  return std::ranges::any_of(stems, [name = short_name(file)](const char* stem) { return name.starts_with(stem); });
}

/// Linux maps its clock's code into every process.
bool is_clock(const CodeFile& file) { return file.name() == "[vdso]"; }

bool is_any(const std::vector<Site*>& sites, Kind kind) {
  return std::ranges::any_of(sites, [&](const Site* site) { return site->instruction.kind == kind; });
}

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
  explicit SpotMaker(Traces& traces) : traces_(traces) {
    double balance = 0;
    for (const Site* site : traces.sampled) balance += is_clock(*site->file) ? site->samples : -2 * site->samples;
    polls_the_clock_ = balance > 0;
  }

  /// The hottest first.
  std::vector<Group> groups() {
    std::map<std::tuple<const CodeFile*, std::string, LoopLog*, Activity, const OperandLog*>, Group> by_key;
    for (Site* site : traces_.sampled) {
      LoopLog* loop = traces_.sites[site].loop;
      const auto [activity, log] = activity_at(site);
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
    Spot spot{.function = function_at(site), .file = short_name(*site->file), .activity = activity};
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

  Activity call_at(Site* call) const {
    constexpr int farthest_setting = 8;
    Site* earlier = call;
    for (int count = 0; count < farthest_setting && (earlier = earlier->file->before(*earlier)) != nullptr;
         ++count) {
      const auto& steps = earlier->instruction.steps;
      const auto setting = std::ranges::find(steps, traces_.set.call_number, &Step::to);
      if (setting == steps.end()) continue;
      if (setting->a.from == reg::zero && setting->a.plus == traces_.set.futex_call) return Activity::lock_call;
      if (setting->a.from == reg::zero && setting->a.plus == traces_.set.yield_call) return Activity::yield_call;
      break;
    }
    return is_parallel_runtime(*call->file) ? Activity::lock_call : Activity::system_call;
  }

  /// With a scatter or an atomic comes the log of its addresses.
  std::pair<Activity, const OperandLog*> activity_at(Site* site) {
    const SiteLog& log = traces_.sites[site];
    const Kind before = log.previous != nullptr ? log.previous->instruction.kind : Kind::plain;
    const auto awaited = traces_.awaited_by(site);
    const OperandLog* addresses = awaited ? &traces_.operands[*awaited] : nullptr;
    if (before == Kind::system_call) return {call_at(log.previous), nullptr};
    if (before == Kind::pause || site->instruction.kind == Kind::pause) return {Activity::spin, nullptr};
    if (polls_the_clock_ && is_clock(*site->file)) return {Activity::spin, nullptr};
    if (site->instruction.kind == Kind::trap) return {Activity::unread, nullptr};
    const auto in_loop = log.loop != nullptr ? activity_of(*log.loop) : std::pair(Activity::core, nullptr);
    const bool may_work = in_loop.first == Activity::stream && log.loop->is_mostly_regular();
    if (is_parallel_runtime(*site->file) && !may_work && before != Kind::atomic) return {Activity::spin, nullptr};
    if (before == Kind::atomic) return {Activity::atomic, addresses};
    if (in_loop.first != Activity::core && in_loop.first != Activity::stream) return in_loop;
    if (addresses == nullptr) return in_loop;
    const auto pattern = addresses->pattern();
    // Where a loop's path has to be guessed, so have the steps of its operands.
    const bool is_steady = addresses->pace() || (log.loop != nullptr && log.loop->is_mostly_regular());
    if (is_steady && (pattern == OperandLog::Pattern::fixed || pattern == OperandLog::Pattern::sequential))
      return in_loop;
    if (addresses->stays_in_a_window()) return in_loop;
    if (!addresses->has_enough_addresses())
      return addresses->stays_close() ? in_loop : std::pair(Activity::unplaced, nullptr);
    const bool is_scattered = pattern == OperandLog::Pattern::jumping || !addresses->is_ordered();
    return is_scattered && addresses->footprint() > traces_.caches.own ? std::pair(Activity::scatter, addresses)
                                                                       : in_loop;
  }

  /// What holds for all of a loop's instructions.
  std::pair<Activity, const OperandLog*> activity_of(const LoopLog& loop) {
    const auto [known, is_new] = loop_activities_.try_emplace(&loop, Activity::core, nullptr);
    if (!is_new) return known->second;
    const auto& body = loop.example.iteration;
    std::size_t jumping = 0;
    const OperandLog* widest = nullptr;
    bool has_streams = false;
    bool has_unseen = false;
    for (const Walk& walk : loop.example.walks) {
      const OperandLog& log = traces_.operands[walk.operand];
      has_streams = has_streams || log.pattern() == OperandLog::Pattern::sequential;
      has_unseen = has_unseen || walk.operand.access().index == reg::unknown;
      if (log.pattern() != OperandLog::Pattern::jumping || !log.has_enough_addresses()) continue;
      if (log.reach() <= traces_.caches.last / 4 || log.stays_in_a_window()) continue;
      ++jumping;
      if (widest == nullptr || log.reach() > widest->reach()) widest = &log;
    }
    auto& [activity, addresses] = known->second;
    const bool is_short = body.size() <= instructions_in_a_wait;
    if (2 * loop.idle_glances > loop.glances || (is_short && is_any(body, Kind::pause))) {
      activity = Activity::spin;
    } else if (is_short && loop.sharing_samples > least_sharing * loop.samples) {
      activity = Activity::shared_line;
    } else if (body.size() <= instructions_in_a_wait * jumping) {
      activity = Activity::scatter;
      addresses = widest;
    } else if (has_unseen) {
      activity = Activity::unplaced;
    } else if (has_streams) {
      activity = Activity::stream;
    }
    return known->second;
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

  /// Two threads that share a line alternate in about half of their samples.
  static constexpr double least_sharing = 0.25;

  Traces& traces_;
  /// Two thirds of the time go to reading it, so the program waits for a moment to come.
  bool polls_the_clock_ = false;
  std::unordered_map<const Site*, std::string> functions_;
  std::map<const LoopLog*, std::pair<Activity, const OperandLog*>> loop_activities_;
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
