// How much more this user may put in a folder. Only Linux has it.
#pragma once

#include "machine/files.hpp"

namespace hwlimits {

struct Room {
  Bytes bytes = UINT64_MAX;
  std::uint64_t files = UINT64_MAX;
};

/// The least of the free space, which shows a project's quota too, and of what is left of the user's and the
/// group's quotas where the kernel or Lustre's `lfs` tells them.
Room room_in(const Path& folder);

/// Reads what `lfs quota -q` prints.
Room room_in_lustre_quota(const std::string& printed);

}  // namespace hwlimits
