// Sorts nodes into groups of like hardware. A node that has less than otherwise like ones has either lost a part or
// was ordered so, and this tells which.
#include <fmt/format.h>

#include "judge/equipment.hpp"
#include "judge/facts.hpp"
#include "judge/fleet/fleet_rules.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// A name for each node's CPU, which the nodes of one design share with no others.
using CpuNames = std::map<const Result*, std::string>;

CpuNames cpu_names_in(const Fleet& fleet) {
  std::vector<const Result*> results;
  for (const auto& node : fleet.nodes) results.push_back(&node.second.front());
  // A node without the ids then joins a design that has them, and not the other way round.
  std::stable_partition(results.begin(), results.end(),
                        [](const Result* result) { return result->fact("cpu.id") != nullptr; });
  std::vector<const Result*> designs;
  CpuNames design_names;
  std::map<const Result*, const Result*> design_of;
  for (const Result* result : results) {
    const auto same = std::ranges::find_if(designs, [&](const Result* design) {
      return design->fact_text("cpu.model") == result->fact_text("cpu.model") && have_same_cpu(*design, *result);
    });
    design_of[result] = same != designs.end() ? *same : designs.emplace_back(result);
  }
  for (const Result* design : designs) {
    std::string& name = design_names[design] = cpu_name(*design);
    const auto is_namesake = [&](const Result* other) { return other != design && cpu_name(*other) == name; };
    if (std::ranges::any_of(designs, is_namesake)) {
      const auto size = [&](FactId id) {
        return format_quantity(design->fact_number(id).value_or(0), unit::bytes);
      };
      name += fmt::format(" ({} L1, {} L2)", size("l1.reported_size"), size("l2.reported_size"));
    }
    if (name.empty()) name = "unknown CPU";
  }
  CpuNames names;
  for (const auto& [result, design] : design_of) names[result] = design_names[design];
  return names;
}

std::string hardware_of(const Result& result, const CpuNames& cpus) {
  std::vector parts{cpus.at(&result)};
  if (const auto cores = result.fact_number("cpu.cores"))
    parts.push_back(counted(static_cast<std::size_t>(*cores), "core"));
  std::map<std::string, int> cards;
  for (const auto& place : result.devices()) ++cards[result.fact_text("gpu.name", place)];
  for (const auto& [name, count] : cards) parts.push_back(fmt::format("{} × {}", count, name));
  return join(parts, ", ");
}

/// Nodes with the same parts.
struct SameParts {
  Equipment equipment;
  std::set<std::string> gpu_models;
  std::vector<const Result*> results{};
  /// The first and the last one's place among the names of the nodes that are declared alike.
  std::size_t first = 0;
  std::size_t last = 0;
  /// What it should be, where it has lost a part.
  const SameParts* whole = nullptr;

  std::size_t size() const { return results.size(); }
  bool is_one_run_of_names() const { return last - first + 1 == size(); }
  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const Result* result : results) all.push_back(result->name);
    return all;
  }
};

/// Nodes that nothing declares to be different: not their CPUs, their names or Slurm's settings.
using DeclaredAlike = std::vector<const Result*>;

std::vector<DeclaredAlike> declared_alike_in(const Fleet& fleet, const CpuNames& cpus) {
  std::set<std::string> stems;
  for (const auto& node : fleet.nodes) stems.insert(fleet.name_stems.at(node.first));
  const bool names_tell = stems.size() <= fleet.nodes.size() / 2;
  std::map<std::vector<std::string>, DeclaredAlike> by_declaration;
  for (const auto& [node, results] : fleet.nodes) {
    const Result& result = results.front();
    // What a job was not given is not lost.
    const std::string share = was_shared(result) ? node : result.fact_text("slurm.partial");
    by_declaration[{cpus.at(&result), result.fact_text("slurm.configured"), share,
                    names_tell ? fleet.name_stems.at(node) : ""}]
        .push_back(&result);
  }
  std::vector<DeclaredAlike> all_alike;
  for (auto& [declaration, alike] : by_declaration) {
    std::sort(alike.begin(), alike.end(), [](auto* a, auto* b) { return natural_less(a->name, b->name); });
    all_alike.push_back(std::move(alike));
  }
  return all_alike;
}

bool have_same_amounts(const Equipment& a, const Equipment& b) {
  Equipment with_its_ram = a;
  with_its_ram.amounts[Equipment::ram] = b.amounts[Equipment::ram];
  return with_its_ram.amounts == b.amounts && !a.has_less(Equipment::ram, b) && !b.has_less(Equipment::ram, a);
}

std::vector<SameParts> sets_in(const DeclaredAlike& alike) {
  std::vector<SameParts> sets;
  for (std::size_t position = 0; position < alike.size(); ++position) {
    const Result& result = *alike[position];
    SameParts own{.equipment = equipment_of(result), .gpu_models = {}, .first = position};
    for (const auto& place : result.devices()) own.gpu_models.insert(result.fact_text("gpu.name", place));
    const auto same = std::find_if(sets.begin(), sets.end(), [&](const SameParts& set) {
      return set.gpu_models == own.gpu_models && have_same_amounts(set.equipment, own.equipment);
    });
    SameParts& set = same != sets.end() ? *same : sets.emplace_back(own);
    set.results.push_back(&result);
    set.last = position;
  }
  return sets;
}

