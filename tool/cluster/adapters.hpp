#pragma once

#include "cluster/port_readings.hpp"

namespace hwlimits {

/// Measures each port of the nodes that have several, against the port of the same name on up to three like nodes.
/// Left to itself, MPI would use one of them, or hide a slow one behind the rest. Returns what it could not do, a
/// sentence each. Throws Skip where it cannot start.
std::vector<std::string> measure_adapters(const SlurmRequest& request, const Fleet& fleet,
                                          const PortReadings& ports, const std::vector<std::string>& blamed);

}  // namespace hwlimits
