#include "tracing/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "analysis/statistics.hpp"

namespace hwlimits::tracing {
namespace {

constexpr Address cache_line_bytes = 64;

/// The operands that walk one array.
struct Stream {
  std::vector<const Walk*> walks;
  const OperandLog* log;
  double footprint;

  bool any(bool Access::*property) const {
    return std::ranges::any_of(walks, [&](const Walk* walk) { return walk->operand.access().*property; });
  }
  double stride() const { return std::abs(walks.front()->stride()); }
  /// The share that it touches of the lines that it passes.
  double density() const {
    std::set<Address> lines;
    for (const Walk* walk : walks) lines.insert(*walk->first / cache_line_bytes);
    return std::min(1.0, static_cast<double>(cache_line_bytes * lines.size()) / stride());
  }
  /// Else an iteration may do several rows at once, and the pace does not tell their number.
  bool is_one_row() const {
    return std::ranges::all_of(walks, [&](const Walk* walk) {
      return std::abs(static_cast<std::int64_t>(*walk->first - *walks.front()->first)) <= longest_stride;
    });
  }
};

// Operands a fixed distance apart are one stream if the cache holds what lies between them, as in a stencil.
std::vector<Stream> streams_of(const Glance& example, const OperandLogs& operands, double cache_bytes) {
  std::vector<const Walk*> walks;
  for (const Walk& walk : example.walks) {
    const OperandLog& log = operands.at(walk.operand);
    if (walk.is_sequential() && walk.stride() != 0 && log.pattern() == OperandLog::Pattern::sequential)
      walks.push_back(&walk);
  }
  std::ranges::sort(walks, {}, &Walk::first);
  std::vector<Stream> streams;
  for (const Walk* walk : walks) {
    if (!streams.empty()) {
      const auto distance = static_cast<double>(*walk->first - *streams.back().walks.back()->first);
      if (distance <= std::max<double>(longest_stride, std::min(streams.back().footprint, cache_bytes) / 4)) {
        streams.back().walks.push_back(walk);
        continue;
      }
    }
    const OperandLog& log = operands.at(walk->operand);
    streams.push_back({{walk}, &log, log.footprint()});
  }
  return streams;
}

}  // namespace

// A core whose other hardware thread is busy at times has two speeds. The median would give only one of them, and
// so may a few values that happen to agree.
std::optional<double> agreed(const std::vector<double>& values) {
  constexpr std::size_t fewest = 8;
  if (values.size() < fewest) return {};
  const double middle = median(values);
  const auto within = [&](double factor) {
    std::vector<double> near;
    std::ranges::copy_if(values, std::back_inserter(near), [&](double value) {
      return value == middle || (value / middle <= factor && value / middle >= 1 / factor);
    });
    return near;
  };
  if (2 * within(1.3).size() <= values.size()) return {};
  const std::vector<double> tame = within(2);
  return std::accumulate(tame.begin(), tame.end(), 0.0) / static_cast<double>(tame.size());
}

void OperandLog::add_address(const ThreadSample& sample, Address address) {
  constexpr int address_bits = 48;
  lines_.offer(
      [&] { return (address + (static_cast<Address>(sample.process) << address_bits)) / cache_line_bytes; });
  constexpr std::size_t most_threads = 4096;
  if (latest_.size() > most_threads) latest_.clear();
  const auto [latest, is_new] = latest_.try_emplace(sample.thread, address);
  const auto move = static_cast<std::int64_t>(address - std::exchange(latest->second, address));
  if (!is_new) moves_.offer([&] { return static_cast<double>(move); });
}

void OperandLog::add_walk(const Walk& walk) {
  if (!walk.first) ++votes_[Pattern::unseen];
  if (walk.is_fixed()) ++votes_[Pattern::fixed];
  if (walk.is_sequential()) ++votes_[Pattern::sequential];
  if (!walk.jumps()) return;
  ++votes_[Pattern::jumping];
  jumps_.offer([&] { return static_cast<double>(walk.longest_step); });
}

OperandLog::Pattern OperandLog::pattern() const {
  if (votes_.empty()) return Pattern::unseen;
  return std::ranges::max_element(votes_, {}, [](const auto& vote) { return vote.second; })->first;
}

bool OperandLog::is_ordered() const {
  const auto rising = std::ranges::count_if(moves_.items, [](double move) { return move > 0; });
  const auto falling = std::ranges::count_if(moves_.items, [](double move) { return move < 0; });
  return std::max(rising, falling) >= 3 * std::min(rising, falling);
}

bool OperandLog::stays_in_a_window() const {
  // Even if each jump missed the caches, jumps that all led onwards would come more often than this.
  constexpr double fewest_jumps_a_second = 2e6;
  return !jumps_.items.empty() && pace().value_or(HUGE_VAL) < fewest_jumps_a_second * median(jumps_.items);
}

bool OperandLog::has_enough_addresses() const { return moves_.items.size() >= 8; }

bool OperandLog::stays_close() const {
  return !moves_.items.empty() &&
         std::ranges::all_of(moves_.items, [](double move) { return std::abs(move) < MiB; });
}

double OperandLog::footprint() const {
  std::vector<Address> lines = lines_.items;
  std::ranges::sort(lines);
  std::vector<double> gaps;
  for (std::size_t place = 1; place < lines.size(); ++place)
    gaps.push_back(static_cast<double>(lines[place] - lines[place - 1]));
  if (gaps.empty()) return cache_line_bytes;
  // Where many lines come up again, the share of repeats gives their number, however far apart they lie.
  const auto repeats = static_cast<double>(std::ranges::count(gaps, 0));
  const auto count = static_cast<double>(lines.size());
  if (repeats > count / 4) return cache_line_bytes * (count - repeats) * count / (2 * repeats);
  const double widest = 8 * percentile_of(gaps, 75).value;
  double sum = 1;
  for (const double gap : gaps) sum += gap <= widest ? gap : 0;
  return cache_line_bytes * sum;
}

double OperandLog::reach() const {
  std::vector<double> distances;
  for (const double move : moves_.items) distances.push_back(std::abs(move));
  // Of two random points of a range, a quarter lie more than half of it apart.
  return distances.empty() ? 0 : std::min(footprint(), 2 * percentile_of(distances, 75).value);
}

// An array that is swept between two samples gives moves that have nothing to do with their time, and they
// disagree.
std::optional<double> OperandLog::pace() const {
  std::vector<double> all;
  std::vector<double> brief;
  for (const Slope& slope : slopes_.items) {
    all.push_back(slope.bytes / slope.seconds);
    if (Retrace::suits(slope.seconds)) brief.push_back(all.back());
  }
  auto pace = agreed(all);
  if (!pace) pace = agreed(brief);
  return pace && *pace != 0 ? std::optional(std::abs(*pace)) : std::nullopt;
}

void LoopLog::add(const ThreadSample& sample, const Glance& glance) {
  ++glances;
  regular_glances += glance.is_regular ? 1 : 0;
  idle_glances += glance.is_idle ? 1 : 0;
  const auto worth = [](const Glance& one) {
    return std::pair(one.is_regular, std::ranges::count_if(one.walks, &Walk::is_sequential));
  };
  if (worth(glance) >= worth(example)) example = glance;
  constexpr std::size_t most_threads = 4096;
  if (fixed_lines.size() > most_threads) fixed_lines.clear();
  auto& lines = fixed_lines[sample.thread];
  lines.clear();
  for (const Walk& walk : glance.walks) {
    if (walk.is_fixed()) lines.emplace_back(*walk.first / cache_line_bytes, walk.operand.access().writes);
  }
}

void measure_streams(const LoopLog& loop, const OperandLogs& operands, const profiling::CacheSizes& caches,
                     profiling::Spot& spot) {
  const std::vector<Stream> streams = streams_of(loop.example, operands, caches.last);
  double largest = 0;
  for (const Stream& stream : streams) largest = std::max(largest, stream.footprint);
  double iterations = 0;
  // An operand that roams over much, and is in no stream, moves bytes that nothing here would count.
  bool is_sure = std::ranges::none_of(loop.example.walks, [&](const Walk& walk) {
    const OperandLog& log = operands.at(walk.operand);
    return log.pattern() != OperandLog::Pattern::sequential &&
           log.footprint() > std::max(largest / 4, caches.last / 4) && !log.stays_in_a_window();
  });
  spot.read_rate = 0;
  for (const Stream& stream : streams) {
    spot.data_bytes += stream.footprint;
    // A small array beside a large one stays in the cache, as the vector does in a product with a matrix.
    if (stream.footprint < std::min(largest / 8, caches.last / 4)) continue;
    const auto pace = stream.log->pace();
    is_sure = is_sure && pace;
    const double rate = pace.value_or(0) * stream.density();
    if (stream.any(&Access::reads)) *spot.read_rate += rate;
    if (stream.any(&Access::writes)) spot.write_rate += rate;
    if (!stream.any(&Access::reads) && !stream.any(&Access::bypasses_caches)) spot.allocation_rate += rate;
    if (pace && stream.is_one_row()) iterations = std::max(iterations, *pace / stream.stride());
  }
  if (!is_sure) {
    spot.read_rate.reset();
    return;
  }
  // A pace that leaves a core almost idle is that of an outer loop, which moves on after many sweeps.
  constexpr double fewest_instructions_a_second = 0.3e9;
  const Work work = work_of(loop.example.iteration);
  if (loop.is_mostly_regular() && !work.has_uncounted &&
      iterations * static_cast<double>(loop.example.iteration.size()) > fewest_instructions_a_second) {
    spot.flop_rate = iterations * work.flops;
    spot.access_rate = iterations * work.accessed_bytes;
  }
}

}  // namespace hwlimits::tracing
