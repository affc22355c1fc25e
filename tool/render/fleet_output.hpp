#pragma once

#include "judge/fleet/fleet.hpp"
#include "render/table.hpp"

namespace hwlimits {

/// One sentence.
std::string fleet_headline(const Fleet& fleet, const FleetVerdict& verdict);
std::string fleet_as_text(const Fleet& fleet, const FleetVerdict& verdict, const Style& style);
/// `with_figures` adds every node's and link's values, for drawing.
std::string fleet_as_json(const Fleet& fleet, const FleetVerdict& verdict, bool with_figures);

}  // namespace hwlimits
