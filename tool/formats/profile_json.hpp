// The profile's file: the answers for other programs, and the recordings from which they can be worked out again.
#pragma once

#include "judge/profile/profile.hpp"

namespace hwlimits::profiling {

inline constexpr const char* profile_format = "hwlimits-profile";
inline constexpr int profile_format_version = 1;
inline constexpr Bytes max_profile_bytes = 64 * MiB;

/// The amounts of a spot that are left out of the file where they are 0.
inline constexpr std::array<std::pair<const char*, double Spot::*>, 5> spot_amounts{
    {{"data_bytes", &Spot::data_bytes},
     {"reach_bytes", &Spot::reach_bytes},
     {"write_rate", &Spot::write_rate},
     {"allocation_rate", &Spot::allocation_rate},
     {"access_rate", &Spot::access_rate}}};

std::string profile_as_json(const Profile& profile);
/// Throws BadInput that names `source` and the place of the fault.
Profile parse_profile(std::string_view text, const std::string& source);

}  // namespace hwlimits::profiling
