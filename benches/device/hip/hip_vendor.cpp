#include <algorithm>

#include "device/runtime/properties.hpp"
#include "device/vendor_rules.hpp"
#include "machine/files.hpp"

namespace hwlimits {
namespace {

DeviceInfo describe(int index) {
  hipDeviceProp_t properties{};
  CHECKED(GetDeviceProperties, &properties, index);
  DeviceInfo info = info_from(properties, index);
  const std::string target = properties.gcnArchName;
  info.architecture = target.substr(0, target.find(':'));
  info.vendor = Vendor::amd;
  count_compute_units(info, info.architecture);
  info.driver = read_setting(system_path("/sys/module/amdgpu/version"));
  add_amd_design(info, info.architecture);
  if (properties.maxSharedMemoryPerMultiProcessor > 0)
    info.shared_memory_per_unit = properties.maxSharedMemoryPerMultiProcessor;
  if (target.find("sramecc") != std::string::npos) info.ecc = target.find("sramecc+") != std::string::npos;
  if (properties.clockRate > 0) info.rated_clock = 1e3 * properties.clockRate;
  // The reported clock gives the data rate for HBM2 only.
  if (info.architecture == "gfx908" || info.architecture == "gfx90a")
    info.memory_peak = memory_peak_from(properties.memoryClockRate, properties.memoryBusWidth);
  return info;
}

}  // namespace

// HIP stages a copy only where the cards have no path between them (ROCm/clr, submitCopyMemoryP2P).
const bool peer_copies_need_access = false;

Probe probe_vendor() {
  const auto exists = [](const char* device_file) { return std::filesystem::exists(system_path(device_file)); };
  if (!exists("/dev/kfd") && !exists("/dev/dxg")) return {{}, "no AMD driver"};
  int count = 0;
  const hipError_t status = hipGetDeviceCount(&count);
  if (status == hipErrorNoDevice || (status == hipSuccess && count == 0)) {
    return {{}, "the driver sees no device; this user may need to join the render group"};
  }
  require_success(status, "hipGetDeviceCount");
  Probe probe;
  for (int index = 0; index < count; ++index) probe.devices.push_back(describe(index));
  mark_cards_without_code(probe.devices, split(HWLIMITS_HIP_ARCHITECTURES, ' '));
  return probe;
}

bool has_managed_memory(int device) {
  int has = 0;
  return hipDeviceGetAttribute(&has, hipDeviceAttributeManagedMemory, device) == hipSuccess && has != 0;
}

CompilerNames compiler_names(int /*device*/) {
  // It compiles for the current card, with that card's features. Before ROCm 5.3 it is a part of the runtime.
  const std::string release = std::to_string(HIP_VERSION_MAJOR);
  return {.title = "hipRTC",
          .files = {"libhiprtc.so." + release, "libamdhip64.so." + release},
          .prefix = "hiprtc",
          .code = "Code",
          .option = "-O3",
          .loader = "libamdhip64.so." + release,
          .loader_prefix = "hip",
          .launch = "hipModuleLaunchKernel"};
}

void* allocate_pinned_memory(Bytes size) {
  void* memory = nullptr;
  CHECKED(HostMalloc, &memory, size, hipHostMallocDefault);
  return memory;
}

void free_pinned_memory(void* memory) { (void)hipHostFree(memory); }

}  // namespace hwlimits
