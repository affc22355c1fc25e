// A program's processes, as /proc shows them.
#pragma once

#include <set>
#include <vector>

#include "machine/process_tree.hpp"

namespace hwlimits {

/// All descendants of this process, but for those that it has when the tree is made.
class ProcTree final : public ProcessTree {
 public:
  ProcTree();

  /// Takes the use of a child that this process has reaped.
  void add_ended(int process, const ProcessUse& use);
  const TreeUse& read() override;
  double resident_bytes() override;
  bool has(int process) const override;
  std::optional<bool> has_gpu_open() const override;

 private:
  struct Process {
    int id = 0;
    /// Tells it from a later one of the same id.
    double started = 0;
    ProcessUse use{};
    double resident_bytes = 0;
    /// Then the kernel adds its children's use to nobody's.
    bool disowns_children = false;
    bool is_disowned = false;
  };

  /// False when it is gone.
  bool read_process(Process& process);
  void read_threads(std::size_t place, const std::map<int, ThreadUse>& earlier);
  void add_children(const std::string& thread_folder, bool are_disowned);

  std::set<int> strangers_;
  /// Parents first, so that a child that ends during a reading is never counted twice.
  std::vector<Process> processes_;
  ProcessUse ended_;
  TreeUse use_;
  /// The processes' sizes added up, and how much of that was counted twice, when that was last looked into.
  double sum_looked_at_ = 0;
  double counted_twice_ = 0;
  double next_look_ = 0;
};

}  // namespace hwlimits
