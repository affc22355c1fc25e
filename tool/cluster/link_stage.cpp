// Every link, then each adapter by itself, and then all nodes across a cut.
#include "cluster/adapters.hpp"
#include "cluster/fabric_files.hpp"
#include "cluster/links.hpp"
#include "cluster/stages.hpp"
#include "machine/clock.hpp"
#include "runner/inventory.hpp"
#include "support/pairings.hpp"

namespace hwlimits {
namespace {

/// In the order of their switches. One dead link would hang all, and a slow node would pass for a slow fabric.
std::vector<std::string> nodes_for_cut(RunningJob& job) {
  const auto alive = job.alive();
  std::set<std::string> usable(alive.begin(), alive.end());
  const FleetVerdict verdict = judge_fleet(job.fleet());
  for (const auto& node : verdict.bad_nodes) usable.erase(node.first);
  for (const auto& link : verdict.bad_links) usable.erase(link.nodes.second);
  std::vector<std::string> nodes;
  for (const auto& neighbours : verdict.fabric.switches)
    std::ranges::copy_if(neighbours, std::back_inserter(nodes),
                         [&](const auto& node) { return usable.contains(node); });
  return nodes;
}

void measure_cut(RunningJob& job) {
  const auto nodes = nodes_for_cut(job);
  if (nodes.size() < 2) return;
  log_stage("Bisection: " + counted(nodes.size() / 2, "pair") + " at once");
  const auto launch = [&] {
    return run_together({link_command(job.request, nodes, "cut=", join(nodes, "\n"))},
                        2 * job.request.link_timeout);
  };
  const auto found_change = [](const Outcome& outcome) {
    return outcome.errors.find("arrived changed") != std::string::npos;
  };
  auto outcomes = launch();
  // A library that crashes now and then should not cost the verdict, but it is worth a word.
  if (stop_signal() == 0 && !outcomes.front().succeeded() && !found_change(outcomes.front())) {
    job.add_note(fmt::format("The bisection's first try {}.", outcomes.front().describe()));
    outcomes = launch();
  }
  if (stop_signal() != 0) return;
  const Outcome& outcome = outcomes.front();
  if (found_change(outcome)) return job.add_wrong_output("A message across the bisection's cut arrived changed.");
  try {
    if (!outcome.succeeded()) throw Error("its test {}", outcome.describe());
    FabricFiles files(job.request);
    for (const auto& metric : result_in(outcome.output, link_benchmark).metrics) files.add(metric);
    files.save();
  } catch (const Error& error) {
    job.add_doubt(mpi_metric::bisection,
                  fmt::format("{} was not measured: {}", mpi_metric::bisection.id, error.what()));
  }
}

}  // namespace

void measure_all_links(RunningJob& job) {
  const SlurmRequest& request = job.request;
  if (!(request.link_budget > 0)) return;
  const auto alive = job.alive();
  const auto affordable = static_cast<std::size_t>(request.link_budget / link_round_seconds) + 1;
  const FleetVerdict earlier = job.verdict();
  Fleet& fleet = job.fleet();
  const auto pairs = pairs_to_measure(fleet, earlier, alive, affordable);
  const auto blamed = earlier.nodes_at_fault();
  log_stage(fmt::format("Links: {} to measure, {} done before", pairs.size(), fleet.measured_pairs().size()));
  if (alive.size() < 2) return;
  const auto has_ports = [](const auto& node) {
    return std::ranges::any_of(node.second.front().facts, [](const Fact& fact) { return fact.id == "net.up"; });
  };
  const auto before = std::ranges::any_of(fleet.nodes, has_ports) ? read_ports(request, alive) : PortReadings();
  try {
    measure_links(request, {pairs, now_seconds() + request.link_budget});
    if (job.fleet().links.empty()) return;
    for (const auto& gap : measure_adapters(request, fleet, before, blamed)) job.add_note(gap);
    // The latest figure counts, so a job on a few nodes must not outdate the whole fabric's.
    const auto cut = fleet.whole.find(mpi_metric::bisection.id);
    const bool has_cut = cut != fleet.whole.end();
    const bool is_wider =
        has_cut && 2 * number_in(cut->second.conditions, "pairs").value_or(0) > static_cast<double>(alive.size());
    if (!has_cut || (!pairs.empty() && !is_wider)) measure_cut(job);
  } catch (const Skip& skip) {
    job.add_doubt(mpi_metric::link_latency, std::string("links were not measured: ") + skip.what());
  }
  if (before.empty()) return;
  FabricFiles files(request);
  for (const auto& metric : error_rises(before, read_ports(request, alive))) files.add(metric);
  files.save();
}

std::vector<NodePair> pairs_to_measure(Fleet& fleet, const FleetVerdict& verdict,
                                       const std::vector<std::string>& nodes, std::size_t rounds) {
  // A fault of the fabric as a whole may lie on any link.
  const auto measured = verdict.bad_paths.empty() ? fleet.measured_pairs() : std::vector<NumberPair>();
  std::set<NodePair> blamed;
  for (const auto& link : verdict.bad_links) blamed.insert(unordered(link.nodes));
  const auto is_done = [&](const std::string& a, const std::string& b) {
    return holds_pair(measured, fleet.number_of(a), fleet.number_of(b)) && !blamed.contains(unordered({a, b})) &&
           !verdict.bad_nodes.contains(a) && !verdict.bad_nodes.contains(b);
  };
  std::vector<NodePair> pairs;
  for (std::size_t round = 0, taken = 0; round < pairing_rounds(nodes.size()) && taken < rounds; ++round) {
    const std::size_t before = pairs.size();
    for (const auto& [first, second] : pairings_of_round(nodes.size(), round)) {
      if (!is_done(nodes[first], nodes[second])) pairs.emplace_back(nodes[first], nodes[second]);
    }
    if (pairs.size() > before) ++taken;
  }
  return pairs;
}

}  // namespace hwlimits
