#include "machine/programs.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>

#include "support/text.hpp"

namespace hwlimits {

Path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

Path program_beside(const std::string& name) { return own_executable().parent_path() / name; }

std::optional<std::string> program_name(const Path& file) {
  namespace fs = std::filesystem;
  std::error_code error;
  const auto status = fs::status(file, error);
  // Some file systems call every file executable, so one with an extension is taken for data.
  if (file.has_extension() || !fs::is_regular_file(status)) return {};
  if ((status.permissions() & fs::perms::owner_exec) == fs::perms::none) return {};
  return file.filename().string();
}

bool program_exists(const std::string& name) {
  const auto runs = [](const Path& file) {
    std::error_code error;
    return access(file.c_str(), X_OK) == 0 && !std::filesystem::is_directory(file, error);
  };
  if (name.find('/') != std::string::npos) return runs(name);
  const auto folders = split(environment("PATH"), ':');
  return std::any_of(folders.begin(), folders.end(), [&](const auto& folder) { return runs(Path(folder) / name); });
}

char path_separator() { return ':'; }

std::vector<std::string> python_commands() { return {"python3", "/usr/bin/python3"}; }

/// They lie with this library. A benchmark's program may lie anywhere.
Path own_libraries() {
  static const char anchor = 0;
  Dl_info library{};
  dladdr(&anchor, &library);
  return std::filesystem::absolute(library.dli_fname).parent_path().lexically_normal();
}

std::string library_file(const std::string& linux_file) { return linux_file; }
const char* library_path_variable() { return "LD_LIBRARY_PATH"; }

}  // namespace hwlimits
