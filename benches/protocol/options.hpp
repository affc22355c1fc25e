#pragma once

#include <optional>
#include <string>
#include <vector>

#include "result/fact_spec.hpp"
#include "support/command_line.hpp"
#include "support/units.hpp"

namespace hwlimits {

enum class Effort {
  /// Runs each GPU kernel on tiny inputs, checks its output and reports no figure: for simulators and sanitizers.
  verify,
  quick,
  normal,
  full
};

/// What `hwlimits run` hands to each benchmark binary, which takes the same flags when run alone.
struct Options {
  Effort effort = Effort::normal;
  std::optional<Bytes> max_memory{};
  std::string directory = ".";
  std::vector<std::string> devices{};
  std::optional<double> gpu_memory_peak{};
  /// Past this many seconds, sampling stops at the fewest samples that give an interval.
  std::optional<double> budget{};
  /// How long to hold the machine at full load.
  std::optional<double> sustain{};
  /// The most that all nodes together keep on a shared file system.
  std::optional<Bytes> shared_size{};
  /// Which of several passes this is, from 1; 0 for a benchmark that gets only one.
  unsigned pass = 0;
  /// What earlier passes asked the runner to keep, such as the winners of their searches: "KEY=VALUE".
  std::vector<std::string> notes{};
  /// An open scratch file that outlives this pass.
  std::optional<int> scratch{};
  /// An open file through which the processes of several cards take turns.
  std::optional<int> turns{};
  /// Several cards' processes have too few CPUs to spin while they wait.
  bool sleep_in_waits = false;

  std::vector<std::string> flags() const;
  std::optional<std::string> note(const std::string& key) const;

  /// --quick and --full.
  std::pair<Flag, Flag> declare_effort(CommandLine& line);
  /// The other flags that people give to hwlimits.
  void declare_users_flags(CommandLine& line, const char* folder_help);
  Flag declare_shared_size(CommandLine& line);
  /// All that flags() writes.
  void declare_binarys_flags(CommandLine& line);
};

/// A binary hands its notes to the runner as facts whose ids start so.
inline constexpr FactId note_family = "note:";

}  // namespace hwlimits
