// The arguments of hwlimits and of its benchmark binaries. CLI11 reads them; its header takes ten seconds to
// compile, so only command_line.cpp includes it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "support/error.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace hwlimits {

/// Throws BadInput that names the flag, for text that is no quantity or is below `least`.
double parse_flag(const char* flag, const std::string& text, const char* base_unit, double least);

/// An argument that the parser refused.
struct BadUsage : BadInput {
  using BadInput::BadInput;
  /// Whether it was an argument that nothing takes.
  bool is_surplus = false;
};

/// A declared flag or positional argument.
class Flag {
 public:
  explicit Flag(CLI::Option* option) : option_(option) {}

  Flag& required();
  Flag& excludes(const Flag& other);
  Flag& needs(const Flag& other);
  Flag& comma_separated();
  /// Letter case is forgiven.
  Flag& one_of(const std::vector<std::string>& choices);

 private:
  CLI::Option* option_;
};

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
  /// "Example: ...".
  std::string example;
  std::vector<FlagHelp> flags;
};

/// A program's or a subcommand's arguments. `names` is like "-o,--output", or "RESULT" for a positional argument,
/// and `type` is the word for the value in the help. Targets are filled in by parse() or take_known().
class CommandLine {
 public:
  using Words = std::vector<std::string>;

  CommandLine(const std::string& program, const std::string& about);

  /// One without `help` is not listed.
  CommandLine subcommand(const std::string& name, const std::string& help, const std::string& example);
  CommandLine program() const { return {root_, root_.get()}; }
  void version(const std::function<std::string()>& text);

  Flag on_flag(const char* names, const char* help, const std::function<void()>& take);
  Flag on_value(const char* names, const char* type, const char* help,
                const std::function<void(const std::string&)>& take);
  /// Takes all the words that follow.
  Flag on_list(const char* names, const char* type, const char* help,
               const std::function<void(const Words&)>& take);
  /// One value each time that it is given.
  Flag repeated(const char* names, const char* type, const char* help, Words& target);

  Flag flag(const char* names, const char* help, bool& target) {
    return on_flag(names, help, [&target] { target = true; });
  }
  /// For a string, a path or an optional one.
  template <class Target>
  Flag value(const char* names, const char* type, const char* help, Target& target) {
    return on_value(names, type, help, [&target](const std::string& text) { target = text; });
  }
  template <class Item>
  Flag list(const char* names, const char* type, const char* help, std::vector<Item>& target) {
    return on_list(names, type, help, [&target](const Words& words) { target.assign(words.begin(), words.end()); });
  }
  template <class Target>
  Flag quantity(const char* name, const char* type, const char* help, const char* base_unit, double least,
                Target& target) {
    return on_value(name, type, help,
                    [=, &target](const std::string& text) { target = parse_flag(name, text, base_unit, least); });
  }

  /// `words` starts with the program. False when they asked for the help or the version, which is then printed.
  /// Throws BadInput.
  bool parse(const Words& words);
  /// For a program that shares its arguments with a library: returns the program and the words that are not ours,
  /// --help among them. Of a flag that is given twice, the last counts.
  Words take_known(const Words& words);
  /// The subcommand that was given; empty for none.
  std::string chosen() const;

  /// What --help prints, for this program or for a subcommand.
  std::string help(const std::string& subcommand = "") const;
  /// The listed ones.
  std::vector<CommandHelp> subcommands() const;

 private:
  CommandLine(std::shared_ptr<CLI::App> root, CLI::App* own) : root_(std::move(root)), own_(own) {}

  std::shared_ptr<CLI::App> root_;
  CLI::App* own_;
};

}  // namespace hwlimits
