#include <iostream>

#include "cli/commands.hpp"
#include "inputs/fleet_folder.hpp"
#include "inputs/user_files.hpp"
#include "render/fleet_output.hpp"
#include "runner/catalog.hpp"
#include "support/hostlist.hpp"

namespace hwlimits {
namespace {

struct FleetArguments {
  Path folder;
  std::optional<Path> spec;
  Format format = Format::text;
};

Action declare_fleet(CommandLine& line) {
  const auto given = std::make_shared<FleetArguments>();
  line.value("DIR", "", "A folder of results, such as `hwlimits slurm` fills", given->folder).required();
  declare_formats(
      line, given->format,
      {{Format::json, "Print JSON"}, {Format::hostlist, "Print only the nodes at fault, for scontrol"}});
  line.value("--spec", "SPEC", "Every node must also meet this spec", given->spec);
  return [given](const Invocation&) { return print_fleet_verdict(given->folder, given->spec, given->format); };
}

}  // namespace

int print_fleet_verdict(const Path& folder, const std::optional<Path>& spec_file, Format format) {
  const Fleet fleet = FleetFolder{folder}.load(installed_vocabulary());
  std::optional<Spec> spec;
  if (spec_file) spec = load_spec(*spec_file, fleet.vocabulary);
  const FleetVerdict verdict = judge_fleet(fleet, spec);
  if (format == Format::hostlist) {
    if (!verdict.bad_nodes.empty()) std::cout << printable(format_hostlist(verdict.nodes_at_fault())) << '\n';
    for (const auto& message : fleet.damaged) std::cerr << "hwlimits: " << printable(message) << '\n';
    // An empty list must not read as a clean bill.
    if (verdict.bad_nodes.empty() && verdict.verdict() != Verdict::pass)
      std::cerr << fleet_headline(fleet, verdict) << '\n';
  } else {
    std::cout << (format == Format::json ? dump(fleet_json(fleet, verdict), 1) + "\n"
                                         : fleet_as_text(fleet, verdict, Style::of_standard_output()));
  }
  return exit_status_of(verdict.verdict());
}

const Subcommand fleet_command{"fleet", declare_fleet, "Name a cluster's slow nodes and links",
                               "accept --hostlist"};

}  // namespace hwlimits
