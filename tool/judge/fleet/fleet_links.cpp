// Judges the links from the widest cause to the narrowest: adapters, uplinks, and then single links.
#include <fmt/format.h>

#include "judge/fleet/fabric.hpp"
#include "judge/fleet/fleet_rules.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Finds the nodes behind most of the links that are broken, or slow for no known cause.
class BadLinkPattern {
 public:
  BadLinkPattern(const Fleet& fleet, std::map<NodePair, LinkFault> faults) : faults_(std::move(faults)) {
    const auto measured = fleet.measured_pairs();
    measured_links = measured.size();
    std::unordered_map<std::string, std::uint32_t> numbers;
    for (const auto& node : fleet.link_nodes) numbers.emplace(node, numbers.size());
    for (const auto& [pair, reason] : fleet.broken_links) {
      const bool are_known = numbers.contains(pair.first) && numbers.contains(pair.second);
      if (!are_known || !holds_pair(measured, numbers.at(pair.first), numbers.at(pair.second)))
        faults_[pair] = {pair, {}, reason};
    }
    for (const auto& [pair, fault] : faults_) {
      partners_[pair.first].bad.insert(pair.second);
      partners_[pair.second].bad.insert(pair.first);
    }
    for (const auto& [first, second] : measured) {
      add_sound_partner(fleet.link_nodes[first], fleet.link_nodes[second]);
      add_sound_partner(fleet.link_nodes[second], fleet.link_nodes[first]);
    }
  }

  void assign_blame(FleetVerdict& verdict) {
    const auto suspects = find_suspects();
    // A bad adapter is bad to everyone. Suspects that reach each other well share a bad way out instead.
    std::vector<std::string> island;
    for (const auto& node : suspects) {
      const auto& sound = partners_.at(node).sound;
      if (std::any_of(sound.begin(), sound.end(),
                      [&](const std::string* other) { return suspects.contains(*other); })) {
        island.push_back(node);
      } else {
        verdict.blame(node, {"mpi.link.latency", describe_links(node)});
      }
    }
    if (!island.empty())
      verdict.bad_paths.push_back(fmt::format(
          "{} reach each other well and the other nodes badly, so look at their switch's uplinks. For {}, {}",
          format_hostlist(island), island.front(), describe_links(island.front())));
    for (auto& [pair, fault] : faults_) {
      if (fault.stands_out || (!suspects.contains(pair.first) && !suspects.contains(pair.second)))
        verdict.bad_links.push_back(std::move(fault));
    }
  }

  std::size_t measured_links = 0;

 private:
  struct Partners {
    std::set<std::string> bad;
    std::vector<const std::string*> sound;

    double bad_share() const {
      return static_cast<double>(bad.size()) / static_cast<double>(bad.size() + sound.size());
    }
  };

  void add_sound_partner(const std::string& node, const std::string& partner) {
    const auto found = partners_.find(node);
    if (found != partners_.end() && !found->second.bad.contains(partner)) found->second.sound.push_back(&partner);
  }

  /// The worst node first: its links then stop counting against its partners.
  std::set<std::string> find_suspects() const {
    std::vector<std::pair<double, std::string>> ranked;
    for (const auto& [node, partners] : partners_) ranked.emplace_back(-partners.bad_share(), node);
    std::sort(ranked.begin(), ranked.end());
    std::set<std::string> suspects;
    for (const auto& entry : ranked) {
      const Partners& partners = partners_.at(entry.second);
      const std::size_t bad = std::count_if(partners.bad.begin(), partners.bad.end(),
                                            [&](const auto& node) { return !suspects.contains(node); });
      if (bad >= 2 && bad > partners.sound.size()) suspects.insert(entry.second);
    }
    return suspects;
  }

  std::string describe_links(const std::string& node) const {
    const Partners& partners = partners_.at(node);
    const LinkFault& example = faults_.at(unordered({node, *partners.bad.begin()}));
    std::string detail = example.reason;
    if (detail.empty()) {
      const Slowness& slow = example.slow.front();
      detail =
          fmt::format("{} {} against a typical {}", slow.metric.id, format_quantity(slow.value, slow.metric.unit),
                      format_quantity(slow.norm.typical, slow.metric.unit));
    }
    return fmt::format("{} of its {} are bad: {}", partners.bad.size(),
                       counted(partners.bad.size() + partners.sound.size(), "link"), detail);
  }

  std::map<NodePair, LinkFault> faults_;
  /// Of the nodes that have a bad link.
  std::map<std::string, Partners> partners_;
};

void sort_links(std::vector<LinkFault>& links) {
  std::sort(links.begin(), links.end(), [](const LinkFault& a, const LinkFault& b) {
    return a.nodes.first != b.nodes.first ? natural_less(a.nodes.first, b.nodes.first)
                                          : natural_less(a.nodes.second, b.nodes.second);
  });
  for (auto& link : links) {
    std::sort(link.slow.begin(), link.slow.end(), [](const Slowness& a, const Slowness& b) {
      return std::tie(a.metric.id, a.on) < std::tie(b.metric.id, b.on);
    });
  }
}

}  // namespace

void judge_links(const Fleet& fleet, FleetVerdict& verdict) {
  if (!fleet.links.empty()) {
    const Fabric fabric(fleet, verdict.groups);
    Explained explained{std::vector<bool>(fabric.names.size())};
    judge_adapters(fabric, explained, verdict);
    judge_link_rates(fleet, fabric, explained, verdict);
    judge_uplinks(fabric, explained, verdict);
    BadLinkPattern pattern(fleet, find_slow_links(fabric, explained, verdict));
    pattern.assign_blame(verdict);
    verdict.measured_links = pattern.measured_links;
    verdict.fabric = describe_fabric(fabric, explained);
    sort_links(verdict.bad_links);
    sort_links(verdict.suspect_links);
  } else if (!fleet.broken_links.empty()) {
    // When nothing works, the launcher or the library is likelier at fault than every cable.
    verdict.doubt(
        "no link could be measured; check MPI between the nodes, or name a launcher with --launcher. The first " +
        fleet.broken_links.begin()->second);
  }
  judge_load(fleet, verdict);
}

}  // namespace hwlimits
