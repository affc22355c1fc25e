#pragma once

#include "cluster/job.hpp"

namespace hwlimits {

/// Keeps what is measured between nodes in files of bounded size, a few seconds behind at most.
class FabricFiles {
 public:
  explicit FabricFiles(const SlurmRequest& request);

  void add(const Metric& metric);
  void add(const Unmeasured& gap);
  void add(const Curve& curve);
  /// Call it at the end.
  void save();

 private:
  Path stem_;
  Result part_;
  std::optional<Path> path_;
  bool changed_ = false;
  double saved_at_;
};

}  // namespace hwlimits
