#pragma once

#include <map>
#include <string>

#include "support/units.hpp"

namespace hwlimits {

/// The bytes that each network port has sent since boot, under names such as "TCP over eth0" and
/// "RDMA over mlx5_0". Two readings around a transfer show which way it went, whatever library sent it.
std::map<std::string, Bytes> bytes_sent_by_port();

}  // namespace hwlimits
