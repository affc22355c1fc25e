// What an existing file holds. Its content tells, since a name can be anything.
#pragma once

#include "machine/files.hpp"

namespace hwlimits {

enum class FileKind {
  result,
  support_file,
  profile,
  spec,
  /// Another tool's, which `import` reads.
  log,
  /// These two only where hwlimits wrote them.
  page,
  figure,
  other
};

struct FileContent {
  FileKind kind = FileKind::other;
  bool is_anonymized = false;
  /// For a result, which can be read and is complete.
  bool is_finished = false;
  bool is_burn_in = false;
};

FileContent content_in(const std::string& text);
/// A file that cannot be read is of the kind `other`.
FileContent content_of(const Path& file);
/// With its article, as in "a result".
const char* words_for(FileKind kind);

}  // namespace hwlimits
