#pragma once

#include "judge/fleet/fleet.hpp"
#include "render/table.hpp"
#include "result/json.hpp"

namespace hwlimits {

/// One sentence.
std::string fleet_headline(const Fleet& fleet, const FleetVerdict& verdict);
std::string fleet_as_text(const Fleet& fleet, const FleetVerdict& verdict, const Style& style);
Json fleet_json(const Fleet& fleet, const FleetVerdict& verdict);

/// What is wrong, a line each, with at most `most_slow` slow figures.
std::vector<std::string> fault_lines(const NodeFault& fault, std::size_t most_slow);
std::vector<std::string> fault_lines(const LinkFault& fault);

}  // namespace hwlimits