/// The largest set that has all that this one has, and more.
const SameParts* richer_than(const SameParts& set, const std::vector<SameParts>& sets) {
  const SameParts* richer = nullptr;
  for (const auto& other : sets) {
    const bool has_like_cards = set.gpu_models.empty() || set.gpu_models == other.gpu_models;
    if (!has_like_cards || !set.equipment.lacks_parts_of(other.equipment)) continue;
    if (richer == nullptr || other.size() > richer->size()) richer = &other;
  }
  return richer;
}

/// Partitions come in ordinary sizes, and are large or numbered in a row. Faults are few, odd or scattered.
bool has_lost_parts(const SameParts& set, const SameParts& richer) {
  const bool is_outnumbered = richer.size() > set.size();
  if (!set.equipment.is_ordinary_beside(richer.equipment)) {
    const bool has_enough_whole_peers = richer.size() >= std::max(min_peers, set.size() / 4);
    return is_outnumbered || (has_enough_whole_peers && !set.is_one_run_of_names());
  }
  if (set.size() < min_peers) return is_outnumbered && richer.size() >= 3;
  return richer.size() > 2 * set.size() && !set.is_one_run_of_names();
}

void find_lost_parts(std::vector<SameParts>& sets, FleetVerdict& verdict) {
  for (auto& set : sets) {
    const SameParts* richer = richer_than(set, sets);
    if (richer == nullptr) continue;
    const Result& peer = *richer->results.front();
    if (has_lost_parts(set, *richer)) {
      set.whole = richer;
      for (const Result* result : set.results) {
        if (verdict.stale.contains(result->name)) continue;
        for (const auto& loss : lost_parts(*result, peer, "its peers have"))
          verdict.blame(result->name, {loss.id, loss.text, NamedFault::Kind::part});
      }
    } else if (richer->size() >= set.size()) {
      verdict.notes.push_back(fmt::format(
          "{} count as a partition of their own. {}. If that is not so by design, check them with --spec.",
          format_hostlist(set.names()),
          lost_parts(*set.results.front(), peer, format_hostlist(richer->names()) + " have").front().text));
    }
  }
}

/// Nodes that should be judged together, with those that have lost a part.
struct Partition {
  Equipment equipment;
  std::vector<std::string> nodes{};
};

void add_to_partitions(const SameParts& set, const CpuNames& cpus,
                       std::map<std::string, std::vector<Partition>>& partitions) {
  const SameParts* model = &set;
  // The bound ends a ring, which unknown amounts could close.
  for (int step = 0; step < Equipment::parts && model->whole != nullptr; ++step) model = model->whole;
  auto& alike = partitions[hardware_of(*model->results.front(), cpus)];
  const auto same = std::find_if(alike.begin(), alike.end(), [&](const Partition& partition) {
    return have_same_amounts(partition.equipment, model->equipment);
  });
  append((same != alike.end() ? *same : alike.emplace_back(Partition{model->equipment})).nodes, set.names());
}

/// What tells it from the other partitions with the same CPUs and GPUs.
std::string distinction_of(const Partition& partition, const std::vector<Partition>& partitions) {
  std::string text;
  for (const auto part : {Equipment::ram, Equipment::adapters, Equipment::adapter_rate}) {
    const auto differs = [&](const Partition& other) {
      return partition.equipment.has_less(part, other.equipment) ||
             other.equipment.has_less(part, partition.equipment);
    };
    if (std::any_of(partitions.begin(), partitions.end(), differs)) text += ", " + partition.equipment.text(part);
  }
  return text;
}

void add_groups(const std::string& hardware, std::vector<Partition>& partitions, FleetVerdict& verdict) {
  std::stable_sort(partitions.begin(), partitions.end(),
                   [](const Partition& a, const Partition& b) { return a.nodes.size() > b.nodes.size(); });
  // A few nodes with other RAM or adapters are better judged with the rest than not at all.
  for (; partitions.size() > 1 && partitions.back().nodes.size() < min_peers; partitions.pop_back())
    append(partitions.front().nodes, partitions.back().nodes);
  for (auto& partition : partitions) {
    std::sort(partition.nodes.begin(), partition.nodes.end());
    verdict.groups.push_back({hardware + distinction_of(partition, partitions), partition.nodes,
                              partition.equipment.amounts[Equipment::ram].value_or(0)});
  }
}

}  // namespace

void group_nodes(const Fleet& fleet, FleetVerdict& verdict) {
  std::map<std::string, std::vector<Partition>> partitions;
  const CpuNames cpus = cpu_names_in(fleet);
  for (const auto& alike : declared_alike_in(fleet, cpus)) {
    auto sets = sets_in(alike);
    find_lost_parts(sets, verdict);
    for (const auto& set : sets) add_to_partitions(set, cpus, partitions);
  }
  for (auto& [hardware, alike] : partitions) add_groups(hardware, alike, verdict);
  std::stable_sort(verdict.groups.begin(), verdict.groups.end(),
                   [](const Group& a, const Group& b) { return a.nodes.size() > b.nodes.size(); });
}

}  // namespace hwlimits
