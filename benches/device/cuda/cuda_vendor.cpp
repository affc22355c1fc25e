#include "device/nvidia_driver.hpp"
#include "device/runtime/properties.hpp"
#include "device/vendor_rules.hpp"

namespace hwlimits {
namespace {

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

std::string why_none(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (status == cudaErrorStubLibrary || driver == 0) return "no NVIDIA driver";
  if (status == cudaSuccess || status == cudaErrorNoDevice) return "the driver sees no device";
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format("the driver supports CUDA {} and this build needs {}; update the driver",
                       version_text(driver), version_text(CUDART_VERSION));
  }
  return cudaGetErrorString(status);
}

DeviceInfo describe(int index) {
  cudaDeviceProp properties{};
  CHECKED(GetDeviceProperties, &properties, index);
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    return cudaDeviceGetAttribute(&value, which, index) == cudaSuccess ? value : 0;
  };
  DeviceInfo info = info_from(properties, index);
  const int architecture = 10 * properties.major + properties.minor;
  info.architecture = fmt::format("sm_{}", architecture);
  info.compute_capability = fmt::format("{}.{}", properties.major, properties.minor);
  if (const int registers = attribute(cudaDevAttrMaxRegistersPerMultiprocessor); registers > 0)
    info.registers_per_unit = registers;
  if (const int bytes = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor); bytes > 0)
    info.shared_memory_per_unit = bytes;
  info.vendor = Vendor::nvidia;
  info.unusable = why_too_old_for_cuda(architecture, HWLIMITS_OLDEST_ARCHITECTURE);
  info.allocates_from_host = info.kind == DeviceKind::integrated;
  info.driver = nvidia_driver_version();
  info.last_cache = info.l2_cache;
  info.copy_engines = properties.asyncEngineCount;
  info.ecc = properties.ECCEnabled != 0;
  info.has_watchdog = attribute(cudaDevAttrKernelExecTimeout) != 0;
  info.mig = info.name.find("MIG") != std::string::npos;
  if (const int kilohertz = attribute(cudaDevAttrClockRate); kilohertz > 0) info.rated_clock = 1e3 * kilohertz;
  // Jetsons report a clock that is not their memory's.
  if (info.kind == DeviceKind::discrete) {
    info.memory_peak = memory_peak_from(attribute(cudaDevAttrMemoryClockRate), properties.memoryBusWidth);
  }
  if (attribute(cudaDevAttrPageableMemoryAccessUsesHostPageTables) != 0) info.behind_pcie = false;
  return info;
}

}  // namespace

const bool peer_copies_need_access = true;

Probe probe_vendor() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) return {{}, why_none(status)};
  Probe probe;
  for (int index = 0; index < count; ++index) probe.devices.push_back(describe(index));
  return probe;
}

bool has_managed_memory(int device) {
  int has = 0;
  return cudaDeviceGetAttribute(&has, cudaDevAttrManagedMemory, device) == cudaSuccess && has != 0;
}

CompilerNames compiler_names(int device) {
  return {.title = "NVRTC",
          .files = {fmt::format("libnvrtc.so.{}", CUDART_VERSION / 1000), "libnvrtc.so.12"},
          .prefix = "nvrtc",
          .code = "CUBIN",
          .option = "--gpu-architecture=" + describe(device).architecture,
          .loader = "libcuda.so.1",
          .loader_prefix = "cu",
          .launch = "cuLaunchKernel"};
}

void* allocate_pinned_memory(Bytes size) {
  void* memory = nullptr;
  CHECKED(HostAlloc, &memory, size, cudaHostAllocDefault);
  return memory;
}

void free_pinned_memory(void* memory) { cudaFreeHost(memory); }

}  // namespace hwlimits
