#include "inputs/machines.hpp"

#include "inputs/fleet_folder.hpp"
#include "inputs/profile_file.hpp"
#include "inputs/user_files.hpp"
#include "judge/facts.hpp"
#include "privacy/anonymize.hpp"
#include "support/error.hpp"

namespace hwlimits {
namespace {

Anonymizer give_stand_ins(std::vector<Machine>& machines, const std::vector<std::string>& labels) {
  Anonymizer anonymizer;
  for (const auto& machine : machines) {
    for (const auto& run : machine.runs) anonymizer.learn(run);
  }
  anonymizer.number_names("node");
  for (std::size_t i = 0; i < machines.size(); ++i) {
    if (!contains(labels, machines[i].name)) machines[i].name = fmt::format("machine {}", i + 1);
    for (auto& run : machines[i].runs) {
      run = anonymizer.renamed(std::move(run));
      run.name = machines[i].name;
    }
  }
  return anonymizer;
}

/// Reads results, or else profiles, but never both.
class RunReader {
 public:
  Result read(const Path& file) {
    auto loaded = load_result_or_profile(file);
    const auto* profile = std::get_if<profiling::Profile>(&loaded);
    (profile != nullptr ? a_profile_ : a_result_) = file;
    if (!a_profile_.empty() && !a_result_.empty())
      throw BadInput("{} is a profile and {} a result; compare one kind, or give the profile to --profile",
                     a_profile_.string(), a_result_.string());
    if (profile == nullptr) return std::get<Result>(std::move(loaded));
    Result figures = program_figures(*profile);
    figures.name = file.stem().string();
    return figures;
  }

 private:
  Path a_profile_;
  Path a_result_;
};

Basis basis_for(const MachineChoice& choice, const std::vector<Machine>& machines, const Vocabulary& vocabulary) {
  Basis basis{choice.threshold, metrics_named(choice.metrics, vocabulary)};
  if (!choice.per.empty()) basis.per = choice.per == "core" ? Per::core : Per::price;
  std::vector<std::string> names;
  for (const auto& machine : machines) names.push_back(machine.name);
  if (!choice.prices.empty() || basis.per == Per::price) basis.set_prices(choice.prices, names);
  return basis;
}

}  // namespace

std::vector<Machine> load_machines(const MachineChoice& choice) {
  if (choice.labels.size() > choice.inputs.size())
    throw BadInput("--label: {} for {}; give one for each, in their order", counted(choice.labels.size(), "label"),
                   counted(choice.inputs.size(), "result"));
  std::vector<Machine> machines;
  std::vector<Path> sources;
  RunReader reader;
  for (std::size_t i = 0; i < choice.inputs.size(); ++i) {
    const Path& input = choice.inputs[i];
    Machine machine;
    if (std::error_code error; std::filesystem::is_directory(input, error)) {
      for (const auto& file : FleetFolder{input}.result_files()) machine.runs.push_back(reader.read(file));
      if (machine.runs.empty())
        throw BadInput("{} holds no result; name a folder with the runs of one machine", input.string());
      machine.name = full_path(input / ".").lexically_normal().filename().string();
    } else {
      machine.name = machine.runs.emplace_back(reader.read(input)).name;
    }
    if (i < choice.labels.size()) machine.name = choice.labels[i];
    if (i < choice.labels.size() && trim(machine.name).empty()) throw BadInput("--label: the label is empty");
    const auto same = std::find_if(machines.begin(), machines.end(),
                                   [&](const Machine& other) { return other.name == machine.name; });
    if (choice.pool && same != machines.end()) {
      append(same->runs, machine.runs);
    } else {
      machines.push_back(std::move(machine));
      sources.push_back(input);
    }
  }
  std::vector<std::string> names;
  for (const auto& machine : machines) names.push_back(machine.name);
  names = distinct_names(names, sources);
  for (std::size_t i = 0; i < machines.size(); ++i) {
    machines[i].name = names[i];
    for (const auto& run : machines[i].runs) {
      const Result& first = machines[i].runs.front();
      if (have_same_cpu(run, first)) continue;
      const std::string both = cpu_name(first) == cpu_name(run) ? "two designs named " + cpu_name(run)
                                                                : cpu_name(first) + " and " + cpu_name(run);
      throw BadInput("the runs of {} are of different CPUs ({}), so they cannot be pooled; name them one by one",
                     names[i], both);
    }
  }
  return machines;
}

Vocabulary extended(Vocabulary installed, const std::vector<Machine>& machines) {
  for (const auto& machine : machines) {
    for (const auto& run : machine.runs) installed.add(run);
  }
  return installed;
}

void anonymize_runs(std::vector<Machine>& machines, const std::vector<std::string>& labels) {
  const Anonymizer anonymizer = give_stand_ins(machines, labels);
  for (auto& machine : machines) {
    for (auto& run : machine.runs) run = anonymizer.stripped(std::move(run));
  }
}

Judgement judge_machines(std::vector<Machine> machines, const MachineChoice& choice, const Vocabulary& vocabulary,
                         bool compares) {
  Judgement judgement{.machines = {}, .basis = basis_for(choice, machines, vocabulary)};
  const Anonymizer anonymizer = choice.anonymize ? give_stand_ins(machines, choice.labels) : Anonymizer();
  Comparison& comparison = judgement.comparison;
  if (compares) comparison = compare(machines, vocabulary, judgement.basis);
  for (auto& machine : machines) {
    Result pooled = machine.runs.size() == 1 ? machine.runs.front() : pooled_runs(machine, vocabulary);
    pooled.name = machine.name;
    Health health = health_of(pooled);
    if (choice.anonymize) {
      for (auto& run : machine.runs) run = anonymizer.stripped(std::move(run));
      pooled = anonymizer.stripped(std::move(pooled));
      health = anonymizer.without_names(std::move(health));
    }
    judgement.machines.push_back({{}, std::move(pooled), std::move(health)});
  }
  if (choice.anonymize && compares) {
    comparison.facts = facts_that_differ(machines);
    for (auto& warning : comparison.warnings) warning = anonymizer.without_names(warning);
    for (auto& row : comparison.rows) {
      for (auto& caveat : row.caveats) caveat = anonymizer.without_names(caveat);
    }
  }
  if (compares && !judgement.basis.prices.empty()) {
    FactRow prices{"price", {}};
    for (std::size_t i = 0; i < machines.size(); ++i) prices.values.push_back(judgement.basis.price_of(i));
    comparison.facts.insert(comparison.facts.begin(), prices);
  }
  for (std::size_t i = 0; i < machines.size(); ++i) judgement.machines[i].runs = std::move(machines[i].runs);
  return judgement;
}

}  // namespace hwlimits
