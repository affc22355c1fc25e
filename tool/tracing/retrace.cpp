#include "tracing/retrace.hpp"

#include <algorithm>

namespace hwlimits::tracing {
namespace {

constexpr double instructions_while_it_runs = 10'000;
/// That is six a cycle at 5 GHz.
constexpr double most_instructions_a_second = 30e9;

}  // namespace

Retrace::Retrace(const std::shared_ptr<const AddressSpace>& space, const ThreadSample& from, ThreadSample to)
    : emulator_(space, space->read, from), goal_(std::move(to)), seconds_(goal_.seconds - from.seconds) {
  run_until(instructions_while_it_runs, 2);
}

void Retrace::run_until(double instructions, int exact_arrivals) {
  for (; instructions_ < instructions && exact_.count < exact_arrivals; ++instructions_) {
    if (emulator_.site() == nullptr || emulator_.has_guessed()) break;
    if (++emulator_.site()->executions == 1) counting_.push_back(emulator_.site());
    emulator_.advance();
    const auto likeness = emulator_.likeness_to(goal_);
    if (likeness == Emulator::Likeness::none) continue;
    Arrivals& arrivals = likeness == Emulator::Likeness::exact ? exact_ : near_;
    if (++arrivals.count > 1) continue;
    collect();
    if (is_sound()) arrivals.until_the_first = executions_;
  }
  collect();
}

// Only the call in which the sample fell has stale values. It does no harm if it is a small part of many such
// calls.
bool Retrace::is_sound() {
  constexpr double most_doubtful_share = 0.1;
  constexpr double fewest_ends = 6;
  const auto executions_of = [&](Site& site) { return executions_.contains(&site) ? executions_.at(&site) : 0; };
  return std::ranges::all_of(emulator_.red_zone().doubtful_loops(), [&](const auto& loop) {
    const auto [branch, share] = loop;
    return share <= most_doubtful_share &&
           std::min(executions_of(branch->next()), executions_of(branch->target())) >= fewest_ends;
  });
}

void Retrace::collect() {
  for (Site* site : std::exchange(counting_, {})) executions_[site] += std::exchange(site->executions, 0);
}

std::optional<Retrace::Executions> Retrace::finish(bool is_loop_proven) {
  run_until(most_instructions_a_second * seconds_, is_loop_proven ? 1 : 2);
  // Where the outermost counter is out of sight the states repeat, and the first arrival proves nothing.
  const Arrivals& best = exact_.count > 0 ? exact_ : near_;
  return best.count == 1 ? best.until_the_first : std::nullopt;
}

}  // namespace hwlimits::tracing
