
#include <fmt/format.h>

#include "judge/facts.hpp"
#include "judge/fleet/fleet_rules.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

using FactKey = std::pair<std::string_view, std::string_view>;

struct Tally {
  const Fact* example = nullptr;
  std::size_t count = 0;
};

/// For each fact, the commonest value in a group, and how many have the fact at all.
std::map<FactKey, Tally> usual_facts(const Fleet& fleet, const Group& group) {
  const auto by_value = [](const Fact* a, const Fact* b) { return a->value < b->value; };
  std::map<FactKey, std::map<const Fact*, std::size_t, decltype(by_value)>> counts;
  for (const auto& node : group.nodes) {
    for (const auto& fact : fleet.result_of(node).facts) {
      if (is_lasting_fact(fact)) ++counts[{fact.on.text(), fact.id}][&fact];
    }
  }
  std::map<FactKey, Tally> usual;
  for (const auto& [key, values] : counts) {
    const auto commonest = std::max_element(values.begin(), values.end(),
                                            [](const auto& a, const auto& b) { return a.second < b.second; });
    usual[key].example = commonest->first;
    for (const auto& value : values) usual[key].count += value.second;
  }
  return usual;
}

/// The facts that most peers have and it lacks, but for those of a card or port that it has lost.
void add_absent_facts(const Result& result, const std::map<FactKey, Tally>& usual, std::size_t peers,
                      NodeFault& fault) {
  std::set<FactKey> own;
  std::set<std::string_view> places;
  for (const auto& fact : result.facts) {
    own.emplace(fact.on.text(), fact.id);
    places.insert(fact.on.text());
  }
  for (const auto& [key, tally] : usual) {
    if (2 * tally.count > peers && places.contains(key.first) && !own.contains(key))
      fault.odd_facts.push_back(
          {subject_of(*tally.example), "absent", contrast_fact(*tally.example, *tally.example)});
  }
}

void add_warnings(const Result& result, NodeFault& fault) {
  for (const auto& finding : result.findings) {
    // A check that failed has been said as a fault already.
    const auto says_it = [&](const NamedFault& other) { return other.text.ends_with(finding.message); };
    if (finding.is_warning() && std::ranges::none_of(fault.others, says_it))
      fault.warnings.push_back(said_of(finding.on, finding.message));
  }
}

/// One entry for a fact that differs alike on all of a node's cards or ports.
std::vector<OddFact> odd_facts_of(const Result& result,
                                  const std::vector<std::pair<const Fact*, const Fact*>>& pairs) {
  std::map<std::array<std::string, 3>, std::vector<Place>> places;
  for (const auto& [own, usual] : pairs)
    places[{own->id.text(), contrast_fact(*own, *usual), contrast_fact(*usual, *usual)}].push_back(own->on);
  std::vector<OddFact> odd;
  for (const auto& [key, where] : places) {
    const std::string& id = key[0];
    const std::size_t all =
        std::count_if(result.facts.begin(), result.facts.end(), [&](const Fact& fact) { return fact.id == id; });
    const bool is_everywhere = where.front() == host || (all > 1 && where.size() == all);
    std::vector<std::string> names;
    for (const auto& place : where) names.push_back(with_pci_address(place.text(), place, result));
    odd.push_back({is_everywhere ? id : id + " on " + join(names, ", "), key[1], key[2]});
  }
  return odd;
}

}  // namespace

void FactDifferences::add(const Result& result,
                          const std::vector<std::pair<const Fact*, const Fact*>>& own_and_usual) {
  for (auto& odd : odd_facts_of(result, own_and_usual))
    nodes_[{odd.subject, odd.value, odd.usual}].push_back(result.name);
}

std::vector<FactDifference> FactDifferences::list() const {
  std::vector<FactDifference> all;
  for (const auto& [key, nodes] : nodes_) all.push_back({{key[0], key[1], key[2]}, nodes});
  return all;
}

void list_differences(const Fleet& fleet, FleetVerdict& verdict) {
  FactDifferences differences;
  for (const auto& group : verdict.groups) {
    const auto usual = usual_facts(fleet, group);
    for (const auto& node : group.nodes) {
      const Result& result = fleet.result_of(node);
      std::vector<std::pair<const Fact*, const Fact*>> odd;
      for (const auto& fact : result.facts) {
        const auto found = usual.find({fact.on.text(), fact.id});
        if (found != usual.end() && !same_value(fact, *found->second.example))
          odd.emplace_back(&fact, found->second.example);
      }
      differences.add(result, odd);
      const auto fault = verdict.bad_nodes.find(node);
      if (fault == verdict.bad_nodes.end()) continue;
      fault->second.odd_facts = odd_facts_of(result, odd);
      add_absent_facts(result, usual, group.nodes.size(), fault->second);
      add_warnings(result, fault->second);
    }
  }
  verdict.differences = differences.list();
}

}  // namespace hwlimits
