// The fabric in words, and what it carries when all nodes send at once.
#include <fmt/format.h>

#include "analysis/statistics.hpp"
#include "judge/fleet/fabric.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::vector<Tier> tiers_in(const Fabric& fabric, const Explained& explained) {
  std::vector<Tier> tiers(fabric.switches.tiers.size() + 1);
  std::vector<std::vector<NumberPair>> links(tiers.size());
  for (const auto& set : fabric.sets) {
    std::vector<std::vector<double>> values(tiers.size());
    for (const auto& figure : set.figures) {
      links[figure.tier].emplace_back(std::minmax(figure.from, figure.to));
      if (!explained.has_adapter_of(figure)) values[figure.tier].push_back(figure.value());
    }
    for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
      if (values[tier].empty()) continue;
      if (&set == fabric.set_in(unit::seconds)) tiers[tier].latency = median(values[tier]);
      if (&set == fabric.set_in(unit::bandwidth)) tiers[tier].bandwidth = median(values[tier]);
    }
  }
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
    sort_and_dedupe(links[tier]);
    tiers[tier].links = links[tier].size();
  }
  return tiers;
}

std::vector<std::vector<std::string>> switches_in_order(const Fabric& fabric) {
  // Each switch is ranked by its first node, from the top tier down.
  std::vector<std::vector<std::uint32_t>> ranks(fabric.names.size());
  for (std::size_t tier = fabric.switches.tiers.size(); tier-- > 0;) {
    std::map<std::uint32_t, std::uint32_t> first_nodes;
    for (std::uint32_t node = 0; node < ranks.size(); ++node)
      ranks[node].push_back(first_nodes.try_emplace(fabric.switches.switch_of(node, tier), node).first->second);
  }
  std::map<std::vector<std::uint32_t>, std::vector<std::string>> by_rank;
  for (std::size_t node = 0; node < ranks.size(); ++node) by_rank[ranks[node]].push_back(fabric.names[node]);
  std::vector<std::vector<std::string>> switches;
  for (auto& entry : by_rank) switches.push_back(std::move(entry.second));
  return switches;
}

std::string sizes_text(const std::vector<std::vector<std::string>>& switches) {
  const auto [least, most] = std::minmax_element(switches.begin(), switches.end(),
                                                 [](const auto& a, const auto& b) { return a.size() < b.size(); });
  if (least->size() == most->size()) return std::to_string(most->size());
  if (switches.size() == 2) return fmt::format("{} and {}", switches.front().size(), switches.back().size());
  return fmt::format("{} to {}", least->size(), most->size());
}

std::string rate_text(const FabricShape& shape, std::size_t tier) {
  const auto& inside = shape.tiers.front().bandwidth;
  const auto& between = shape.tiers[tier].bandwidth;
  if (!inside || !between) return "no rate measured";
  return *inside < 1.25 * *between ? "full rate" : blocking_text(*inside / *between);
}

std::string shape_text(const FabricShape& shape, const Fabric& fabric) {
  if (shape.tiers.size() == 1) return "no tiers show, as on one switch";
  // With under three neighbours each, a switch's nodes fall into pieces.
  const std::size_t nodes = fabric.names.size();
  std::size_t links = 0;
  for (const auto& tier : shape.tiers) links += tier.links;
  const bool is_sparse = 2 * shape.tiers.front().links < 3 * nodes && 4 * links < nodes * (nodes - 1);
  if (is_sparse && shape.source != "slurm")
    return fmt::format("{} tiers, with too few links measured to count the switches; {} between them",
                       shape.tiers.size(), rate_text(shape, 1));
  std::string text = fmt::format("{} switches of {}, {} between them", shape.switches.size(),
                                 sizes_text(shape.switches), rate_text(shape, 1));
  for (std::size_t tier = 2; tier < shape.tiers.size(); ++tier) {
    const auto& numbers = fabric.switches.tiers[tier - 1];
    text += fmt::format("; they form {} {}, {} between those", std::set(numbers.begin(), numbers.end()).size(),
                        tier == 2 ? "groups" : "larger groups", rate_text(shape, tier));
  }
  return text;
}

/// Fixed routes put several flows on one uplink, which halves what even a sound tree carries.
constexpr double most_loaded_blocking = 2 * most_blocking;

