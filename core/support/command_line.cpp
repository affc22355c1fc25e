#include "support/command_line.hpp"

#include <CLI/CLI.hpp>

#include "support/text.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

FlagHelp help_of(const CLI::Option& option) {
  const bool takes_value = option.get_expected_min() > 0 && option.nonpositional();
  FlagHelp flag{{}, takes_value ? option.get_type_name() : "", option.get_description()};
  for (const auto& name : option.get_snames()) flag.names.push_back("-" + name);
  for (const auto& name : option.get_lnames()) flag.names.push_back("--" + name);
  if (flag.names.empty()) flag.names.push_back(option.get_name());
  return flag;
}

}  // namespace

double parse_flag(const char* flag, const std::string& text, const char* base_unit, double least) {
  try {
    const double value = parse_quantity(text, base_unit);
    if (value < least) throw BadInput("{} is too small; give at least {}", text, format_quantity(least, base_unit));
    return value;
  } catch (const BadInput& error) {
    throw BadInput("{}: {}", flag, error.what());
  }
}

Flag& Flag::required() {
  option_->required();
  return *this;
}

Flag& Flag::excludes(const Flag& other) {
  option_->excludes(other.option_);
  return *this;
}

Flag& Flag::needs(const Flag& other) {
  option_->needs(other.option_);
  return *this;
}

Flag& Flag::comma_separated() {
  option_->delimiter(',');
  return *this;
}

Flag& Flag::one_of(const std::vector<std::string>& choices) {
  option_->transform(CLI::IsMember(choices, CLI::ignore_case));
  return *this;
}

CommandLine::CommandLine(const std::string& program, const std::string& about)
    : root_(std::make_shared<CLI::App>(about, program)), own_(root_.get()) {}

CommandLine CommandLine::subcommand(const std::string& name, const std::string& help, const std::string& example) {
  own_->require_subcommand(0, 1);
  CLI::App* command = own_->add_subcommand(name, help);
  if (help.empty()) {
    command->group("");
  } else {
    command->footer(fmt::format("Example: {} {} {}", own_->get_name(), name, example));
  }
  return {root_, command};
}

void CommandLine::version(const std::function<std::string()>& text) { own_->set_version_flag("--version", text); }

Flag CommandLine::on_flag(const char* names, const char* help, const std::function<void()>& take) {
  return Flag(own_->add_flag_callback(names, take, help));
}

Flag CommandLine::on_value(const char* names, const char* type, const char* help,
                           const std::function<void(const std::string&)>& take) {
  return Flag(own_->add_option_function<std::string>(names, take, help)->type_name(type));
}

Flag CommandLine::on_list(const char* names, const char* type, const char* help,
                          const std::function<void(const Words&)>& take) {
  return Flag(own_->add_option_function<Words>(names, take, help)->type_name(type));
}

Flag CommandLine::repeated(const char* names, const char* type, const char* help, Words& target) {
  return Flag(own_->add_option(names, target, help)->type_name(type)->allow_extra_args(false));
}

bool CommandLine::parse(const Words& words) {
  try {
    own_->parse(Words(words.rbegin(), words.rend() - 1));
    return true;
  } catch (const CLI::Success& request) {
    own_->exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    BadUsage refusal("{}", error.what());
    refusal.is_surplus = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
    throw BadUsage(refusal);
  }
}

CommandLine::Words CommandLine::take_known(const Words& words) {
  own_->set_help_flag();
  own_->allow_extras();
  for (CLI::Option* option : own_->get_options()) {
    if (option->get_items_expected_max() == 1) option->take_last();
  }
  parse(words);
  Words others{words.front()};
  append(others, own_->remaining());
  return others;
}

std::string CommandLine::chosen() const {
  const auto given = own_->get_subcommands();
  return given.empty() ? "" : given.front()->get_name();
}

std::string CommandLine::help(const std::string& subcommand) const {
  // App::help() would describe whichever subcommand was given.
  if (subcommand.empty())
    return own_->get_formatter()->make_help(own_, own_->get_name(), CLI::AppFormatMode::Normal);
  return own_->get_subcommand(subcommand)->help(own_->get_name());
}

std::vector<CommandHelp> CommandLine::subcommands() const {
  const auto is_listed = [](const CLI::App* command) { return !command->get_group().empty(); };
  std::vector<CommandHelp> commands;
  for (const CLI::App* command : std::as_const(*own_).get_subcommands(is_listed)) {
    commands.push_back({command->get_name(), command->get_description(), command->get_footer(), {}});
    for (const CLI::Option* option : command->get_options()) {
      if (option != command->get_help_ptr()) commands.back().flags.push_back(help_of(*option));
    }
  }
  return commands;
}

}  // namespace hwlimits
