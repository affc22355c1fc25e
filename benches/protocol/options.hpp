#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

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
  /// Which of several passes this is, from 1; 0 for a benchmark that gets only one.
  unsigned pass = 0;
  /// What earlier passes asked the runner to keep, such as the winners of their searches.
  std::map<std::string, std::string> notes{};
  /// An open scratch file that outlives this pass.
  std::optional<int> scratch{};

  std::vector<std::string> flags() const;
  /// Takes the flags that it knows out of `words`. Throws BadInput.
  static Options take_from(std::vector<std::string>& words);
};

/// Removes `--name VALUE` or `--name=VALUE` from `words`, each time it occurs.
std::vector<std::string> take_values(std::vector<std::string>& words, const std::string& name);
/// Throws BadInput that names the flag, for text that is no quantity or is below `least`.
double parse_flag(const char* flag, const std::string& text, const char* base_unit, double least);
Bytes parse_max_memory(const std::string& text);
double parse_memory_peak(const std::string& text);
double parse_sustain(const std::string& text);

/// A binary hands its notes to the runner as facts whose ids start so.
inline constexpr std::string_view note_prefix = "note:";

}  // namespace hwlimits
