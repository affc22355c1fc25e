#pragma once

namespace hwlimits {

/// Makes a compiled CUDA or HIP kernel known by name. Hidden, so that each back end keeps its own table.
__attribute__((visibility("hidden"))) bool register_kernel(const char* name, const void* function);

}  // namespace hwlimits
