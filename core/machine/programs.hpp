// Where programs and libraries lie, and what their files are called on this system.
#pragma once

#include <optional>
#include <string>

#include "machine/files.hpp"

namespace hwlimits {

Path own_executable();
/// The file of a program that is installed beside this one, such as "hwlimits-cpu-clock".
Path program_beside(const std::string& name);
/// The reverse: nothing for a file that is no program.
std::optional<std::string> program_name(const Path& file);
/// Whether a command of this name can be started, by its path or from PATH.
bool program_exists(const std::string& name);
/// What stands between the folders of a variable such as PATH.
char path_separator();
/// The usual commands for Python 3, the likeliest first.
std::vector<std::string> python_commands();

/// Where hwlimits's own libraries are installed.
Path own_libraries();
/// This system's name for the library that Linux has under `linux_file`. Empty where its maker offers none here.
std::string library_file(const std::string& linux_file);
/// The variable that lists further folders with libraries.
const char* library_path_variable();

}  // namespace hwlimits
