#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <typeindex>
#include <vector>

#include "harness/description.hpp"
#include "harness/options.hpp"
#include "machine/topology.hpp"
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
  Choice by_effort(Choice quick, Choice normal, Choice full) const {
    return options.effort == Effort::full ? full : options.effort == Effort::normal ? normal : quick;
  }
  /// How many samples a metric gets, and how many a curve's point.
  std::size_t samples() const;
  std::size_t point_samples() const;
  /// How long one sample should last, given its length in a default run.
  double sample_seconds(double normal) const;

  /// One call to warm up, then the median of `count` calls.
  Figure sample(const std::function<double()>& measure, std::size_t count) const;
  Figure sample(const std::function<double()>& measure) const { return sample(measure, samples()); }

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
  std::string benchmark_;
  std::vector<MetricSpec> declared_;
  double started_;
  std::map<std::type_index, std::shared_ptr<void>> shared_;
  std::deque<Metric> metrics_;
  std::deque<Curve> curves_;
  Result notes_;
};

}  // namespace hwlimits
