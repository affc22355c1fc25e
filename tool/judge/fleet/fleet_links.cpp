// Finds the slow links, and tells whether a node, one link or the path to a part of the cluster is behind them.
#include <fmt/format.h>

#include <cmath>

#include "analysis/statistics.hpp"
#include "judge/fleet/fleet.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Up to this much extra latency is a few more switches, not a fault.
constexpr double switch_hops = 2e-6;

class LinkJudge {
 public:
  LinkJudge(const Fleet& fleet, FleetVerdict& verdict) : fleet_(fleet), verdict_(verdict) {}

  void find_slow_links() {
    std::map<std::string, std::size_t> group_by_name;
    for (std::size_t index = 0; index < verdict_.groups.size(); ++index) {
      for (const auto& node : verdict_.groups[index].nodes) group_by_name[node] = index;
    }
    // A node without a result counts with the largest group.
    std::vector<std::size_t> groups;
    for (const auto& node : fleet_.link_nodes)
      groups.push_back(group_by_name.contains(node) ? group_by_name.at(node) : 0);
    const auto kind_of = [&](const NumberPair& pair) {
      return std::minmax({groups[pair.first], groups[pair.second]});
    };

    std::size_t comparisons = 0;
    for (const auto& link : fleet_.links) comparisons += link.second.readings.size();
    for (const auto& [id, link] : fleet_.links) {
      std::map<std::pair<std::size_t, std::size_t>, std::vector<double>> values;
      for (const auto& [pair, readings] : link.readings) values[kind_of(pair)].push_back(readings.best);
      const double least_difference = fleet_.vocabulary.spec_of(id).least_difference;
      std::map<std::pair<std::size_t, std::size_t>, Norm> norms;
      for (const auto& [kind, figures] : values) {
        if (figures.size() >= min_peers)
          norms[kind] = norm_of(figures, link.spec.better, comparisons, least_difference);
      }
      for (const auto& [pair, readings] : link.readings) {
        const auto norm = norms.find(kind_of(pair));
        if (norm == norms.end() || !(norm->second.typical > 0)) continue;
        if (norm->second.shortfall(readings.best) > norm->second.threshold / 2) doubtful_.insert(names_of(pair));
        if (!norm->second.is_slow(readings)) continue;
        const std::string on =
            fmt::format("node:{}>node:{}", fleet_.link_nodes[pair.first], fleet_.link_nodes[pair.second]);
        fault_at(names_of(pair)).slow.push_back({link.spec, on, "", readings.best, norm->second, readings.count});
        if (readings.count == 1) verdict_.links_to_repeat.insert(names_of(pair));
      }
    }
  }

  void count_partners() {
    measured_ = fleet_.measured_pairs();
    verdict_.measured_links = measured_.size();
    std::vector<std::size_t> counts(fleet_.link_nodes.size());
    for (const auto& [first, second] : measured_) {
      ++counts[first];
      ++counts[second];
    }
    for (std::uint32_t number = 0; number < counts.size(); ++number) {
      numbers_[fleet_.link_nodes[number]] = number;
      partners_[fleet_.link_nodes[number]] = counts[number];
    }
    for (const auto& [pair, reason] : fleet_.broken_links) {
      if (is_measured(pair)) continue;
      fault_at(pair).reason = reason;
      ++partners_[pair.first];
      ++partners_[pair.second];
    }
    for (const auto& fault : faults_) {
      bad_partners_[fault.first.first].insert(fault.first.second);
      bad_partners_[fault.first.second].insert(fault.first.first);
    }
  }

  /// The worst node first: its links then stop counting against its partners.
  std::map<std::string, std::string> find_suspects() const {
    auto partners = partners_;
    auto bad = bad_partners_;
    std::map<std::string, std::string> suspects;
    const auto share = [&](const auto& node) {
      return node.second.size() < 2
                 ? 0
                 : static_cast<double>(node.second.size()) / static_cast<double>(partners[node.first]);
    };
    while (true) {
      const auto worst = std::max_element(bad.begin(), bad.end(), [&](const auto& a, const auto& b) {
        return std::pair(share(a), a.second.size()) < std::pair(share(b), b.second.size());
      });
      if (worst == bad.end() || share(*worst) <= 0.5) return suspects;
      suspects[worst->first] = describe_links(worst->first);
      for (const auto& partner : worst->second) {
        bad[partner].erase(worst->first);
        --partners[partner];
      }
      bad.erase(worst);
    }
  }

