#include "harness/lab.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "analysis/ceilings.hpp"
#include "analysis/plateaus.hpp"
#include "harness/sampling.hpp"
#include "machine/clock.hpp"
#include "machine/files.hpp"
#include "machine/limits.hpp"
#include "machine/programs.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// The runner, the benchmark's code and its small tables.
constexpr Bytes program_memory = 24 * MiB;

Bytes budget_for(const Options& options, const Topology& topology) {
  Bytes available = available_memory();
  if (!topology.is_this_machine) {
    available = 0;
    for (const auto& node : topology.nodes) available += node.memory.value_or(0);
    // A topology without memory sizes is planned at a usual 2 GiB a CPU.
    if (available == 0) available = topology.cpus.size() * 2 * GiB;
  }
  const Bytes allowed = std::min(available / 4, options.max_memory.value_or(available));
  return allowed - std::min(allowed, program_memory);
}

std::string issue_rate_key(int kind) { return fmt::format("issue_rate.{}", kind); }

template <class Records>
void copy_to_host(Records& records, const Place& from) {
  for (std::size_t i = 0, count = records.size(); i < count; ++i) {
    if (records[i].on != from) continue;
    auto headline = records[i];
    headline.on = host;
    records.push_back(std::move(headline));
  }
}

}  // namespace

Lab::Lab(Options options, Topology topology, std::string benchmark, std::vector<MetricSpec> metrics)
    : options(std::move(options)),
      topology(std::move(topology)),
      memory_budget(budget_for(this->options, this->topology)),
      benchmark_(std::move(benchmark)),
      declared_(std::move(metrics)),
      started_(now_seconds()) {
  watch_.own_cpu = this->topology.cpus.front();
  for (const auto& cpu : this->topology.one_of_each_kind()) {
    for (const auto percent : recall(issue_rate_key(cpu.kind)))
      watch_.calm_rates[cpu.kind] = 0.01 * static_cast<double>(percent);
  }
}

std::size_t Lab::samples() const {
  // The passes give the interval, so each needs only enough to outvote a stall.
  if (options.pass > 0) return by_effort<std::size_t>(3, 3, 7);
  // A card that takes its turn holds up all the others.
  return verifying() ? 1 : by_effort<std::size_t>(9, options.turns ? 9 : 17, 51);
}
std::size_t Lab::point_samples() const {
  if (options.pass > 0) return by_effort<std::size_t>(2, 2, 7);
  return verifying() ? 1 : by_effort<std::size_t>(min_samples, min_samples, 17);
}
double Lab::sample_seconds(double normal) const { return verifying() ? 0 : normal * by_effort(0.4, 1.0, 2.0); }

std::vector<std::size_t> Lab::thread_counts(std::size_t most) const {
  auto counts = count_sweep(most);
  if (options.pass == 0 || planned_thread_counts(most) == counts.size()) return counts;
  std::erase_if(
      counts, [&](auto count) { return count > 1 && count < most && std::has_single_bit(count) != first_pass(); });
  return counts;
}

std::size_t Lab::planned_thread_counts(std::size_t most) const {
  const std::size_t all = count_sweep(most).size();
  return options.effort == Effort::normal && most > 16 ? all / 2 + 1 : all;
}

bool Lab::over_budget() const { return options.budget && now_seconds() - started_ > *options.budget; }

Figure Lab::sample(const std::function<double()>& measure, std::size_t count) const {
  if (!verifying()) measure();
  std::vector<double> samples;
  while (samples.size() < count) {
    if (samples.size() >= min_samples && over_budget()) break;
    samples.push_back(measure());
  }
  // A simulator's timer may read zero, and nothing is reported from it anyway.
  return verifying() ? exactly(1) : median_of(samples);
}

Figure Lab::calm_median(const std::function<double()>& measure, std::size_t count) const {
  bool was_alone = true;
  const auto watched = [&] {
    was_alone = was_alone && runs_at_most(1);
    return measure();
  };
  Figure figure = of_calmest_stretch(sample(watched, count));
  figure.seen.was_alone = was_alone;
  return figure;
}

