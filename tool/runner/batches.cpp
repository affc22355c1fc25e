#include "runner/batches.hpp"

#include <algorithm>

#include "machine/pci.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// A generous guess at the host memory that a GPU driver takes in each process.
constexpr Bytes driver_memory = 256 * MiB;
/// A driver spins while it waits, and gpu-concurrency has two processes on each card.
constexpr std::size_t spinning_cpus_per_card = 2;

using Batch = std::vector<Step>;

/// The physical card that a step keeps busy. Empty for a step that must run alone: an integrated GPU works in the
/// host's memory, and a device with no address may be a part of any card.
std::string card_of(const Step& step, const Result& inventory) {
  const bool may_have_company = step.plan().solo_share < 1 && step.obstacle().empty();
  if (!may_have_company || inventory.fact_text("gpu.kind", step.on) != "discrete") return {};
  return pci_slot_of(inventory.fact_text("gpu.pci_address", step.on));
}

bool takes_turns(const Step& step) { return step.plan().solo_share > 0; }

std::size_t most_at_once(const Step& step, HostRoom room) {
  const Bytes buffers = step.plan().memory;
  std::size_t most = room.available_memory / 2 / (buffers + driver_memory);
  // A run's buffers take at most a quarter of what is available.
  if (buffers > 0) most = std::min<std::size_t>(most, room.available_memory / 4 / buffers);
  if (step.options.max_memory)
    most = std::min<std::size_t>(most, *step.options.max_memory / (buffers + driver_memory));
  // OpenCL has no way to ask for waits that sleep.
  if (step.on.family() == "opencl" && !takes_turns(step)) most = std::min(most, room.cpus / spinning_cpus_per_card);
  return most;
}

bool may_join(const Batch& batch, const Step& step, const Result& inventory, HostRoom room) {
  const std::string card = card_of(step, inventory);
  const auto gets_along = [&](const Step& other) {
    const std::string other_card = card_of(other, inventory);
    return other.entry.description.id == step.entry.description.id && !other_card.empty() && other_card != card &&
           batch.size() < most_at_once(other, room);
  };
  return !card.empty() && batch.size() < most_at_once(step, room) &&
         std::all_of(batch.begin(), batch.end(), gets_along);
}

void plan_together(Batch& batch, unsigned number, HostRoom room) {
  const auto others = static_cast<double>(batch.size() - 1);
  const bool lacks_cpus = room.cpus < spinning_cpus_per_card * batch.size();
  for (Step& step : batch) {
    step.batch = number;
    step.options.sleep_in_waits = lacks_cpus && !takes_turns(step);
    Plan& plan = step.entry.description.plan;
    const double stretch = 1 + others * plan.solo_share;
    plan.seconds *= stretch;
    plan.repeat_seconds *= stretch;
  }
}

}  // namespace

std::vector<Step> in_batches(const std::vector<Step>& steps, const Result& inventory, HostRoom room) {
  std::vector<Batch> batches;
  for (const Step& step : steps) {
    const auto has_room = [&](const Batch& batch) { return may_join(batch, step, inventory, room); };
    const auto found = std::find_if(batches.begin(), batches.end(), has_room);
    (found != batches.end() ? *found : batches.emplace_back()).push_back(step);
  }
  std::vector<Step> ordered;
  unsigned number = 0;
  for (Batch& batch : batches) {
    if (batch.size() > 1) plan_together(batch, ++number, room);
    append(ordered, batch);
  }
  return ordered;
}

}  // namespace hwlimits
