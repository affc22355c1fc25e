// The one guard for outputs. A command claims each file here before it does its work, and writes through the claim.
#pragma once

#include <map>

#include "outputs/file_kind.hpp"

namespace hwlimits {

class OutputFile {
 public:
  const Path& path() const { return path_; }
  /// What was there when it was claimed.
  const FileContent& earlier() const { return earlier_; }
  /// If another program has written there since the claim, the content goes to a new name beside it, which becomes
  /// path(). Throws Error.
  void write(std::string_view content);

 private:
  friend class OutputGuard;
  using Stamp = std::pair<std::filesystem::file_time_type, std::uintmax_t>;

  explicit OutputFile(Path path);
  Stamp stamp() const;

  Path path_;
  FileContent earlier_;
  /// Nothing for a stream, or once it is written.
  std::optional<Stamp> claimed_;
};

/// Every claim throws BadInput where the file cannot be written, is an input, or is claimed already.
class OutputGuard {
 public:
  explicit OutputGuard(std::vector<Path> inputs = {}) : inputs_(std::move(inputs)) {}

  /// The user gave this name. It replaces no result, support file, profile, spec or log, other than by its own
  /// kind.
  OutputFile named(const char* flag, const Path& path, FileKind kind);
  std::optional<OutputFile> named(const char* flag, const std::optional<Path>& path, FileKind kind);
  /// hwlimits chose this name, so it replaces only a file of the same kind that hwlimits wrote. In a report's
  /// folder that must also be a part of the earlier report, as `was_part` says. `whole` is such as "a site".
  OutputFile derived(const char* flag, const char* whole, const Path& path, FileKind kind, bool was_part = true);
  /// For a file that already holds what it should.
  void keep(const char* flag, const Path& path);

  /// Throws BadInput where a file of hwlimits' that has names would stay in the folder, or in one within it. Call
  /// it after the last claim.
  void require_no_names_left(const char* flag, const Path& folder) const;

 private:
  OutputFile claim(const char* flag, const Path& path);
  /// Gives the flag that has claimed the file, or null.
  const char* claimant_of(const Path& path) const;

  std::vector<Path> inputs_;
  /// With their flags, by their last names, since a site has thousands.
  std::multimap<std::string, std::pair<Path, const char*>> claims_;
};

}  // namespace hwlimits
