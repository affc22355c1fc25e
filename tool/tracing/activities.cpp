#include "tracing/activities.hpp"

#include <algorithm>

namespace hwlimits::tracing {
namespace {

using profiling::Activity;
using Kind = Instruction::Kind;

/// In a loop of no more instructions than this for each slow access, the rest hides in the wait for it.
constexpr std::size_t instructions_in_a_wait = 48;
/// Two threads that share a line alternate in about half of their samples.
constexpr double least_sharing = 0.25;

/// These libraries wait by polling, in loops that are too long and too varied to be known by their shape.
bool is_parallel_runtime(const CodeFile& file) {
  constexpr std::array stems{"libmpi.", "libmpich",  "libmpi_", "libopen-pal", "mca_",    "libucp",  "libuct",
                             "libucs.", "libfabric", "libpsm",  "libgomp",     "libomp.", "libiomp5"};
  return std::ranges::any_of(stems,
                             [name = file.short_name()](const char* stem) { return name.starts_with(stem); });
}

/// Linux maps its clock's code into every process.
bool is_clock(const CodeFile& file) { return file.name() == "[vdso]"; }

bool is_any(const std::vector<Site*>& sites, Kind kind) {
  return std::ranges::any_of(sites, [&](const Site* site) { return site->instruction.kind == kind; });
}

}  // namespace

Activities::Activities(Traces& traces) : traces_(traces) {
  double balance = 0;
  for (const Site* site : traces.sampled) balance += is_clock(*site->file) ? site->samples : -2 * site->samples;
  polls_the_clock_ = balance > 0;
}

Activity Activities::call_at(Site* call) const {
  constexpr int farthest_setting = 8;
  Site* earlier = call;
  for (int count = 0; count < farthest_setting && (earlier = earlier->file->before(*earlier)) != nullptr; ++count) {
    const auto& steps = earlier->instruction.steps;
    const auto setting = std::ranges::find(steps, traces_.set.call_number, &Step::to);
    if (setting == steps.end()) continue;
    if (setting->a.from == reg::zero && setting->a.plus == traces_.set.futex_call) return Activity::lock_call;
    if (setting->a.from == reg::zero && setting->a.plus == traces_.set.yield_call) return Activity::yield_call;
    break;
  }
  return is_parallel_runtime(*call->file) ? Activity::lock_call : Activity::system_call;
}

Activities::Finding Activities::at(Site* site) {
  const SiteLog& log = traces_.sites[site];
  const Kind before = log.previous != nullptr ? log.previous->instruction.kind : Kind::plain;
  const auto awaited = traces_.awaited_by(site);
  const OperandLog* addresses = awaited ? &traces_.operands[*awaited] : nullptr;
  if (before == Kind::system_call) return {call_at(log.previous), nullptr};
  if (before == Kind::pause || site->instruction.kind == Kind::pause) return {Activity::spin, nullptr};
  if (polls_the_clock_ && is_clock(*site->file)) return {Activity::spin, nullptr};
  if (site->instruction.kind == Kind::trap) return {Activity::unread, nullptr};
  const auto in_loop = log.loop != nullptr ? activity_of(*log.loop) : std::pair(Activity::core, nullptr);
  const bool may_work = in_loop.first == Activity::stream && log.loop->is_mostly_regular();
  if (is_parallel_runtime(*site->file) && !may_work && before != Kind::atomic) return {Activity::spin, nullptr};
  if (before == Kind::atomic) return {Activity::atomic, addresses};
  if (in_loop.first != Activity::core && in_loop.first != Activity::stream) return in_loop;
  if (addresses == nullptr) return in_loop;
  const auto pattern = addresses->pattern();
  // Where a loop's path has to be guessed, so have the steps of its operands.
  const bool is_steady = addresses->pace() || (log.loop != nullptr && log.loop->is_mostly_regular());
  if (is_steady && (pattern == OperandLog::Pattern::fixed || pattern == OperandLog::Pattern::sequential))
    return in_loop;
  if (addresses->stays_in_a_window()) return in_loop;
  if (!addresses->has_enough_addresses())
    return addresses->stays_close() ? in_loop : std::pair(Activity::unplaced, nullptr);
  const bool is_scattered = pattern == OperandLog::Pattern::jumping || !addresses->is_ordered();
  return is_scattered && addresses->footprint() > traces_.caches.own ? std::pair(Activity::scatter, addresses)
                                                                     : in_loop;
}

Activities::Finding Activities::activity_of(const LoopLog& loop) {
  const auto [known, is_new] = loop_activities_.try_emplace(&loop, Activity::core, nullptr);
  if (!is_new) return known->second;
  const auto& body = loop.example.iteration;
  std::size_t jumping = 0;
  const OperandLog* widest = nullptr;
  bool has_streams = false;
  bool has_unseen = false;
  for (const Walk& walk : loop.example.walks) {
    const OperandLog& log = traces_.operands[walk.operand];
    has_streams = has_streams || log.pattern() == OperandLog::Pattern::sequential;
    has_unseen = has_unseen || walk.operand.access().index == reg::unknown;
    if (log.pattern() != OperandLog::Pattern::jumping || !log.has_enough_addresses()) continue;
    if (log.reach() <= traces_.caches.last / 4 || log.stays_in_a_window()) continue;
    ++jumping;
    if (widest == nullptr || log.reach() > widest->reach()) widest = &log;
  }
  auto& [activity, addresses] = known->second;
  const bool is_short = body.size() <= instructions_in_a_wait;
  if (2 * loop.idle_glances > loop.glances || (is_short && is_any(body, Kind::pause))) {
    activity = Activity::spin;
  } else if (is_short && loop.sharing_samples > least_sharing * loop.samples) {
    activity = Activity::shared_line;
  } else if (body.size() <= instructions_in_a_wait * jumping) {
    activity = Activity::scatter;
    addresses = widest;
  } else if (has_unseen) {
    activity = Activity::unplaced;
  } else if (has_streams) {
    activity = Activity::stream;
  }
  return known->second;
}

}  // namespace hwlimits::tracing
