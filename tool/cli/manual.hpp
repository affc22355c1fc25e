// The man page and the bash completion, written from the flags' own declarations so that they cannot fall behind.
#pragma once

#include <string>
#include <vector>

namespace hwlimits {

struct FlagHelp {
  /// Such as "-o" and "--output", or a positional argument's one name.
  std::vector<std::string> names;
  /// Empty for a flag that takes no value.
  std::string value;
  std::string help;

  bool is_positional() const { return !names.front().starts_with('-'); }
};

struct CommandHelp {
  std::string name;
  std::string help;
  std::string example;
  std::vector<FlagHelp> flags;
};

std::string man_page(const std::vector<CommandHelp>& commands);
std::string bash_completion(const std::vector<CommandHelp>& commands);
/// The version, the commit, and the back ends that this copy has.
std::string version_text();

}  // namespace hwlimits
