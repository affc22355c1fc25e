#include "tracing/symbols.hpp"

#include "machine/windows/win32.hpp"
// It needs Windows's header first.
#include <dbghelp.h>
#include <fmt/format.h>

#include <array>
#include <utility>

namespace hwlimits::tracing {
namespace {

/// Each file has a session of its own, so all can lie at one made-up address.
constexpr DWORD64 image_start = 0x10000000;

}  // namespace

struct Symbols::File {
  Path path;
  bool is_loaded = false;

  /// DbgHelp takes any unique value for a session.
  HANDLE session() {
    if (std::exchange(is_loaded, true)) return this;
    SymSetOptions(SYMOPT_UNDNAME | SYMOPT_LOAD_LINES | SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_IGNORE_CVREC);
    // Debug files are looked for beside the program alone. The standard search may ask a server.
    SymInitializeW(this, path.parent_path().c_str(), FALSE);
    SymLoadModuleExW(this, nullptr, path.c_str(), nullptr, image_start, 0, nullptr, 0);
    return this;
  }
};

Symbols::Symbols(const std::string& path) : file_(std::make_unique<File>(File{path})) {}

Symbols::~Symbols() {
  if (file_->is_loaded) SymCleanup(file_.get());
}

std::string Symbols::function_at(Address offset) {
  struct {
    SYMBOL_INFOW si;
    std::array<wchar_t, MAX_SYM_NAME> rest_of_name;
  } found{};
  found.si.SizeOfStruct = sizeof found.si;
  found.si.MaxNameLen = MAX_SYM_NAME;
  DWORD64 distance = 0;
  if (!SymFromAddrW(file_->session(), image_start + offset, &distance, &found.si)) return "";
  // Without a debug file it gives the nearest exported name, however far away that is.
  return distance < found.si.Size && (found.si.Flags & SYMFLAG_EXPORT) == 0
             ? to_utf8(std::wstring_view(&found.si.Name[0], found.si.NameLen))
             : "";
}

std::string Symbols::line_at(Address offset) {
  IMAGEHLP_LINEW64 line{};
  line.SizeOfStruct = sizeof line;
  DWORD distance = 0;
  if (!SymGetLineFromAddrW64(file_->session(), image_start + offset, &distance, &line)) return "";
  return fmt::format("{}:{}", Path(line.FileName).filename().string(), line.LineNumber);
}

}  // namespace hwlimits::tracing
