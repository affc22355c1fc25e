// The man page and the bash completion, written from the flags' own declarations so that they cannot fall behind.
#pragma once

#include <string>
#include <vector>

#include "support/command_line.hpp"

namespace hwlimits {

/// Every command and flag, as plain text.
std::string manual_text(const std::vector<CommandHelp>& commands);
/// That text as roff, through help2man.
std::string man_page();
std::string bash_completion(const std::vector<CommandHelp>& commands);
/// The version, the commit, and the back ends that this copy has.
std::string version_text();
/// Throws BadInput that suggests the nearest one.
[[noreturn]] void refuse_unknown_command(const std::string& name, const CommandLine& program);

}  // namespace hwlimits
