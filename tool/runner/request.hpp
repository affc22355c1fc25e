// A run goes one way: request, plan, measure, pool, explain, save. This is the first.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/options.hpp"
#include "result/result.hpp"

namespace hwlimits {

struct RunRequest {
  /// Topics and benchmarks; none means all.
  std::vector<std::string> what;
  Options options;
  std::optional<std::string> name;
  std::optional<std::string> launcher;
  /// Replaces each benchmark's own deadline.
  std::optional<double> timeout;
  /// Then it may be planned for another machine's topology.
  bool dry_run = false;
  /// Whether the inventory has the GPUs even when no benchmark needs one.
  bool lists_gpus = false;
  Tool tool;
};

}  // namespace hwlimits
