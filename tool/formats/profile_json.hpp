// The profile's file: the answers for other programs, and the recordings from which they can be worked out again.
#pragma once

#include "judge/profile/profile.hpp"

namespace hwlimits::profiling {

inline constexpr const char* profile_format = "hwlimits-profile";
inline constexpr int profile_format_version = 1;
inline constexpr Bytes max_profile_bytes = 64 * MiB;

std::string profile_as_json(const Profile& profile);
/// Throws BadInput that names `source` and the place of the fault.
Profile parse_profile(std::string_view text, const std::string& source);

}  // namespace hwlimits::profiling
