// A program's processes, as its job object holds them.
#pragma once

#include "machine/activity.hpp"
#include "machine/process_tree.hpp"
#include "machine/windows/win32.hpp"

namespace hwlimits {

class JobTree final : public ProcessTree {
 public:
  JobTree();

  /// Its descendants join by themselves.
  void add(HANDLE process);
  /// It is far cheaper than read(), and keeps the last moments of a thread that ends before the next reading.
  void read_thread_times();
  const TreeUse& read() override;
  double resident_bytes() override { return resident_bytes_; }
  bool has(int process) const override { return members_.contains(process); }
  std::optional<bool> has_gpu_open() const override;
  double peak_resident_bytes() const { return peak_resident_bytes_; }

 private:
  struct Member {
    /// It keeps a process's totals readable after its end.
    Descriptor handle;
    /// Its bytes are all that it has passed to any file, device or pipe.
    ProcessUse use{};
  };

  struct KnownThread {
    Descriptor handle;
    ThreadUse use;
  };

  void find_members();
  void read_threads();
  ProcessUse read_members();

  Descriptor job_;
  std::map<int, Member> members_;
  std::map<int, KnownThread> threads_;
  /// The times are those of ended threads, and the rest that of ended processes.
  ProcessUse ended_;
  TreeUse use_;
  Disks disks_;
  std::optional<DiskActivity> disks_before_ = disks_.read();
  ProcessUse passed_before_;
  double read_at_;
  double resident_bytes_ = 0;
  double peak_resident_bytes_ = 0;
};

}  // namespace hwlimits
