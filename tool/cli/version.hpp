#pragma once

namespace hwlimits {

/// The build generates these.
extern const char* const version;
extern const char* const commit;

}  // namespace hwlimits
