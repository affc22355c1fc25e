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
  std::string place = host;

  bool verifying() const { return options.effort == Effort::verify; }
  template <class Choice>
  Choice by_effort(const Choice& quick, const Choice& normal, const Choice& full) const {
    if (options.effort == Effort::full) return full;
    return options.effort == Effort::normal ? normal : quick;
  }
  /// Later passes repeat the metrics, but no curve that is costly.
  bool first_pass() const { return options.pass <= 1; }
  /// How many samples a metric gets in this pass, and how many a curve's point.
  std::size_t samples() const;
  std::size_t point_samples() const;
  /// How long one sample should last, given its length in a default run.
  double sample_seconds(double normal) const;

  /// One call to warm up, then the median of `count` calls.
  Figure sample(const std::function<double()>& measure, std::size_t count) const;
  Figure sample(const std::function<double()>& measure) const { return sample(measure, samples()); }
  /// The same for work that keeps the calling thread busy, or all of `team`: disturbed samples are retaken.
  Figure calm_sample(const std::function<double()>& measure, std::size_t count, Team* team = nullptr) const;
  Figure calm_sample(const std::function<double()>& measure) const { return calm_sample(measure, samples()); }
  const Watch& watch() const { return watch_; }

  /// Keeps a few numbers for the later passes, and for other benchmarks.
  void remember(const std::string& key, const std::vector<std::uint64_t>& numbers) const;
  /// Empty when no pass has kept any.
  std::vector<std::uint64_t> recall(const std::string& key) const;
  /// The index of the highest rate. The first pass searches, and the later ones keep its choice.
  std::size_t choose(const std::string& key, std::size_t count,
                     const std::function<double(std::size_t)>& rate_of) const;
  /// For the runner, as facts.
  std::vector<Fact> notes_to_keep() const;

  /// Records a declared metric. The reference stays valid.
  Metric& record(const std::string& id, Figure figure, Fields conditions = {}, const std::string& on = "");
  Curve& record(Curve curve);
  void fact(const std::string& id, Value value, const std::string& on = "");
  /// Does nothing for a metric that already has a figure or a reason.
  void unmeasured(const std::string& id, const std::string& reason, const std::string& on = "");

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
