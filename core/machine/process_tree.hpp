// What a program and all its descendants have used so far.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace hwlimits {

/// Totals, which include the processes that have ended.
struct ProcessUse {
  double user_seconds = 0;
  double system_seconds = 0;
  double minor_faults = 0;
  double major_faults = 0;
  /// From and for storage, so without the reads that the page cache served.
  double read_bytes = 0;
  double written_bytes = 0;

  ProcessUse& operator+=(const ProcessUse& more);
};

struct ThreadUse {
  int process = 0;
  int id = 0;
  std::string name{};
  double user_seconds = 0;
  double system_seconds = 0;
  /// On a CPU, and ready but waiting for one. Finer than the two above.
  double running_seconds = 0;
  double queued_seconds = 0;
  /// In an uninterruptible wait, as for a disk.
  bool blocked = false;
  /// By a signal or a debugger.
  bool stopped = false;
};

struct TreeUse {
  ProcessUse total;
  /// Those that live, by id.
  std::map<int, ThreadUse> threads;
};

/// All descendants of this process, but for those that it has when the tree is made.
class ProcessTree {
 public:
  ProcessTree();

  /// Takes the use of a child that this process has reaped.
  void add_ended(int process, const ProcessUse& use);
  /// No total falls from one call to the next.
  const TreeUse& read();

  /// At the last reading. What its processes share counts once.
  double resident_bytes();

  bool has(int process) const;
  /// Whether any process has a GPU's device file open. Nothing where that cannot be told.
  std::optional<bool> has_gpu_open() const;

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
