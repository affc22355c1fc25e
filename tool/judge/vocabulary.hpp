// Every metric and fact that this hwlimits knows of, with its description.
#pragma once

#include <map>
#include <set>

#include "result/result.hpp"

namespace hwlimits {

/// A name that a spec may use.
struct Term {
  MetricSpec spec;
  /// What must run to give it, with spec.experiment; empty for a fact that is simply read.
  std::string benchmark{};
  /// Null for a metric.
  const FactSpec* fact = nullptr;

  bool is_metric() const { return fact == nullptr; }
  bool is(FactType type) const { return fact != nullptr && fact->type == type; }
  FactId fact_id() const { return FactId::stored(spec.id); }

  /// Whether it describes a GPU, of which a machine may have several.
  bool is_of_device() const { return spec.subject == Subject::each_gpu; }
};

/// Gives the facts that a spec may name, each with its remedy.
std::vector<Term> fact_terms();

class Vocabulary {
 public:
  /// Knows the facts.
  Vocabulary();

  /// Replaces what was known of these. `benchmark` is empty where this build lacks it.
  void add(const std::string& benchmark, const std::vector<MetricSpec>& metrics);
  /// Learns the metrics that no installed benchmark describes: from the result's own descriptions, or else from its
  /// figures, as for an imported one.
  void add(const Result& result);

  const Term* find(const std::string& id) const;
  /// Throws BadInput that suggests the nearest name.
  const Term& at(const std::string& id) const;
  /// Those whose names continue this start after a dot. It may end in ".*".
  std::vector<const Term*> terms_under(const std::string& start) const;
  const std::map<std::string, Term>& terms() const { return terms_; }
  /// A blank one for an unknown name.
  const MetricSpec& spec_of(const std::string& id) const;
  /// The lines of a default spec, in the order of the benchmarks. Each part's facts come before its metrics.
  std::vector<std::string> spec_headlines() const;

 private:
  void put(const Term& term);

  std::map<std::string, Term> terms_;
  std::vector<std::string> order_;
  /// The conditions that change any metric's meaning. One without a description is held to them all.
  std::set<std::string> meanings_;
};

}  // namespace hwlimits
