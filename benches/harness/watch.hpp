// Tells whether a sample had its cores to itself. The evidence is the thread's own CPU time and a probe of the
// core, never the sample's value: dropping slow samples for being slow would be picking lucky ones.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "analysis/statistics.hpp"
#include "harness/team.hpp"

namespace hwlimits {

/// What a thread can see of its core at one moment.
struct CoreProbe {
  double wall = 0;
  double cpu_time = 0;
  double clock = 0;
  /// Instructions a cycle. A busy second hardware thread takes a third to a half of them, and in a virtual machine
  /// that thread belongs to another guest, which nothing else reveals.
  double issue_rate = 0;
};

class Watch {
 public:
  using ProbeSource = std::function<std::vector<CoreProbe>()>;

  /// `measure` must keep the calling thread busy, or all of `team`. Disturbed samples are retaken, up to `spare` of
  /// them; past that the least disturbed make up the number, and a figure made mostly of such says so.
  Figure sample(const std::function<double()>& measure, std::size_t count, std::size_t spare, Team* team);
  /// The same with any source of probes, one for each of the `cpus`.
  Figure sample(const std::function<double()>& measure, std::size_t count, std::size_t spare, const Cpus& cpus,
                const ProbeSource& probe);

  /// The cores' clock during the last figure's samples.
  double clock() const { return clock_; }
  /// The share of all watched time in which the threads were kept off their CPUs.
  std::optional<double> lost_share() const;

  /// For each kind of core, the issue rate of one that is not shared. Earlier passes' values may be put here.
  std::map<int, double> calm_rates;
  /// Where the calling thread runs, for its kind.
  Cpu own_cpu;

 private:
  void learn(int kind, double issue_rate);

  std::map<int, std::vector<double>> streaks_;
  double clock_ = 0;
  double watched_ = 0;
  double lost_ = 0;
};

}  // namespace hwlimits
