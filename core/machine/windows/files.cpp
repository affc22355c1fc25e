#include "machine/files.hpp"

#include <array>
#include <cstdlib>
#include <functional>

#include "machine/clock.hpp"
#include "machine/streams.hpp"
#include "machine/windows/win32.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Virus scanners and the indexer open each new file for a moment, and meanwhile it cannot be moved or replaced.
bool try_while_held(const std::function<bool()>& attempt) {
  const double deadline = now_seconds() + 2;
  while (!attempt()) {
    const DWORD cause = GetLastError();
    const bool may_pass = cause == ERROR_SHARING_VIOLATION || cause == ERROR_ACCESS_DENIED;
    if (!may_pass || now_seconds() > deadline) {
      SetLastError(cause);
      return false;
    }
    Sleep(20);
  }
  return true;
}

bool can_delete(const Path& file) {
  return static_cast<bool>(
      own_handle(CreateFileW(file.c_str(), DELETE, share_all, nullptr, OPEN_EXISTING, 0, nullptr)));
}

/// Such as COM1 and AUX, which Windows 10 finds in every folder and with any extension.
bool is_device_name(const Path& path) {
  const std::string name = full_path(path).string();
  return name.starts_with(R"(\\.\)") && name.find('\\', 4) == std::string::npos;
}

/// A finished, flushed file beside its destination, removed unless it is moved there.
class Draft {
 public:
  Draft(const Path& destination, std::string_view content) : path_(destination.parent_path() / temporary_name()) {
    // A network share may refuse writes to a file that is not open for reading too.
    Descriptor file = own_handle(CreateFileW(path_.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, CREATE_NEW,
                                             FILE_ATTRIBUTE_NORMAL, nullptr));
    if (file && write_whole(handle_of(file), content) && FlushFileBuffers(handle_of(file))) return;
    const std::string cause = last_error_text();
    // An open file cannot be deleted.
    file = Descriptor();
    DeleteFileW(path_.c_str());
    throw Error("cannot write {}: {}", destination.string(), cause);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { DeleteFileW(path_.c_str()); }

  bool move_to(const Path& destination, DWORD flags) const {
    return try_while_held([&] { return MoveFileExW(path_.c_str(), destination.c_str(), flags) != 0; });
  }

 private:
  Path path_;
};

}  // namespace

Descriptor::~Descriptor() {
  const DWORD earlier_error = GetLastError();
  if (number_ >= 0) CloseHandle(handle_of(number_));
  SetLastError(earlier_error);
}

std::string error_text(int error_number) {
  std::array<wchar_t, 512> words{};
  constexpr DWORD on_one_line =
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
  const DWORD size = FormatMessageW(on_one_line, nullptr, error_number, 0, words.data(), words.size(), nullptr);
  std::string text = trim(to_utf8({words.data(), size}));
  if (text.ends_with('.')) text.pop_back();
  return text.empty() ? fmt::format("Windows error {}", error_number) : text;
}

std::string last_error_text() { return error_text(static_cast<int>(GetLastError())); }

std::string environment(const char* name) {
  const wchar_t* value = _wgetenv(to_wide(name).c_str());
  return value != nullptr ? to_utf8(value) : "";
}

void set_environment(const char* name, const std::string& value) { _putenv_s(name, value.c_str()); }
void unset_environment(const char* name) { _putenv_s(name, ""); }

Path full_path(const Path& path) {
  std::wstring name(32 * KiB, L'\0');
  name.resize(GetFullPathNameW(path.c_str(), static_cast<DWORD>(name.size()), name.data(), nullptr));
  return name;
}

std::optional<std::string> read_up_to(const Path& path, Bytes max_size) {
  // An editor or a running hwlimits may have it open too.
  const Descriptor file = own_handle(
      CreateFileW(path.c_str(), GENERIC_READ, share_all, nullptr, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr));
  if (!file) return {};
  std::string text;
  std::array<char, 16384> chunk{};
  while (text.size() <= max_size) {
    DWORD count = 0;
    // That is how a pipe ends.
    if (!ReadFile(handle_of(file), chunk.data(), chunk.size(), &count, nullptr) &&
        GetLastError() != ERROR_BROKEN_PIPE)
      return {};
    if (count == 0) break;
    text.append(chunk.data(), count);
  }
  return text;
}

void require_replaceable(const Path& path) {
  // NTFS would take "a:b" for a hidden stream of the file "a".
  if (path.filename().string().find_first_of(R"(<>:"|?*)") != std::string::npos)
    throw Error(R"(cannot write {}: Windows allows none of < > : " | ? * in a name)", path.string());
  if (is_device_name(path)) throw Error("cannot write {}: Windows keeps that name for a device", path.string());
  if (const DWORD attributes = GetFileAttributesW(path.c_str()); attributes != INVALID_FILE_ATTRIBUTES) {
    if ((attributes & FILE_ATTRIBUTE_READONLY) != 0) throw Error("cannot write {}: it is read-only", path.string());
    // This follows a link, so it also refuses one without a target, which would itself be replaced.
    if (!try_while_held([&] { return can_delete(path); }))
      throw Error("cannot write {}: {}", path.string(), last_error_text());
  }
  const Draft trial(link_target(path), "");
}

void replace_file(const Path& path, std::string_view content) {
  if (is_stream(path)) return write_stream(path, content);
  const Path target = link_target(path);
  const Draft draft(target, content);
  if (!draft.move_to(target, MOVEFILE_REPLACE_EXISTING))
    throw Error("cannot write {}: {}", path.string(), last_error_text());
}

Path create_new_file(const std::string& stem, const std::string& extension, std::string_view content) {
  const Draft draft(stem + extension, content);
  for (int attempt = 1;; ++attempt) {
    Path path = numbered_file(stem, extension, attempt);
    if (draft.move_to(path, 0)) return path;
    const auto cause = static_cast<int>(GetLastError());
    if (cause != ERROR_ALREADY_EXISTS && cause != ERROR_FILE_EXISTS)
      throw Error("cannot write {}: {}", path.string(), error_text(cause));
  }
}

}  // namespace hwlimits
