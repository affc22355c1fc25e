#include "machine/windows/process_list.hpp"

#include <psapi.h>
#include <winternl.h>

#include <span>

namespace hwlimits {
namespace {

int id_in(HANDLE id) { return static_cast<int>(HandleToLong(id)); }

ListedProcess listed(const SYSTEM_PROCESS_INFORMATION& entry) {
  // MinGW's header has no name for HardFaultCount, which phnt's ntexapi.h puts there.
  ListedProcess process{id_in(entry.UniqueProcessId), id_in(entry.InheritedFromUniqueProcessId),
                        static_cast<double>(entry.Reserved[1].LowPart)};
  const std::string name = to_utf8({entry.ImageName.Buffer, entry.ImageName.Length / sizeof(wchar_t)});
  for (const SYSTEM_THREADS& thread :
       std::span(reinterpret_cast<const SYSTEM_THREADS*>(&entry + 1), entry.NumberOfThreads)) {
    const double user = seconds_of_ticks(thread.UserTime.QuadPart);
    const double system = seconds_of_ticks(thread.KernelTime.QuadPart);
    process.threads.push_back({{process.id, id_in(thread.ClientId.UniqueThread), name, user, system, user + system},
                               thread.State == StateReady});
  }
  return process;
}

}  // namespace

std::vector<ListedProcess> list_processes() {
  std::vector<std::uint64_t> buffer;
  constexpr auto buffer_too_small = static_cast<NTSTATUS>(0xC0000004);
  NTSTATUS status = buffer_too_small;
  // Threads may start between two calls, so the buffer gets room to spare.
  for (ULONG needed = 256 * KiB; status == buffer_too_small;) {
    buffer.resize(needed / 4);
    status = NtQuerySystemInformation(SystemProcessInformation, buffer.data(), 8 * buffer.size(), &needed);
  }
  std::vector<ListedProcess> processes;
  for (const auto* place = reinterpret_cast<const char*>(buffer.data()); status >= 0;) {
    const auto& entry = *reinterpret_cast<const SYSTEM_PROCESS_INFORMATION*>(place);
    processes.push_back(listed(entry));
    if (entry.NextEntryOffset == 0) break;
    place += entry.NextEntryOffset;
  }
  return processes;
}

std::vector<LoadedLibrary> libraries_of(HANDLE process) {
  constexpr std::size_t most_libraries = 1024;
  std::vector<HMODULE> modules(most_libraries);
  DWORD size = 0;
  K32EnumProcessModules(process, modules.data(), most_libraries * sizeof(HMODULE), &size);
  modules.resize(std::min(most_libraries, size / sizeof(HMODULE)));
  std::vector<LoadedLibrary> libraries;
  std::wstring path(32 * KiB, L'\0');
  for (HMODULE module : modules) {
    MODULEINFO image{};
    if (!K32GetModuleInformation(process, module, &image, sizeof image)) continue;
    const DWORD length = K32GetModuleFileNameExW(process, module, path.data(), path.size());
    libraries.push_back({reinterpret_cast<std::uint64_t>(image.lpBaseOfDll), image.SizeOfImage,
                         to_utf8(std::wstring_view(path).substr(0, length))});
  }
  return libraries;
}

}  // namespace hwlimits
