// What is the same on every system.
#include "machine/files.hpp"

#include <algorithm>
#include <memory>

#include "machine/streams.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

SystemReads* recorded_reads = nullptr;

}  // namespace

SystemReads reads_during(const std::function<void()>& work) {
  SystemReads reads;
  const std::shared_ptr<void> stop(nullptr, [](void*) { recorded_reads = nullptr; });
  recorded_reads = &reads;
  work();
  return reads;
}

Path system_path(const Path& absolute) { return environment("HWLIMITS_SYSTEM_ROOT") + absolute.string(); }

std::string read_setting(const Path& path) {
  const auto text = read_up_to(path, 16 * MiB);
  if (recorded_reads != nullptr && has_folder(path.parent_path()) && text) recorded_reads->settings[path] = *text;
  return trim(text.value_or(""));
}

bool has_folder(const Path& folder) {
  std::error_code error;
  const bool is_there = std::filesystem::is_directory(folder, error);
  if (recorded_reads != nullptr && is_there) recorded_reads->folders.insert(folder);
  return is_there;
}

Path behind_links(const Path& path) {
  std::error_code error;
  Path target = std::filesystem::canonical(path, error);
  if (recorded_reads != nullptr && has_folder(target)) recorded_reads->links[path] = target;
  return target;
}

std::string keyed_value(std::string_view text, std::string_view key) {
  for (const auto& line : split(text, '\n')) {
    if (!line.starts_with(key)) continue;
    const auto value = line.find_first_not_of(" \t:=", key.size());
    if (value != key.size() && value != std::string::npos) return line.substr(value);
  }
  return {};
}

std::vector<Path> list_folder(const Path& folder) {
  if (!has_folder(folder)) return {};
  std::error_code error;
  std::vector<Path> entries(std::filesystem::directory_iterator(folder, error),
                            std::filesystem::directory_iterator{});
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::string read_user_file(const Path& path, Bytes max_size) {
  const auto refuse_above_limit = [&](Bytes size) {
    if (size > max_size) throw BadInput("{}: larger than the limit of {}", path.string(), format_bytes(max_size));
  };
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) throw BadInput("cannot read {}: Is a directory", path.string());
  if (std::filesystem::is_regular_file(path, error)) refuse_above_limit(std::filesystem::file_size(path));
  const auto bytes = read_up_to(path, max_size);
  if (!bytes) throw BadInput("cannot read {}: {}", path.string(), last_error_text());
  refuse_above_limit(bytes->size());
  std::string text = decode_text(*bytes);
  if (text.substr(0, 2).find('\0') != std::string::npos)
    throw BadInput("{} is no text, or UTF-16 without its byte-order mark; save the file as UTF-8", path.string());
  if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
  // Text copied from a page may bring its code fence. The lines stay, so that their numbers hold.
  if (const auto last = text.rfind("\n```"); text.starts_with("```") && last != std::string::npos)
    text = text.substr(text.find('\n'), last + 1 - text.find('\n'));
  return text;
}

void require_writable(const Path& path, const char* flag) {
  try {
    // On Windows, even asking what a named pipe is may connect to it.
    if (is_stream(path)) {
      if (!can_write_stream(path)) throw Error("cannot write {}: {}", path.string(), last_error_text());
      return;
    }
    if (std::error_code error; std::filesystem::is_directory(path, error) || !path.has_filename())
      throw Error("cannot write {}: it is a folder", path.string());
    require_replaceable(path);
  } catch (const Error& failure) {
    throw BadInput("{}; name another file with {}", failure.what(), flag);
  }
}

void make_folder(const Path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  // A path on a Windows server does not survive being taken apart.
  if (!error) return;
  // Any part may be a link to a folder that does not exist yet.
  Path target;
  for (const auto& part : folder) target = link_target(target / part);
  std::filesystem::create_directories(target, error);
  if (error) throw BadInput("cannot make the folder {}: {}", folder.string(), error.message());
}

std::string numbered_file(const std::string& stem, const std::string& extension, int number) {
  return number == 1 ? stem + extension : fmt::format("{}-{}{}", stem, number, extension);
}

}  // namespace hwlimits
