// The names that a spec may use, and what kind of value each takes.
#pragma once

#include <map>

#include "result/metric_spec.hpp"

namespace hwlimits {

enum class TermKind { metric, count, size, version, text, list, flag };

struct Term {
  TermKind kind = TermKind::metric;
  MetricSpec spec;
  /// What must run to give it, with spec.experiment; empty for a fact that is simply read.
  std::string benchmark{};

  /// Whether it describes a GPU, of which a machine may have several.
  bool is_of_device() const;
};

class Vocabulary {
 public:
  /// Knows the facts, and the MPI metrics, whose binaries a build may lack.
  Vocabulary();

  void add(const std::string& benchmark, const std::vector<MetricSpec>& metrics);
  /// Imported results bring names of their own.
  void add(const Result& result);

  const Term* find(const std::string& id) const;
  /// Throws BadInput that suggests the nearest name.
  const Term& at(const std::string& id) const;
  const std::map<std::string, Term>& terms() const { return terms_; }

 private:
  std::map<std::string, Term> terms_;
};

}  // namespace hwlimits
