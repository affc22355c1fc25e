// What every call to Windows needs: its header, its text and its handles. Text is UTF-8 everywhere else.
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <string>
#include <string_view>

#include "machine/files.hpp"

namespace hwlimits {

/// Leaves a file to everyone else. A second handle to one that is deleted on closing needs all three.
inline constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

std::wstring to_wide(std::string_view text);
std::string to_utf8(std::wstring_view text);

inline HANDLE handle_of(int descriptor) { return LongToHandle(descriptor); }
inline HANDLE handle_of(const Descriptor& descriptor) { return handle_of(descriptor.get()); }
/// Some calls fail with null, and others with INVALID_HANDLE_VALUE. Either gives an empty descriptor.
inline Descriptor own_handle(HANDLE handle) {
  return Descriptor(handle == nullptr ? -1 : static_cast<int>(HandleToLong(handle)));
}

/// In units of 100 ns, as Windows counts CPU time.
inline double seconds_of_ticks(std::int64_t ticks) { return 1e-7 * static_cast<double>(ticks); }
inline double seconds_of(FILETIME time) {
  return seconds_of_ticks(std::int64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime);
}

OSVERSIONINFOEXW windows_version();

/// A name that nothing else has, such as "hwlimits-0a1b2c3d4e5f6a7b".
std::string unique_name();
/// The same for a file. OneDrive does not upload one that ends in .tmp.
std::string temporary_name();
/// A new file in that folder that Windows removes with its last handle, however its processes end. It is opened
/// for reading and writing, and can be opened again. Empty on an error.
Descriptor create_vanishing_file(const Path& folder, DWORD flags);
/// Empty on an error.
Descriptor reopen(int file, DWORD flags);
/// A vanishing file in the temporary folder, positioned at its start. Throws Error.
Descriptor temporary_file_with(std::string_view content);
bool write_whole(HANDLE file, std::string_view content);

}  // namespace hwlimits
