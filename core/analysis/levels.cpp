#include "analysis/levels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace hwlimits {
namespace {

/// A coarse curve has too few points for a plateau, so its gaps get points on straight lines, on log scales.
std::vector<Point> filled_in(const std::vector<Point>& curve) {
  if (curve.empty()) return {};
  std::vector<Point> filled = curve;
  for (Bytes bytes = 4 * KiB; static_cast<double>(bytes) < curve.back().x; bytes += std::bit_floor(bytes) / 4) {
    const auto size = static_cast<double>(bytes);
    const auto above =
        std::find_if(curve.begin(), curve.end(), [&](const Point& point) { return point.x >= size; });
    if (above->x == size) continue;
    if (above == curve.begin()) {
      // Below a size that any L1 holds, the curve is flat.
      if (above->x <= 32 * KiB) filled.push_back({size, {.value = above->figure.value}});
      continue;
    }
    const Point& below = *(above - 1);
    if (above->x < 1.9 * below.x) continue;
    const double share = std::log(size / below.x) / std::log(above->x / below.x);
    filled.push_back(
        {size, {.value = below.figure.value * std::pow(above->figure.value / below.figure.value, share)}});
  }
  std::sort(filled.begin(), filled.end(), [](const Point& a, const Point& b) { return a.x < b.x; });
  return filled;
}

/// Widens the bracket to sizes that were measured. Nothing where the cache ends in a gap too wide to place it
/// within a factor of 1.5.
std::optional<Figure> between_measured_sizes(Figure capacity, const std::vector<Point>& curve) {
  for (std::size_t i = 0; i + 1 < curve.size(); ++i) {
    const double below = curve[i].x;
    const double above = curve[i + 1].x;
    if (below < capacity.value && capacity.value < above && above > 1.5 * 1.5 * below) return {};
    if (below < capacity.low && capacity.low < above) capacity.low = below;
    if (below < capacity.high && capacity.high < above) capacity.high = above;
  }
  return capacity;
}

/// The quickest L3 caches, such as Sandy Bridge's, take six times as long as their L1.
bool is_quick_as_an_l2(const Plateau& plateau, const Plateau& l1) {
  return plateau.latency.value < 5.5 * l1.latency.value;
}

/// Lion Cove has 192 KiB between its 48 KiB and the L2, at 4, 9 and 17 cycles. That level has no name here, and is
/// left out so that the L2 neither gets its latency nor passes for the L3.
std::vector<Plateau> cache_plateaus(std::vector<Point> curve) {
  const auto fine = find_plateaus(curve, 1.7);
  const auto ends = [&](std::size_t i) { return fine[i].capacity.value_or(Figure{.value = GiB}).value; };
  // The smallest L2 caches with an L3 behind them have 256 KiB.
  const bool has_level_between = fine.size() > 2 && ends(1) < 256 * KiB && is_quick_as_an_l2(fine[2], fine[0]);
  if (!has_level_between) return find_plateaus(curve, min_rise);
  std::erase_if(curve, [&](const Point& point) { return point.x < fine[2].begins; });
  auto plateaus = find_plateaus(curve, min_rise);
  plateaus.insert(plateaus.begin(), fine[0]);
  return plateaus;
}

std::vector<Plateau> plateaus_of(const std::vector<Point>& curve) {
  const auto is_near = [](const Point& below, const Point& above) { return above.x < 1.9 * below.x; };
  if (std::ranges::adjacent_find(curve, is_near) != curve.end()) return cache_plateaus(filled_in(curve));
  auto plateaus = plateaus_between_steps(curve);
  // Below a size that any L1 holds, the curve is flat. But a first level that ends past the largest L1 hides a
  // step.
  if (!plateaus.empty() && curve.front().x <= 32 * KiB) {
    const bool is_l1 = plateaus.front().capacity->low <= 192 * KiB;
    if (!is_l1) return {};
    plateaus.front().begins = std::min<double>(plateaus.front().begins, 16 * KiB);
  }
  return plateaus;
}

}  // namespace

Levels name_levels(const std::vector<Point>& curve) {
  const auto plateaus = plateaus_of(curve);
  Levels levels;
  std::size_t level = 0;
  for (auto plateau : plateaus) {
    // No L1 is under 16 KiB and none is over 192 KiB, so a level that does not show cannot pass on its name.
    if (plateau.begins > 16 * KiB) level = std::max<std::size_t>(level, 1);
    if (plateau.begins > 1 * MiB || (plateau.begins > 384 * KiB && !is_quick_as_an_l2(plateau, plateaus.front())))
      level = std::max<std::size_t>(level, 2);
    // The slowest L2 caches, such as A64FX's, take nine times as long as their L1.
    const bool has_l1 = plateaus.front().begins <= 16 * KiB;
    if (level == 1 && has_l1 && plateau.latency.value > 11 * plateaus.front().latency.value) level = 2;
    if (level == levels.size() || !plateau.capacity || plateau.latency.value > slowest_cache) break;
    plateau.capacity = between_measured_sizes(*plateau.capacity, curve);
    if (plateau.capacity) levels[level] = plateau;
    ++level;
  }
  return levels;
}

std::optional<Plateau> narrow_last_level(const std::vector<Point>& curve, const Levels& levels, Bytes reported) {
  if (!levels[1] || !levels[1]->capacity) return {};
  // At twice its size, the L2 holds at most half.
  const double past_l2 = 2 * levels[1]->capacity->value;
  const auto shoulder =
      std::find_if(curve.begin(), curve.end(), [&](const Point& point) { return point.x >= past_l2; });
  if (shoulder == curve.end() || static_cast<double>(reported) < 2 * past_l2) return {};
  const double latency = shoulder->figure.value;
  const double ram = curve.back().figure.value;
  // So without an L3, at least half the loads there would take as long as RAM.
  const bool lies_between =
      latency > min_rise * levels[1]->latency.value && latency < std::min(slowest_cache, ram / 3);
  if (!lies_between) return {};
  const std::vector beyond(shoulder, curve.end());
  const auto few_miss = first_crossing(beyond, std::lerp(latency, ram, 0.15));
  const auto many_miss = first_crossing(beyond, std::lerp(latency, ram, 0.4));
  if (!few_miss || !many_miss) return {};
  const Figure size = bracketed(few_miss->low.value_or(0), std::sqrt(few_miss->value * many_miss->value),
                                many_miss->high.value_or(0));
  return Plateau{shoulder->x, shoulder->x, shoulder->figure, size};
}

}  // namespace hwlimits
