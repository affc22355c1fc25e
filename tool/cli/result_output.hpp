#pragma once

#include "outputs/result_file.hpp"

namespace hwlimits {

/// The files of -o and --html. They are claimed before anything is measured.
class ResultOutput {
 public:
  /// Throws BadInput where either could not be written.
  ResultOutput(OutputGuard& guard, const std::optional<Path>& output, bool with_page, bool is_burn_in = false);

  /// Names the finished file, and draws its page.
  void deliver();

  ResultFile file;

 private:
  bool with_page_;
  std::optional<OutputFile> page_;
};

}  // namespace hwlimits
