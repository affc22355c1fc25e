#include "judge/compare/compare.hpp"

#include <fmt/format.h>

#include "judge/equipment.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Empty where the run did not look for GPUs, or only at those that --device named.
std::optional<double> gpus_found(const Result& result) {
  if (const auto count = result.fact_number("gpu.count")) return count;
  const auto lacked_gpu = [](const BenchmarkRun& run) {
    return run.id.starts_with("gpu-") && run.status != Status::ok;
  };
  const bool found_none =
      result.devices().empty() && std::any_of(result.benchmarks.begin(), result.benchmarks.end(), lacked_gpu);
  return found_none && result.gpus().empty() ? std::optional(0.0) : std::nullopt;
}

/// Gives nothing unless these cards account for the loss.
std::string lost_cards(const Result& before, const Result& after, std::size_t lost) {
  std::vector<std::string> cards;
  for (const auto& gpu : missing_cards(after, before)) {
    const std::string address = before.fact_text("gpu.pci_address", gpu);
    const std::string model = before.fact_text("gpu.name", gpu);
    cards.push_back((model.empty() ? gpu.text() : model) + (address.empty() ? "" : " at " + address));
  }
  return cards.size() == lost ? " Missing: " + first_few(cards, 4) + "." : "";
}

/// A sentence without its subject; empty where `after` shows no loss.
std::string gpu_loss(const Result& before, const Result& after, const std::string& first_name) {
  const std::size_t had = before.gpus().size();
  const auto found = gpus_found(after);
  if (had == 0) return {};
  if (found && *found >= 0 && *found < static_cast<double>(had)) {
    const auto has = static_cast<std::size_t>(*found);
    return fmt::format("has {}, and {} has {}.{}", has == 0 ? "no usable GPU" : counted(has, "usable GPU"),
                       first_name, had, lost_cards(before, after, had - has));
  }
  // Every run reads the bus, even one that measures no GPU.
  const auto on_bus = after.fact_number("machine.graphics_cards");
  const auto were_on_bus = before.fact_number("machine.graphics_cards");
  if (found || !on_bus || !were_on_bus || *on_bus >= std::min(*were_on_bus, static_cast<double>(had))) return {};
  return fmt::format("has fewer graphics cards on its bus than {}: {:.0f} against {:.0f}.", first_name, *on_bus,
                     *were_on_bus);
}

std::string gpu_loss(const Machine& first, const Machine& machine) {
  const auto has_fewer = [](const Result& a, const Result& b) { return a.gpus().size() < b.gpus().size(); };
  const Result& fullest = *std::max_element(first.runs.begin(), first.runs.end(), has_fewer);
  for (const auto& run : machine.runs) {
    if (std::string loss = gpu_loss(fullest, run, first.name); !loss.empty()) return loss;
  }
  return {};
}

/// Benchmarks that ran on the first machine, and that this one was asked for and could run nowhere.
std::vector<const BenchmarkRun*> lost_benchmarks(const Machine& first, const Machine& machine) {
  const auto not_skipped = [](const Machine& any) {
    std::map<std::string, Status> statuses;
    for (const auto& result : any.runs) {
      for (const auto& run : result.benchmarks) {
        if (run.status != Status::skipped) statuses.try_emplace(run.id, run.status);
      }
    }
    return statuses;
  };
  auto before = not_skipped(first);
  std::erase_if(before, [after = not_skipped(machine)](const auto& run) {
    return run.second != Status::ok || after.contains(run.first);
  });
  std::vector<const BenchmarkRun*> lost;
  for (const auto& run : machine.runs.front().benchmarks) {
    if (before.erase(run.id) > 0) lost.push_back(&run);
  }
  return lost;
}

}  // namespace

void Comparison::add_loss(std::size_t machine, const std::string& what) {
  regressions.push_back(names[machine] + " " + what);
  losses.emplace(machine, what);
}

void add_losses(const std::vector<Machine>& machines, const Basis& basis, Comparison& comparison) {
  const auto is_of_gpus = [](const Row& row) { return row.spec.subject != Subject::machine; };
  const bool covers_gpus = basis.metrics.empty() || std::ranges::any_of(comparison.rows, is_of_gpus);
  for (std::size_t m = 1; m < machines.size(); ++m) {
    const std::string& name = machines[m].name;
    const std::string loss = covers_gpus ? gpu_loss(machines.front(), machines[m]) : "";
    if (!loss.empty()) {
      comparison.add_loss(m, "lacks a GPU");
      comparison.warnings.push_back(fmt::format("{} {}", name, loss));
      comparison.highlights.insert(comparison.highlights.begin(),
                                   fmt::format("{} lacks a GPU that {} has.", name, machines.front().name));
    }
    for (const BenchmarkRun* run : lost_benchmarks(machines.front(), machines[m])) {
      if (!basis.metrics.empty() || (!loss.empty() && run->id.starts_with("gpu-"))) continue;
      comparison.add_loss(m, run->id + " was skipped");
      comparison.warnings.push_back(fmt::format("{} was skipped on {}: {}.", run->id, name, run->reason));
    }
    std::vector<std::string> lacking;
    for (const auto& row : comparison.rows) {
      const bool is_explained = !loss.empty() && row.spec.id.starts_with("gpu.");
      if (row.cells[0] && !row.cells[m] && !is_explained && !contains(lacking, row.spec.id))
        lacking.push_back(row.spec.id);
    }
    if (lacking.empty()) continue;
    comparison.warnings.push_back(fmt::format("{} lacks {} of {}, so no change can show there ({}).", name,
                                              counted(lacking.size(), "figure"), machines.front().name,
                                              first_few(lacking, 3)));
  }
}

Verdict verdict_on(const Row& row, std::size_t machine) {
  const auto& cell = row.cells[machine];
  const Change change = cell && cell->ratio && row.base == 0 ? cell->ratio->change : Change::not_comparable;
  if (change == Change::worse) return Verdict::fail;
  if (change != Change::too_noisy && change != Change::not_comparable) return Verdict::pass;
  return row.spec.headline == Headline::in_specs ? Verdict::inconclusive : Verdict::warn;
}

void add_coverage(Comparison& comparison) {
  for (std::size_t m = 1; m < comparison.names.size(); ++m) {
    const std::size_t judged_before = comparison.judged;
    const std::size_t gaps_before = comparison.not_judged.size();
    for (const auto& row : comparison.rows) {
      if (row.base != 0) continue;
      const Verdict verdict = verdict_on(row, m);
      if (verdict == Verdict::pass || verdict == Verdict::fail) ++comparison.judged;
      if (verdict != Verdict::inconclusive) continue;
      const auto& cell = row.cells[m];
      comparison.not_judged.push_back(fmt::format("{} {} ({})", comparison.names[m],
                                                  subject_of(Unmeasured{row.spec.id, row.on, {}, {}}),
                                                  cell && cell->ratio ? name_of(cell->ratio->change) : "missing"));
    }
    if (comparison.judged == judged_before && comparison.not_judged.size() == gaps_before)
      comparison.not_judged.push_back(comparison.names[m] + " (it has no figure that is comparable and steady)");
  }
}

Verdict Comparison::verdict() const {
  if (!regressions.empty()) return Verdict::fail;
  return not_judged.empty() ? Verdict::pass : Verdict::inconclusive;
}

}  // namespace hwlimits