  void assign_blame() {
    const auto suspects = find_suspects();
    // A bad adapter is slow to everyone. Suspects that reach each other well share a slow way out instead.
    std::set<std::string> island;
    for (const auto& a : suspects) {
      for (const auto& b : suspects) {
        const NodePair pair(a.first, b.first);
        if (a.first < b.first && is_measured(pair) && !doubtful_.contains(pair)) island.insert({a.first, b.first});
      }
    }
    for (const auto& [node, text] : suspects) {
      if (!island.contains(node)) verdict_.bad_nodes[node].others.push_back(text);
    }
    bool only_hops = true;
    std::vector<const LinkFault*> crossing;
    for (auto& [pair, fault] : faults_) {
      const bool of_island = island.contains(pair.first) || island.contains(pair.second);
      const auto is_bad_node = [&](const std::string& node) {
        return suspects.contains(node) && !island.contains(node);
      };
      if (is_bad_node(pair.first) || is_bad_node(pair.second)) continue;
      if (!of_island) verdict_.bad_links.push_back(fault);
      if (of_island) crossing.push_back(&fault);
    }
    // A shared uplink slows its links alike, so it does not explain one that is far worse.
    std::sort(crossing.begin(), crossing.end(), [](auto* a, auto* b) { return times_worse(*a) < times_worse(*b); });
    for (const LinkFault* fault : crossing) {
      if (times_worse(*fault) > 4 * times_worse(*crossing[(crossing.size() - 1) / 2])) {
        verdict_.bad_links.push_back(*fault);
      } else {
        only_hops = only_hops && is_extra_hops(*fault);
      }
    }
    std::sort(verdict_.bad_links.begin(), verdict_.bad_links.end(), [](const LinkFault& a, const LinkFault& b) {
      return natural_less(a.nodes.first + " " + a.nodes.second, b.nodes.first + " " + b.nodes.second);
    });
    if (island.empty()) return;
    const std::string nodes = format_hostlist({island.begin(), island.end()});
    if (only_hops) {
      verdict_.notes.push_back(
          nodes +
          " have a little more latency to the other nodes than among themselves, as behind another switch.");
    } else {
      verdict_.bad_paths.push_back(fmt::format(
          "{} reach each other well and the other nodes badly, so look at their switch's uplinks. For {}, {}",
          nodes, *island.begin(), suspects.at(*island.begin())));
    }
  }

 private:
  NodePair names_of(const NumberPair& pair) const {
    return unordered({fleet_.link_nodes[pair.first], fleet_.link_nodes[pair.second]});
  }

  LinkFault& fault_at(const NodePair& pair) { return faults_.try_emplace(pair, LinkFault{pair}).first->second; }

  bool is_measured(const NodePair& pair) const {
    return numbers_.contains(pair.first) && numbers_.contains(pair.second) &&
           holds_pair(measured_, numbers_.at(pair.first), numbers_.at(pair.second));
  }

  /// Than a typical link, in its worst figure. Infinite for a broken one.
  static double times_worse(const LinkFault& fault) {
    double worst = fault.reason.empty() ? 1 : INFINITY;
    for (const auto& slow : fault.slow)
      worst = std::max({worst, slow.value / slow.norm.typical, slow.norm.typical / slow.value});
    return worst;
  }

  static bool is_extra_hops(const LinkFault& fault) {
    return fault.reason.empty() && std::all_of(fault.slow.begin(), fault.slow.end(), [](const Slowness& slow) {
             return slow.metric.unit == unit::seconds && slow.value - slow.norm.typical < switch_hops;
           });
  }

  std::string describe_links(const std::string& node) const {
    std::map<std::string, std::vector<const Slowness*>> by_metric;
    std::set<std::string> details;
    for (const auto& partner : bad_partners_.at(node)) {
      const LinkFault& fault = faults_.at(unordered({node, partner}));
      if (details.empty() && !fault.reason.empty()) details.insert(fault.reason);
      for (const auto& slow : fault.slow) by_metric[slow.metric.id].push_back(&slow);
    }
    for (const auto& [id, slow] : by_metric) {
      std::vector<double> values;
      for (const Slowness* one : slow) values.push_back(one->value);
      const std::string& base_unit = slow.front()->metric.unit;
      details.insert(fmt::format("{} {} against a typical {}", id, format_quantity(median(values), base_unit),
                                 format_quantity(slow.front()->norm.typical, base_unit)));
    }
    return fmt::format("{} of its {} are bad: {}", bad_partners_.at(node).size(),
                       counted(partners_.at(node), "link"), join({details.begin(), details.end()}, "; "));
  }

  const Fleet& fleet_;
  FleetVerdict& verdict_;
  std::vector<NumberPair> measured_;
  std::map<std::string, std::uint32_t> numbers_;
  std::map<NodePair, LinkFault> faults_;
  /// Not clearly as good as the rest.
  std::set<NodePair> doubtful_;
  std::map<std::string, std::size_t> partners_;
  std::map<std::string, std::set<std::string>> bad_partners_;
};

}  // namespace

void judge_links(const Fleet& fleet, FleetVerdict& verdict) {
  if (fleet.links.empty()) {
    // When nothing works, the launcher or the library is likelier at fault than every cable.
    if (!fleet.broken_links.empty())
      verdict.doubt(
          "no link could be measured; check MPI between the nodes, or name a launcher with --launcher. The "
          "first " +
          fleet.broken_links.begin()->second);
    return;
  }
  LinkJudge judge(fleet, verdict);
  judge.find_slow_links();
  judge.count_partners();
  judge.assign_blame();
  for (auto& fault : verdict.bad_links) {
    std::sort(fault.slow.begin(), fault.slow.end(), [](const Slowness& a, const Slowness& b) {
      return std::tie(a.metric.id, a.on) < std::tie(b.metric.id, b.on);
    });
  }
}

}  // namespace hwlimits