std::pair<Figure, Figure> Lab::calm_median_and_tail(const std::function<std::vector<double>()>& batch) const {
  std::vector<double> all;
  // Times of single operations follow each other closely, so the interval comes from the medians of batches.
  Figure middle = calm_median([&] {
    const auto times = batch();
    append(all, times);
    return median(times);
  });
  middle.typical = middle.value = median(all);
  middle.low = std::min(middle.low.value_or(middle.value), middle.value);
  middle.high = std::max(middle.high.value_or(middle.value), middle.value);
  Figure tail = of_calmest_stretch(p99_of(all));
  tail.seen = middle.seen;
  return {middle, tail};
}

Figure Lab::over_stretches(Stretch stretch, Better way, const std::function<Figure(const Stretch&)>& take) const {
  stretch.seconds = sample_seconds(stretch.seconds);
  // Several passes spread their stretches over the run. A single one can only take them back to back.
  std::size_t count = by_effort<std::size_t>(ceiling_witnesses, 9, 25);
  if (options.pass > 0 || stretch.is_point) count = by_effort<std::size_t>(1, 1, 3);
  std::vector stretches{take(stretch)};
  while (stretches.size() < count && !verifying() && !over_budget()) stretches.push_back(take(stretch));
  return calmest_of(stretches, way);
}

Figure Lab::calm_sample(const std::function<double()>& measure, Better way, const Stretch& stretch) const {
  return over_stretches(stretch, way, [&](const Stretch& one) { return watch_.stretch_of(measure, way, one); });
}

Figure Lab::calm_sample(Team& team, const Watch::Step& step, const Stretch& stretch) const {
  return over_stretches(stretch, Better::higher,
                        [&](const Stretch& one) { return watch_.stretch_of(team, step, one); });
}

void Lab::remember(const std::string& key, const std::vector<std::uint64_t>& numbers) const {
  std::vector<std::string> words(numbers.size());
  std::transform(numbers.begin(), numbers.end(), words.begin(), [](auto number) { return std::to_string(number); });
  kept_[key] = join(words, ",");
}

std::vector<std::uint64_t> Lab::recall(const std::string& key) const {
  std::vector<std::uint64_t> numbers;
  if (const auto note = options.note(key)) {
    for (const auto& word : split(*note, ',')) numbers.push_back(leading_integer(word).value_or(0));
  }
  return numbers;
}

std::size_t Lab::choose(const std::string& key, std::size_t count,
                        const std::function<double(std::size_t)>& rate_of) const {
  const auto known = recall(key);
  const auto holder = known.size() == 1 && known[0] < count ? std::optional<std::size_t>(known[0]) : std::nullopt;
  if (holder && !full_pass()) return *holder;
  const std::size_t best = winner_of_contest(count, holder, rate_of);
  remember(key, {best});
  return best;
}

double Lab::best_so_far(const std::string& key, double rate) const {
  const std::string earlier = kept_.contains(key) ? kept_.at(key) : options.note(key).value_or("");
  rate = std::max(rate, static_cast<double>(leading_integer(earlier).value_or(0)));
  remember(key, {static_cast<std::uint64_t>(rate)});
  return rate;
}

std::vector<Point> Lab::whole_run(const std::string& key, const std::vector<Point>& times) const {
  // A note has each point's x and its best few times in picoseconds, with zeros for those that it lacks.
  constexpr double picosecond = 1e-12;
  constexpr std::size_t row = 1 + ceiling_witnesses;
  std::map<double, std::vector<Figure>> seen;
  const auto earlier = options.pass > 0 ? recall(key) : std::vector<std::uint64_t>();
  for (std::size_t i = 0; i < earlier.size(); ++i) {
    if (i % row == 0 || earlier[i] == 0) continue;
    seen[static_cast<double>(earlier[i / row * row])].push_back(
        {.value = picosecond * static_cast<double>(earlier[i]), .statistic = times.at(0).figure.statistic});
  }
  for (const auto& point : times) seen[point.x].push_back(point.figure);

  std::vector<Point> pooled;
  std::vector<std::uint64_t> note;
  for (auto& [x, figures] : seen) {
    pooled.push_back({x, calmest_of(figures, Better::lower)});
    pooled.back().figure.samples.clear();
    std::ranges::sort(figures, {}, &Figure::value);
    figures.resize(ceiling_witnesses);
    note.push_back(static_cast<std::uint64_t>(x));
    for (const auto& figure : figures) note.push_back(std::llround(figure.value / picosecond));
  }
  if (options.pass > 0) remember(key, note);
  return pooled;
}

