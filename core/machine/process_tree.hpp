// What a program and all its descendants have used so far.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>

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

  static constexpr auto fields() {
    return std::array{&ProcessUse::user_seconds, &ProcessUse::system_seconds, &ProcessUse::minor_faults,
                      &ProcessUse::major_faults, &ProcessUse::read_bytes,     &ProcessUse::written_bytes};
  }
  ProcessUse& operator+=(const ProcessUse& more) {
    for (const auto field : fields()) this->*field += more.*field;
    return *this;
  }
  void raise_to(const ProcessUse& other) {
    for (const auto field : fields()) this->*field = std::max(this->*field, other.*field);
  }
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
  /// How often it has been given a CPU; 0 where that is not known.
  double turns = 0;
};

struct TreeUse {
  ProcessUse total;
  /// Those that live, by id.
  std::map<int, ThreadUse> threads;
};

class ProcessTree {
 public:
  ProcessTree() = default;
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  virtual ~ProcessTree() = default;

  /// No total falls from one call to the next.
  virtual const TreeUse& read() = 0;
  /// At the last reading. What its processes share counts once, as far as the system tells.
  virtual double resident_bytes() = 0;
  virtual bool has(int process) const = 0;
  /// Whether any process has a GPU open. Nothing where that cannot be told.
  virtual std::optional<bool> has_gpu_open() const = 0;
};

}  // namespace hwlimits
