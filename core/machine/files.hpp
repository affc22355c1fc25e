#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/units.hpp"

namespace hwlimits {

using Path = std::filesystem::path;

/// Owns a file descriptor, or on Windows a handle, of which only 32 bits count.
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

/// For one of the system's own error numbers.
std::string error_text(int error_number);
/// Why this thread's last call to the system failed.
std::string last_error_text();
/// Empty when unset.
std::string environment(const char* name);
void set_environment(const char* name, const std::string& value);
void unset_environment(const char* name);

/// Stops soon after `max_size`. Nothing on an error, which last_error_text() then names.
std::optional<std::string> read_up_to(const Path& path, Bytes max_size);

/// From the root, and without "." or "..". The standard library's own would move a path on a Windows server to the
/// current drive.
Path full_path(const Path& path);

/// A path under /sys or /proc. HWLIMITS_SYSTEM_ROOT moves both, for fixture trees.
Path system_path(const Path& absolute);
/// A kernel-provided file's trimmed text; empty where it is missing or unreadable.
std::string read_setting(const Path& path);
/// What follows `key` and its separator in a file of "key: value" lines; empty where there is none.
std::string keyed_value(std::string_view text, std::string_view key);
/// Sorted; empty where the folder is missing.
std::vector<Path> list_folder(const Path& folder);
bool has_folder(const Path& folder);
/// Empty where it is missing.
Path behind_links(const Path& path);

/// What the four functions above have found.
struct SystemReads {
  std::map<Path, std::string> settings;
  std::set<Path> folders;
  std::map<Path, Path> links;
};
/// No other thread may read meanwhile.
SystemReads reads_during(const std::function<void()>& work);

/// Gives a user's text file as decode_text does, with LF or CRLF. Throws BadInput.
std::string read_user_file(const Path& path, Bytes max_size);
/// Throws BadInput unless replace_file could write there. Leaves nothing behind.
void require_writable(const Path& path, const char* flag = "-o");
/// The same for a path that is neither a folder nor a stream. Throws Error.
void require_replaceable(const Path& path);
/// With its parents. Throws BadInput.
void make_folder(const Path& folder);
/// Readers see the old content or the new, never a part.
void replace_file(const Path& path, std::string_view content);
/// stem.ext for 1, then stem-2.ext and so on.
std::string numbered_file(const std::string& stem, const std::string& extension, int number);
/// Writes the first of those names that is free.
Path create_new_file(const std::string& stem, const std::string& extension, std::string_view content);

}  // namespace hwlimits