std::vector<Fact> Lab::notes_to_keep() const {
  std::vector<Fact> facts;
  if (options.pass == 0 && !options.scratch) return facts;
  for (const auto& [kind, rate] : watch_.calm_rates)
    remember(issue_rate_key(kind), {static_cast<std::uint64_t>(100 * rate)});
  for (const auto& [key, note] : kept_) facts.push_back({note_family.member(key), host, note});
  return facts;
}

Metric& Lab::record(const std::string& id, Figure figure, Fields conditions, const std::optional<Place>& on) {
  const auto spec =
      std::find_if(declared_.begin(), declared_.end(), [&](const auto& known) { return known.id == id; });
  if (spec == declared_.end()) throw Error("{} records {} without declaring it", benchmark_, id);
  // Where memory is the limit, the core has instruction slots to spare.
  if (spec->scatter != Scatter::core) figure.seen.lost_slots = 0;
  if (spec->scatter == Scatter::core && options.pass > 0 && figure.seen.clock > 0)
    conditions[pass_clock] = figure.seen.clock;
  metrics_.push_back({id, on.value_or(place), std::move(figure), spec->unit, spec->better, spec->label, benchmark_,
                      std::move(conditions)});
  note_surroundings(metrics_.back());
  return metrics_.back();
}

Curve& Lab::record(Curve curve) {
  curve.on = place;
  curve.benchmark = benchmark_;
  return curves_.emplace_back(std::move(curve));
}

void Lab::record_knee(const std::string& id, const Curve& curve) {
  auto knee = knee_of(curve.points);
  if (!knee) return unmeasured(id, "unresolved: the curve still climbs at its end");
  knee->value = std::ceil(knee->value);
  record(id, *knee, curve.conditions);
}

void Lab::fact(FactId id, Value value, const std::optional<Place>& on) {
  others_.set({id, on.value_or(place), std::move(value)});
}

void Lab::unmeasured(const std::string& id, const std::string& reason, const std::optional<Place>& on) {
  const Place where = on.value_or(place);
  const auto same = [&](const auto& record) { return record.id == id && record.on == where; };
  if (std::none_of(metrics_.begin(), metrics_.end(), same) &&
      std::none_of(others_.unmeasured.begin(), others_.unmeasured.end(), same)) {
    others_.unmeasured.push_back({id, where, benchmark_, reason});
  }
}

void Lab::on_each_core_kind(const std::function<void(const Cpu&)>& measure) {
  const Cpus kinds = topology.one_of_each_kind();
  for (const auto& cpu : kinds) {
    const Pin pin(cpu);
    watch_.own_cpu = cpu;
    place = kinds.size() > 1 ? Place::cpu_kind(cpu.kind) : host;
    measure(cpu);
    if (place != host && &cpu == &kinds.front()) {
      copy_to_host(metrics_, place);
      copy_to_host(curves_, place);
      copy_to_host(others_.unmeasured, place);
    }
  }
  place = host;
  watch_.own_cpu = topology.cpus.front();
}

std::vector<std::string> Lab::helper_command(const std::string& role) const {
  std::vector<std::string> command{own_executable().string(), "--helper=" + role};
  Options own = options;
  own.devices = {place.text()};
  // A helper works within this process's turn.
  own.turns.reset();
  append(command, own.flags());
  return command;
}

Result Lab::take_records() {
  Result records = std::exchange(others_, {});
  for (auto& metric : metrics_) cut_interval_at_limit(metric);
  if (!verifying()) {
    append(records.metrics, metrics_);
    append(records.curves, curves_);
  }
  metrics_.clear();
  curves_.clear();
  return records;
}

}  // namespace hwlimits
