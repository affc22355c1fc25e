#include <iostream>

#include "cli/commands.hpp"
#include "cli/fleet_folder.hpp"
#include "cli/fleet_output.hpp"
#include "cli/inputs.hpp"
#include "support/hostlist.hpp"

namespace hwlimits {

int fleet_command(const Path& folder, const std::optional<Path>& spec_file, Format format) {
  const Fleet fleet = FleetFolder{folder}.load();
  std::optional<Spec> spec;
  if (spec_file) {
    Vocabulary vocabulary = vocabulary_of(find_benchmarks(), {});
    for (const auto& node : fleet.nodes) vocabulary.add(node.second.front());
    spec = load_spec(*spec_file, vocabulary);
  }
  const FleetVerdict verdict = judge_fleet(fleet, spec);
  if (format == Format::hostlist) {
    if (!verdict.bad_nodes.empty()) std::cout << printable(format_hostlist(verdict.nodes_at_fault())) << '\n';
    for (const auto& message : fleet.damaged) std::cerr << "hwlimits: " << printable(message) << '\n';
    // An empty list must not read as a clean bill.
    if (verdict.bad_nodes.empty() && verdict.verdict() != Verdict::pass)
      std::cerr << fleet_headline(fleet, verdict) << '\n';
  } else {
    std::cout << (format == Format::json ? fleet_as_json(fleet, verdict, false)
                                         : fleet_as_text(fleet, verdict, Style::of_standard_output()));
  }
  return exit_status::of(verdict.verdict());
}

}  // namespace hwlimits
