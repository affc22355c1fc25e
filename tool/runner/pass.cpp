#include "runner/pass.hpp"

#include <chrono>
#include <future>

#include "machine/clock.hpp"
#include "machine/limits.hpp"
#include "machine/turns.hpp"

namespace hwlimits {
namespace {

using Children = std::vector<std::unique_ptr<Child>>;

/// Each child has a thread that reads its output, since one that waited to print would hold up the others' turns.
std::vector<Outcome> finish_all(const Children& children, double deadline, const std::function<void()>& tick) {
  if (children.size() == 1) return {children.front()->finish(deadline, tick)};
  std::vector<std::future<Outcome>> endings;
  for (const auto& child : children)
    endings.push_back(std::async(std::launch::async, [&child, deadline] { return child->finish(deadline); }));
  std::vector<Outcome> outcomes;
  for (auto& ending : endings) {
    while (ending.wait_for(std::chrono::milliseconds(200)) != std::future_status::ready) tick();
    outcomes.push_back(ending.get());
  }
  return outcomes;
}

std::vector<PassOutcome> run_children(const std::vector<Measurement*>& batch, const Topology& topology,
                                      SharedState& shared, std::optional<int> turns,
                                      const std::function<void()>& tick) {
  const auto cpus = ids_of(topology.cpus);
  const auto busy_before = user_and_stolen_seconds(cpus);
  const double kernel_before = kernel_seconds(cpus);
  const double throttled_before = throttled_seconds();
  const double started = now_seconds();
  Children children;
  for (const Measurement* measurement : batch) children.push_back(measurement->start_pass(shared, turns));
  auto endings = finish_all(children, batch.front()->deadline(), tick);

  const double seconds = now_seconds() - started;
  const double throttled = throttled_seconds() - throttled_before;
  std::optional<double> other_load;
  // Without the children's own time, all their work would pass for that of other programs.
  const bool are_counted =
      std::ranges::all_of(endings, [](const Outcome& one) { return one.user_seconds.has_value(); });
  if (const auto busy = user_and_stolen_seconds(cpus); busy && busy_before && are_counted) {
    double others = *busy - *busy_before;
    for (const auto& ending : endings) others -= *ending.user_seconds;
    // Another program may spend its time in page faults or copies. For a disk, a card or a network, though, the
    // kernel's own threads work on the benchmark's behalf.
    const Step& step = batch.front()->step;
    if (step.entry.description.scope == Scope::whole_host && step.plan().scratch == 0) {
      others += kernel_seconds(cpus) - kernel_before;
      for (const auto& ending : endings) others -= ending.kernel_seconds;
    }
    other_load = others / seconds / static_cast<double>(cpus.size());
  }
  std::vector<PassOutcome> outcomes;
  outcomes.reserve(endings.size());
  for (auto& ending : endings) outcomes.push_back({std::move(ending), seconds, other_load, throttled});
  return outcomes;
}

}  // namespace

void run_pass(const std::vector<Measurement*>& batch, const Topology& topology, SharedState& shared,
              const std::function<void()>& tick) {
  const Step& first = batch.front()->step;
  if (!first.obstacle().empty()) {
    for (Measurement* measurement : batch) measurement->record_obstacle();
    return;
  }
  if (batch.front()->is_out_of_time()) {
    for (Measurement* measurement : batch) measurement->record_lack_of_time();
    return;
  }
  const bool in_turns = batch.size() > 1 && first.plan().solo_share > 0;
  const Descriptor turns = in_turns ? new_turns_file() : Descriptor();
  auto outcomes = run_children(batch, topology, shared, in_turns ? std::optional(turns.get()) : std::nullopt, tick);
  for (std::size_t i = 0; i < batch.size(); ++i) {
    // A card that hangs keeps the others waiting for their turn. Only a try alone shows which it was.
    if (in_turns && outcomes[i].child.timed_out && stop_signal() == 0 && !batch[i]->is_out_of_time())
      outcomes[i] = run_children({batch[i]}, topology, shared, std::nullopt, tick).front();
    batch[i]->end_pass(outcomes[i], shared);
  }
}

}  // namespace hwlimits
