#include "machine/library.hpp"

#include "machine/windows/win32.hpp"

namespace hwlimits {

Library::Library(const std::string& name) : handle_(LoadLibraryW(Path(name).make_preferred().c_str())) {
  if (handle_ != nullptr) return;
  const std::string cause = last_error_text();
  // Windows does not say which file it missed.
  std::error_code error;
  const bool is_there = std::filesystem::exists(name, error);
  error_ = (is_there ? "a library that it needs" : name) + ": " + cause;
}

std::string Library::file_with(void* function) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, static_cast<LPCWSTR>(function), &module);
  std::wstring path(32'768, L'\0');
  path.resize(GetModuleFileNameW(module, path.data(), static_cast<DWORD>(path.size())));
  return to_utf8(path);
}

void* Library::address_of(const char* symbol) const {
  if (handle_ == nullptr) return nullptr;
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), symbol));
}

}  // namespace hwlimits
