// What several subcommands take or give.
#pragma once

#include "inputs/machines.hpp"
#include "judge/verdict.hpp"
#include "runner/request.hpp"
#include "support/command_line.hpp"

namespace hwlimits {

enum class Format { text, plain, json, csv, markdown, latex, hostlist, prometheus };

/// Each with its help. They exclude each other.
std::vector<Flag> declare_formats(CommandLine& line, Format& format,
                                  const std::vector<std::pair<Format, const char*>>& choices);
void declare_json(CommandLine& line, Format& format);
void declare_measuring(CommandLine& line, RunRequest& request,
                       const char* folder_help = "A folder on the disk to measure; by default this one");
void declare_machines(CommandLine& line, MachineChoice& machines, const char* help);
void declare_anonymize(CommandLine& line, bool& anonymize);

/// Throws BadInput unless it is from 0 to under 100%.
double parse_share(const char* flag, const std::string& text);

void refuse_unknown_devices(const std::vector<std::string>& devices, const std::vector<Result>& results);

}  // namespace hwlimits
