// CUDA's and HIP's runtime calls differ in little but their prefix, so one device serves both.
#pragma once

#ifdef HWLIMITS_HIP
#include <hip/hip_runtime_api.h>
#define API(name) hip##name
#define API_NAME "hip"
#else
#include <cuda_runtime_api.h>
#define API(name) cuda##name
#define API_NAME "cuda"
#endif

#include "device/device.hpp"
#include "device/runtime/compiler.hpp"
#include "support/error.hpp"

/// Calls the runtime and throws Error, naming the call, unless it succeeds.
#define CHECKED(name, ...) ::hwlimits::require_success(API(name)(__VA_ARGS__), API_NAME #name)

namespace hwlimits {

inline void require_success(API(Error_t) status, const char* call) {
  if (status == API(Success)) return;
  // Otherwise the next launch would report this error again.
  (void)API(GetLastError)();
  throw Error("{} failed: {}", call, API(GetErrorString)(status));
}

/// What differs between the vendors, in cuda/ and hip/.
Probe probe_vendor();
/// Whether a copy between two cards goes through the host unless peer access is on.
extern const bool peer_copies_need_access;
bool has_managed_memory(int device);
CompilerNames compiler_names(int device);
/// With 64-bit addresses, kernels can use its pointer as it is.
void* allocate_pinned_memory(Bytes size);
void free_pinned_memory(void* memory);

}  // namespace hwlimits
