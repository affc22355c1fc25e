#include "cli/shared_options.hpp"

#include <map>

#include "runner/launcher.hpp"
#include "support/exit_status.hpp"
#include "support/text.hpp"

namespace hwlimits {

std::vector<Flag> declare_formats(CommandLine& line, Format& format,
                                  const std::vector<std::pair<Format, const char*>>& choices) {
  static const std::map<Format, const char*> names{
      {Format::json, "--json"},         {Format::plain, "--plain"},       {Format::csv, "--csv"},
      {Format::markdown, "--markdown"}, {Format::hostlist, "--hostlist"}, {Format::prometheus, "--prometheus"},
      {Format::latex, "--latex"}};
  std::vector<Flag> flags;
  for (const auto& choice : choices) {
    Flag flag = line.on_flag(names.at(choice.first), choice.second, [&format, choice] { format = choice.first; });
    for (const auto& earlier : flags) flag.excludes(earlier);
    flags.push_back(flag);
  }
  return flags;
}

void declare_json(CommandLine& line, Format& format) {
  declare_formats(line, format, {{Format::json, "Print JSON"}});
}

void declare_measuring(CommandLine& line, RunRequest& request, const char* folder_help) {
  auto [quick, full] = request.options.declare_effort(line);
  full.excludes(quick);
  request.options.declare_users_flags(line, folder_help);
  line.quantity("--timeout", "TIME", "Stop any one benchmark after this long, such as 90s", unit::seconds, 1e-3,
                request.timeout);
  line.on_value("--launcher", "COMMAND", R"(What starts MPI ranks, such as "mpirun -np 2 --host a,b")",
                [&request](const std::string& text) { request.launcher = announced_launcher(text); });
}

void declare_machines(CommandLine& line, MachineChoice& machines, const char* help) {
  line.list("RESULT", "", help, machines.inputs).required();
  line.repeated("--label", "NAME", "A name for each result, in their order", machines.labels);
  line.flag("--pool", "Take results of one name or label as runs of one machine", machines.pool);
  line.repeated("--metrics", "NAMES", "Compare only these metrics, or those that start so", machines.metrics)
      .comma_separated();
  line.repeated("--price", "PRICE", "A price for each machine, in their order or as NAME=PRICE", machines.prices);
  line.on_value("--per", "WHAT", "Divide the rates by each machine's core count or price",
                [&machines](const std::string& text) { machines.per = lower_case(text); })
      .one_of({"core", "price"});
  declare_anonymize(line, machines.anonymize);
}

void declare_anonymize(CommandLine& line, bool& anonymize) {
  line.flag("--anonymize", "Leave out names, paths, serial numbers and addresses", anonymize);
}

double parse_share(const char* flag, const std::string& text) {
  const double share = parse_flag(flag, text, unit::number, 0);
  if (share >= 1) throw BadInput("{}: {} is 100% or more; write a share such as 10%", flag, text);
  return share;
}

void refuse_unknown_devices(const std::vector<std::string>& devices, const std::vector<Result>& results) {
  std::vector<std::string> known;
  for (const auto& result : results) {
    append(known, texts_of(result.devices()));
    append(known, texts_of(result.gpus()));
  }
  sort_and_dedupe(known);
  for (const auto& device : devices) {
    if (contains(known, device)) continue;
    throw BadInput(R"(--device: no result has a device "{}"; {})", device,
                   known.empty() ? "leave the option out" : "choose from " + first_few(known, 8));
  }
}

}  // namespace hwlimits
