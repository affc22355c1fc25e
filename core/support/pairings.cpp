#include "support/pairings.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace hwlimits {

std::size_t pairing_rounds(std::size_t players) { return players < 2 ? 0 : players + players % 2 - 1; }

std::vector<Pairing> pairings_of_round(std::size_t players, std::size_t round) {
  // The circle method: one seat is fixed, and the others face each other across a turning axis.
  const std::size_t circle = pairing_rounds(players);
  if (circle == 0) return {};
  auto stride = static_cast<std::size_t>(static_cast<double>(circle) / std::numbers::phi);
  while (std::gcd(stride, circle) != 1) ++stride;
  const std::size_t axis = round * stride % circle;
  std::vector<Pairing> pairs;
  if (circle < players) pairs.emplace_back(axis, circle);
  for (std::size_t step = 1; step <= circle / 2; ++step)
    pairs.emplace_back(std::minmax({(axis + step) % circle, (axis + circle - step) % circle}));
  return pairs;
}

std::vector<Pairing> near_pairings_of_round(std::size_t players, std::size_t round) {
  std::vector<Pairing> pairs;
  for (std::size_t first = 0, count = 0; first < players; first += count) {
    count = players - first < 8 ? players - first : 4;
    if (round >= pairing_rounds(count)) continue;
    for (const auto& [a, b] : pairings_of_round(count, round)) pairs.emplace_back(first + a, first + b);
  }
  return pairs;
}

}  // namespace hwlimits