/// `alone` is what the same nodes would give if each pair had the fabric to itself.
void judge_loaded_figure(const Metric& metric, std::optional<double> alone, FleetVerdict& verdict) {
  std::string text = fmt::format("{} is {}", metric.id, format_quantity(metric.figure.value, metric.unit));
  if (alone > 0)
    text += fmt::format(", {} of what single pairs reach", format_percent(metric.figure.value / *alone));
  verdict.fabric.loaded.push_back(text);
  if (alone > most_loaded_blocking * metric.figure.value)
    verdict.bad_paths.push_back("The fabric is slow under load, so look at its uplinks and routing: " + text);
}

std::optional<double> typical_extra(const Fleet& fleet, const std::string& id) {
  std::vector<double> values;
  for (const auto& [node, extras] : fleet.extras) {
    for (const auto& metric : extras.metrics) {
      if (metric.id == id) values.push_back(metric.figure.value);
    }
  }
  return values.empty() ? std::nullopt : std::optional(median(values));
}

void describe_whole_nodes(const Fleet& fleet, std::vector<std::string>& sentences) {
  const auto bandwidth = typical_extra(fleet, "mpi.node_bandwidth");
  const auto messages = typical_extra(fleet, "mpi.node_message_rate");
  if (bandwidth && messages)
    sentences.push_back(fmt::format("A typical node sends {} with all its ranks, or small messages at {}",
                                    format_quantity(*bandwidth, unit::bandwidth),
                                    format_quantity(*messages, unit::rate)));
}

/// Puts each figure into its phrase, and leaves out those that the fleet lacks.
std::string phrases_of(const Fleet& fleet, std::initializer_list<std::pair<const char*, const char*>> phrases) {
  std::string text;
  for (const auto& [id, phrase] : phrases) {
    const auto found = fleet.whole.find(id);
    if (found != fleet.whole.end())
      text += fmt::format(fmt::runtime(phrase), format_quantity(found->second.figure.value, found->second.unit));
  }
  return text;
}

void describe_flood(const Fleet& fleet, std::vector<std::string>& sentences) {
  if (!fleet.whole.contains("mpi.congested.latency")) return;
  sentences.push_back(phrases_of(fleet, {{"mpi.congested.latency", "In a flood a small message takes {}"},
                                         {"mpi.congested.factor", ", {} times its idle time"},
                                         {"mpi.congested.latency_p99", "; the 99th percentile is {}"},
                                         {"mpi.congested.factor_p99", ", {} times the idle one"}}));
}

void describe_shared_disk(const Fleet& fleet, std::vector<std::string>& sentences) {
  const auto write = fleet.whole.find("shared_disk.write");
  if (write == fleet.whole.end()) return;
  sentences.push_back(
      fmt::format("The shared file system, from {:g} nodes at once: {}",
                  number_in(write->second.conditions, "nodes").value_or(0),
                  phrases_of(fleet, {{"shared_disk.write", "writes {}"},
                                     {"shared_disk.read", " and reads {}"},
                                     {"shared_disk.one_file.write", "; in one file {}"},
                                     {"shared_disk.one_file.read", " and {}"},
                                     {"shared_disk.create", "; creates {}"},
                                     {"shared_disk.stat", ", stats {}"},
                                     {"shared_disk.delete", " and deletes {}"},
                                     {"shared_disk.knee", "; the writes level off at {} of the nodes"}})));
}

}  // namespace

FabricShape describe_fabric(const Fabric& fabric, const Explained& explained) {
  FabricShape shape{{}, fabric.source, switches_in_order(fabric), tiers_in(fabric, explained), {}};
  shape.text = shape_text(shape, fabric);
  return shape;
}

void judge_load(const Fleet& fleet, FleetVerdict& verdict) {
  for (const auto& [id, metric] : fleet.whole) {
    // No figure is normal for these, so only a spec or a baseline judges them.
    if (id.starts_with("shared_disk.") || id.starts_with("mpi.congested.")) continue;
    std::optional<double> alone;
    const auto pairs = number_in(metric.conditions, "pairs");
    if (id == "mpi.bisection" && pairs && !verdict.fabric.tiers.empty())
      alone = *pairs * verdict.fabric.tiers.front().bandwidth.value_or(0);
    if (id == "mpi.gpu.allreduce.bandwidth") alone = typical_extra(fleet, "mpi.gpu.allreduce.paired");
    judge_loaded_figure(metric, alone, verdict);
  }
  describe_whole_nodes(fleet, verdict.fabric.loaded);
  describe_flood(fleet, verdict.fabric.loaded);
  describe_shared_disk(fleet, verdict.fabric.loaded);
}

}  // namespace hwlimits
