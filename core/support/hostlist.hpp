// Slurm's notation for many nodes, such as "node[017,203-204],login".
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hwlimits {

inline constexpr std::size_t max_hosts = 200'000;

/// Sorted, without repeats.
std::string format_hostlist(std::vector<std::string> names);
/// In the list's own order. Throws BadInput.
std::vector<std::string> parse_hostlist(std::string_view text);

}  // namespace hwlimits
