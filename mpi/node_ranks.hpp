// The ranks of a benchmark that loads whole nodes: as many on each, and each near an adapter.
#pragma once

#include <optional>

#include "harness/benchmark.hpp"
#include "mpi/lockstep.hpp"
#include "mpi/ranks.hpp"

namespace hwlimits {

class NodeRanks {
 public:
  explicit NodeRanks(const Lab& lab);

  /// Throws Skip unless there are so many nodes, with equally many ranks.
  void require_nodes(std::size_t least, const char* in_words) const;
  /// Makes a Google Benchmark case of work that all ranks do. `index` is its place among those that they follow.
  static Experiment experiment(const char* name, int index, void (*work)(Lab&), std::vector<MetricSpec> metrics);
  static bool follow(Lab& lab, const std::vector<void (*)(Lab&)>& works);

  const Group& world() const { return lockstep_.world; }
  /// In the natural order of their names, which is the likeliest order of their switches.
  const std::vector<std::string>& nodes() const { return nodes_; }
  /// This rank's node, and its place among that node's ranks.
  std::size_t node() const { return node_; }
  std::size_t lane() const { return lane_; }
  std::size_t lanes() const { return ranks_.front().size(); }
  const std::vector<int>& ranks_on(std::size_t node) const { return ranks_[node]; }
  /// The rank of that node which has this rank's lane.
  int counterpart_on(std::size_t node) const { return ranks_[node][lane_]; }

 private:
  /// It comes before MPI starts, because UCX then chooses the adapter next to the CPU that it finds itself on.
  std::optional<Pin> pin_;
  MpiSession session_;
  Lockstep lockstep_;
  std::vector<std::string> nodes_;
  std::vector<std::vector<int>> ranks_;
  std::size_t node_ = 0;
  std::size_t lane_ = 0;
};

}  // namespace hwlimits
