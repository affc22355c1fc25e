#include <iostream>

#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "inputs/fleet_folder.hpp"
#include "inputs/user_files.hpp"
#include "judge/fleet/baseline.hpp"
#include "render/outputs.hpp"
#include "runner/catalog.hpp"
#include "support/hostlist.hpp"

namespace hwlimits {
namespace {

struct FleetArguments {
  Path folder;
  std::optional<Path> spec{};
  std::optional<Path> baseline{};
  Format format = Format::text;
};

void print_hostlist(const Fleet& fleet, const FleetVerdict& verdict) {
  if (!verdict.bad_nodes.empty()) std::cout << printable(format_hostlist(verdict.nodes_at_fault())) << '\n';
  for (const auto& message : fleet.damaged) std::cerr << "hwlimits: " << printable(message) << '\n';
  // An empty list must not read as a clean bill.
  if (verdict.bad_nodes.empty() && verdict.verdict() != Verdict::pass)
    std::cerr << fleet_headline(fleet, verdict) << '\n';
}

int judge_folder(const FleetArguments& given) {
  const Vocabulary installed = installed_vocabulary();
  // First, so that only one whole fleet is in memory at a time.
  std::optional<Baseline> baseline;
  if (given.baseline) baseline = baseline_of(load_earlier_fleet(*given.baseline, given.folder, installed));
  const Fleet fleet = FleetFolder{given.folder, given.format == Format::csv}.load(installed);
  std::optional<Spec> spec;
  if (given.spec) spec = load_spec(*given.spec, fleet.vocabulary);
  const FleetVerdict verdict = judge_fleet(fleet, spec, baseline ? &*baseline : nullptr);
  if (given.format == Format::text) Screen().print(fleet_document(fleet, verdict, 50));
  if (given.format == Format::json) Screen().print_json(fleet_json(fleet, verdict));
  if (given.format == Format::hostlist) print_hostlist(fleet, verdict);
  if (given.format == Format::csv) write_fleet_csv(std::cout, fleet, verdict);
  if (given.format == Format::prometheus) write_fleet_prometheus(std::cout, fleet, verdict);
  return exit_status_of(verdict.verdict());
}

Action declare_fleet(CommandLine& line) {
  const auto given = std::make_shared<FleetArguments>();
  line.value("DIR", "", "A folder of results, such as `hwlimits slurm` fills", given->folder).required();
  declare_formats(
      line, given->format,
      {{Format::json, "Print JSON"},
       {Format::hostlist, "Print only the nodes at fault, for scontrol"},
       {Format::csv, "Print a row for each node, place and metric"},
       {Format::prometheus, "Print the verdict and the figures for node_exporter's text-file collector"}});
  line.value("--spec", "SPEC", "Every node and link must also meet this spec", given->spec);
  line.value("--baseline", "DIR", "An earlier folder of the same nodes: say what has become slower",
             given->baseline);
  return [given](const Invocation&) { return judge_folder(*given); };
}

}  // namespace

int print_fleet_verdict(const Path& folder, const std::optional<Path>& spec_file, Format format) {
  return judge_folder({.folder = folder, .spec = spec_file, .format = format});
}

const Subcommand fleet_command{"fleet", declare_fleet, "Name a cluster's slow nodes and links",
                               "accept --hostlist"};

}  // namespace hwlimits
