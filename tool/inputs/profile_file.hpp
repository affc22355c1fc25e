#pragma once

#include "judge/profile/profile.hpp"
#include "machine/files.hpp"

namespace hwlimits {

/// Whether a regular file calls itself a profile. A pipe cannot be read twice, so it never does.
bool is_profile_file(const Path& file);
/// From its own file, or from a support file that holds one.
profiling::Profile load_profile(const Path& file);
/// It reads the file once, which may be a pipe.
std::variant<Result, profiling::Profile> load_result_or_profile(const Path& file);

}  // namespace hwlimits
