#include "machine/windows/win32.hpp"

#include <algorithm>
#include <boost/nowide/convert.hpp>
#include <random>

#include "support/error.hpp"

namespace hwlimits {

// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): both calls get the size
std::wstring to_wide(std::string_view text) { return boost::nowide::widen(text.data(), text.size()); }
std::string to_utf8(std::wstring_view text) { return boost::nowide::narrow(text.data(), text.size()); }
// NOLINTEND(bugprone-suspicious-stringview-data-usage)

/// The program's manifest names Windows 10. Without that, this call would claim Windows 8.
OSVERSIONINFOEXW windows_version() {
  OSVERSIONINFOEXW version{};
  version.dwOSVersionInfoSize = sizeof version;
  GetVersionExW(reinterpret_cast<OSVERSIONINFOW*>(&version));
  return version;
}

std::string unique_name() {
  std::random_device random;
  return fmt::format("hwlimits-{:08x}{:08x}", random(), random());
}

std::string temporary_name() { return fmt::format(".{}.tmp", unique_name()); }

Descriptor create_vanishing_file(const Path& folder, DWORD flags) {
  const Path file = folder / temporary_name();
  flags |= FILE_FLAG_DELETE_ON_CLOSE | FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED;
  return own_handle(
      CreateFileW(file.c_str(), GENERIC_READ | GENERIC_WRITE, share_all, nullptr, CREATE_NEW, flags, nullptr));
}

Descriptor reopen(int file, DWORD flags) {
  return own_handle(ReOpenFile(handle_of(file), GENERIC_READ | GENERIC_WRITE, share_all, flags));
}

Descriptor temporary_file_with(std::string_view content) {
  Descriptor file = create_vanishing_file(std::filesystem::temp_directory_path(), FILE_ATTRIBUTE_TEMPORARY);
  if (!file || !write_whole(handle_of(file), content) ||
      !SetFilePointerEx(handle_of(file), {}, nullptr, FILE_BEGIN))
    throw Error("cannot write to the temporary folder: {}", last_error_text());
  return file;
}

bool write_whole(HANDLE file, std::string_view content) {
  while (!content.empty()) {
    DWORD written = 0;
    const auto size = static_cast<DWORD>(std::min<Bytes>(content.size(), 16 * MiB));
    if (!WriteFile(file, content.data(), size, &written, nullptr)) return false;
    content.remove_prefix(written);
  }
  return true;
}

}  // namespace hwlimits
