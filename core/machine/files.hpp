#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/units.hpp"

namespace hwlimits {

using Path = std::filesystem::path;

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();
  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

std::string error_text(int error_number);
/// Empty when unset.
std::string environment(const char* name);

/// A path under /sys or /proc. HWLIMITS_SYSTEM_ROOT moves both, for fixture trees.
Path system_path(const Path& absolute);
/// A kernel-provided file's trimmed text; empty where it is missing or unreadable.
std::string read_setting(const Path& path);
/// What follows `key` and its separator in a file of "key: value" lines; empty where there is none.
std::string keyed_value(std::string_view text, std::string_view key);
/// Sorted; empty where the folder is missing.
std::vector<Path> list_folder(const Path& folder);

/// A user's text file as UTF-8 with LF or CRLF, whether saved as that, with a byte-order mark, as UTF-16 or as
/// Latin-1. Throws BadInput.
std::string read_user_file(const Path& path, Bytes max_size);
/// Throws BadInput unless replace_file could write there. Leaves nothing behind.
void require_writable(const Path& path, const char* flag = "-o");
/// With its parents. Throws BadInput.
void make_folder(const Path& folder);
/// Readers see the old content or the new, never a part.
void replace_file(const Path& path, std::string_view content);
/// Writes the first free name among stem.ext, stem-2.ext and so on.
Path create_new_file(const std::string& stem, const std::string& extension, std::string_view content);

Path own_executable();

}  // namespace hwlimits
