#pragma once

#include "outputs/guard.hpp"
#include "result/result.hpp"

namespace hwlimits {

/// Saves after each benchmark. A failure is kept for the end, so that the measuring goes on and the summary
/// appears. An earlier result that is finished stays until this one is, which meanwhile has a file beside it.
class ResultFile {
 public:
  /// Without a file it takes a new name in `folder`, which by default is the current one.
  explicit ResultFile(std::optional<OutputFile> chosen = {}, Path folder = {})
      : chosen_(std::move(chosen)), folder_(std::move(folder)) {}

  /// What there is so far. A stream cannot take anything back, so it gets nothing yet.
  void save(const Result& result);
  /// The final result. If its file or stream does not take it, it goes to a new file, and saved_path() throws.
  void finish(const Result& result);
  /// Throws if the last save failed.
  Path saved_path() const;

 private:
  void write(const Result& result);
  void write_new_file(const Path& stem, const char* extension, const Result& result);

  std::optional<OutputFile> chosen_;
  /// The one that this has made, while it holds the result.
  std::optional<Path> new_file_;
  Path folder_;
  std::string error_;
};

}  // namespace hwlimits
