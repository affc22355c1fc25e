#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <typeindex>
#include <vector>

#include "harness/watch.hpp"
#include "machine/topology.hpp"
#include "protocol/description.hpp"
#include "protocol/options.hpp"
#include "result/result.hpp"

namespace hwlimits {

/// What an experiment may use, and where it writes down what it found.
class Lab {
 public:
  Lab(Options options, Topology topology, std::string benchmark, std::vector<MetricSpec> metrics);

  const Options options;
  const Topology topology;
  /// For all buffers together: a quarter of what is available, within --max-memory, less the program itself.
  const Bytes memory_budget;
  /// Where figures go unless they name another place.
  Place place = host;
  /// Which way the running experiment's first metric is good.
  Better better = Better::higher;

  bool verifying() const { return options.effort == Effort::verify; }
  template <class Choice>
  Choice by_effort(const Choice& quick, const Choice& normal, const Choice& full) const {
    if (options.effort == Effort::full) return full;
    return options.effort == Effort::normal ? normal : quick;
  }
  bool first_pass() const { return options.pass <= 1; }
  /// The other passes repeat the metrics, but no costly curve and no search.
  bool full_pass() const { return is_full_pass(options.pass); }
  /// How many samples a metric gets in this pass, and how many a curve's point.
  std::size_t samples() const;
  std::size_t point_samples() const;
  /// For a curve against the number of threads. On a large machine the full passes share out those between its
  /// ends.
  std::vector<std::size_t> thread_counts(std::size_t most) const;
  std::size_t planned_thread_counts(std::size_t most) const;
  /// How long one sample should last, given its length in a default run.
  double sample_seconds(double normal) const;

  /// One call to warm up, then the median of `count` calls.
  Figure sample(const std::function<double()>& measure, std::size_t count) const;
  Figure sample(const std::function<double()>& measure) const { return sample(measure, samples()); }
  /// The same for a disk or a network, whose own scatter belongs to the figure. The calmest pass gives it.
  Figure calm_median(const std::function<double()>& measure, std::size_t count) const;
  Figure calm_median(const std::function<double()>& measure) const { return calm_median(measure, samples()); }
  /// The median and the 99th percentile of the same operations. `batch` times some, and returns each one's seconds.
  std::pair<Figure, Figure> calm_median_and_tail(const std::function<std::vector<double>()>& batch) const;

  /// The ceiling of work that keeps the calling thread busy. Each call of `measure` times one quantum, best of some
  /// hundred microseconds, and returns its rate or its cost.
  Figure calm_sample(const std::function<double()>& measure, Better way, const Stretch& stretch = {}) const;
  Figure calm_sample(const std::function<double()>& measure) const { return calm_sample(measure, better); }
  /// The ceiling of a team's work a second. Its members repeat `step`, which returns the work that it did.
  Figure calm_sample(Team& team, const Watch::Step& step, const Stretch& stretch) const;
  const Watch& watch() const { return watch_; }

  /// Keeps a few numbers for the later passes, and for other benchmarks.
  void remember(const std::string& key, const std::vector<std::uint64_t>& numbers) const;
  /// Empty when no pass has kept any.
  std::vector<std::uint64_t> recall(const std::string& key) const;
  /// The index of the highest rate. Each full pass searches, and the other passes keep the last choice.
  std::size_t choose(const std::string& key, std::size_t count,
                     const std::function<double(std::size_t)>& rate_of) const;
  /// The highest of this rate and all earlier ones of that key, in any pass.
  double best_so_far(const std::string& key, double rate) const;
  /// A curve of times with each point pooled over the passes so far, as the runner will pool it. Give what is read
  /// off it the condition `over_passes`.
  std::vector<Point> whole_run(const std::string& key, const std::vector<Point>& times) const;
  /// For the runner, as facts.
  std::vector<Fact> notes_to_keep() const;

  /// Records a declared metric. The reference stays valid.
  Metric& record(const std::string& id, Figure figure, Fields conditions = {}, const std::optional<Place>& on = {});
  Curve& record(Curve curve);
  /// The least whole x at which a curve of rates has 90% of its top, or else the reason why there is none.
  void record_knee(const std::string& id, const Curve& curve);
  void fact(FactId id, Value value, const std::optional<Place>& on = {});
  /// Does nothing for a metric that already has a figure or a reason.
  void unmeasured(const std::string& id, const std::string& reason, const std::optional<Place>& on = {});

  /// Runs `measure` pinned to one core of each kind. On a hybrid CPU its figures go to "cpukind:N", and the
  /// fastest kind's to the host as well.
  void on_each_core_kind(const std::function<void(const Cpu&)>& measure);

  /// Costly state, built from this Lab on first use and kept for the later experiments.
  template <class State>
  State& shared() {
    auto found = shared_.find(typeid(State));
    if (found == shared_.end()) found = shared_.emplace(typeid(State), std::make_shared<State>(*this)).first;
    return *static_cast<State*>(found->second.get());
  }

  /// Starts this binary afresh in its helper role.
  std::vector<std::string> helper_command(const std::string& role) const;

  /// What has been recorded since the last call.
  Result take_records();

 private:
  bool over_budget() const;
  Figure over_stretches(Stretch stretch, Better way, const std::function<Figure(const Stretch&)>& take) const;

  std::string benchmark_;
  std::vector<MetricSpec> declared_;
  double started_;
  mutable Watch watch_;
  mutable std::map<std::string, std::string> kept_;
  std::map<std::type_index, std::shared_ptr<void>> shared_;
  std::deque<Metric> metrics_;
  std::deque<Curve> curves_;
  Result others_;
};

}  // namespace hwlimits
