#include "machine/programs.hpp"

#include <map>

#include "machine/windows/win32.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Drivers since 2019 put it in System32, where it is found by its name. Earlier ones have a folder of their own.
std::string nvml_file() {
  const Path earlier = Path(environment("ProgramW6432")) / "NVIDIA Corporation/NVSMI/nvml.dll";
  const Path current = Path(environment("SystemRoot")) / "System32/nvml.dll";
  std::error_code error;
  const bool is_earlier = !std::filesystem::exists(current, error) && std::filesystem::exists(earlier, error);
  return is_earlier ? earlier.string() : "nvml.dll";
}

}  // namespace

Path own_executable() {
  std::wstring name(32 * KiB, L'\0');
  name.resize(GetModuleFileNameW(nullptr, name.data(), static_cast<DWORD>(name.size())));
  return name;
}

Path program_beside(const std::string& name) { return own_executable().parent_path() / (name + ".exe"); }

std::optional<std::string> program_name(const Path& file) {
  if (lower_case(file.extension().string()) != ".exe") return {};
  return file.stem().string();
}

bool program_exists(const std::string& name) {
  const std::wstring folders = to_wide(environment("PATH"));
  return SearchPathW(folders.c_str(), to_wide(name).c_str(), L".exe", 0, nullptr, nullptr) > 0;
}

char path_separator() { return ';'; }

/// python3 is often only a link to Microsoft's store.
std::vector<std::string> python_commands() { return {"py", "python"}; }

/// Windows finds a program's libraries only beside it.
Path own_libraries() { return own_executable().parent_path(); }

std::string library_file(const std::string& linux_file) {
  if (linux_file.starts_with("libhwlimits")) return replaced(linux_file, ".so", ".dll");
  if (linux_file == "libnvidia-ml.so.1") return nvml_file();
  static const std::map<std::string, std::string> files{{"libcuda.so.1", "nvcuda.dll"},
                                                        {"libnvrtc.so.12", "nvrtc64_120_0.dll"},
                                                        {"libnvrtc.so.13", "nvrtc64_130_0.dll"},
                                                        {"libcublasLt.so.12", "cublasLt64_12.dll"},
                                                        {"libcublasLt.so.13", "cublasLt64_13.dll"}};
  return files.contains(linux_file) ? files.at(linux_file) : "";
}

const char* library_path_variable() { return "PATH"; }

}  // namespace hwlimits
