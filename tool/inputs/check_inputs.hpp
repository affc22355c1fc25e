// What `check` is given: a spec, results, customers' support files, and folders of those.
#pragma once

#include "machine/files.hpp"
#include "result/result.hpp"

namespace hwlimits {

struct CheckInputs {
  std::string spec_text;
  std::string spec_source;
  /// The spec is the one that the support files hold.
  bool has_recorded_spec = false;
  /// With distinct names.
  std::vector<Result> results;
  /// The file of each.
  std::vector<Path> files;
  /// All that was read, which no output may replace.
  std::vector<Path> read_files;
  bool has_folder = false;
  /// A sentence on each file of a folder that does not count.
  std::vector<std::string> left_out;
  /// The files of a folder that cannot be read, each with why. They count, as machines without a verdict.
  std::vector<std::pair<Path, std::string>> damaged;
};

/// `first` is the spec. Where it is a support file or a folder instead, the spec comes from there. Throws BadInput.
CheckInputs load_check_inputs(const Path& first, std::vector<Path> others);

}  // namespace hwlimits
