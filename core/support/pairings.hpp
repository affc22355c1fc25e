// Rounds of disjoint pairs, in which everyone meets everyone once.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace hwlimits {

using Pairing = std::pair<std::size_t, std::size_t>;

std::size_t pairing_rounds(std::size_t players);
/// The smaller number comes first in each pair. Successive rounds lie far apart in the rotation, so the first few
/// are a fair sample of near and far partners.
std::vector<Pairing> pairings_of_round(std::size_t players, std::size_t round);
/// The same within groups of four neighbours, which most likely share a switch. The last few join the four before
/// them, so a group has up to seven rounds.
std::vector<Pairing> near_pairings_of_round(std::size_t players, std::size_t round);

}  // namespace hwlimits
