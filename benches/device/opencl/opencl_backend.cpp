// Lists OpenCL's devices across all platforms.
#include <algorithm>
#include <array>

#include "device/opencl/opencl.hpp"
#include "device/vendor_rules.hpp"
#include "machine/files.hpp"

namespace hwlimits {
namespace {

// Vendor queries from the Khronos registry, which older headers lack.
constexpr cl_device_info pci_bus_info_khr = 0x410F;
constexpr cl_device_info capability_major_nv = 0x4000;
constexpr cl_device_info capability_minor_nv = 0x4001;
constexpr cl_device_info warp_size_nv = 0x4003;
constexpr cl_device_info has_watchdog_nv = 0x4005;
constexpr cl_device_info copy_engines_nv = 0x4007;
constexpr cl_device_info pci_bus_nv = 0x4008;
constexpr cl_device_info pci_slot_nv = 0x4009;
constexpr cl_device_info pci_domain_nv = 0x400A;
constexpr cl_device_info topology_amd = 0x4037;
constexpr cl_device_info board_name_amd = 0x4038;
constexpr cl_device_info wavefront_width_amd = 0x4043;
constexpr cl_device_info shared_memory_per_unit_amd = 0x4047;
constexpr cl_uchar topology_is_pcie_amd = 1;
constexpr cl_int platform_not_found_khr = -1001;

std::string pci_address(cl_device_id device) {
  std::array<cl_uint, 4> parts{};
  if (has_extension(device, "cl_khr_pci_bus_info")) {
    parts = device_value<decltype(parts)>(device, pci_bus_info_khr);
  } else if (has_extension(device, "cl_nv_device_attribute_query")) {
    const auto slot = device_value<cl_uint>(device, pci_slot_nv);
    parts = {device_value<cl_uint>(device, pci_domain_nv), device_value<cl_uint>(device, pci_bus_nv), slot >> 3U,
             slot & 7U};
  } else if (has_extension(device, "cl_amd_device_attribute_query")) {
    const auto topology = device_value<std::array<cl_uchar, 24>>(device, topology_amd);
    // This query has no domain. Its first field says whether the rest is a PCI address.
    if (topology[0] != topology_is_pcie_amd) return {};
    return fmt::format("{:02x}:{:02x}.{:x}", topology[21], topology[22], topology[23]);
  }
  if (parts == decltype(parts){}) return {};
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", parts[0], parts[1], parts[2], parts[3]);
}

Vendor vendor_of(cl_device_id device) {
  const auto pci_vendor = device_value<cl_uint>(device, CL_DEVICE_VENDOR_ID);
  if (pci_vendor == 0x10DE) return Vendor::nvidia;
  return pci_vendor == 0x1002 ? Vendor::amd : Vendor::other;
}

/// The kernels use static functions, and the back end lists a program's kernels. Both came with OpenCL 1.2.
std::string why_unusable(cl_device_id device) {
  if (device_value<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == 0) return "has no kernel compiler";
  for (const std::string old : {"1.0", "1.1"}) {
    if (device_text(device, CL_DEVICE_VERSION).starts_with("OpenCL " + old) ||
        device_text(device, CL_DEVICE_OPENCL_C_VERSION).starts_with("OpenCL C " + old)) {
      return fmt::format("has OpenCL {}, and the kernels need 1.2; install the vendor's driver or Mesa's Rusticl",
                         old);
    }
  }
  return {};
}

void add_vendor_details(cl_device_id device, DeviceInfo& info) {
  if (has_extension(device, "cl_nv_device_attribute_query")) {
    // Older drivers leave the maker out.
    if (!info.name.starts_with("NVIDIA")) info.name = "NVIDIA " + info.name;
    if (const auto warp = device_value<cl_uint>(device, warp_size_nv); warp > 0) info.reported_warp = warp;
    if (const auto engines = device_value<cl_uint>(device, copy_engines_nv); engines > 0)
      info.copy_engines = engines;
    if (const auto major_part = device_value<cl_uint>(device, capability_major_nv); major_part > 0) {
      const auto minor_part = device_value<cl_uint>(device, capability_minor_nv);
      info.compute_capability = fmt::format("{}.{}", major_part, minor_part);
      // The driver does not tell the L2's size, which reaches 96 MB on Ada and 126 MB on Blackwell.
      if (info.compute_capability == "8.9" || major_part >= 10) info.last_cache = 128 * MiB;
    }
    info.has_watchdog = device_value<cl_bool>(device, has_watchdog_nv) != 0;
    info.mig = info.name.find("MIG") != std::string::npos;
  }
  if (has_extension(device, "cl_amd_device_attribute_query")) {
    // Here the device's name is its target, such as "gfx1030".
    count_compute_units(info, info.name);
    add_amd_design(info, info.name.substr(0, info.name.find(':')));
    if (const auto bytes = device_value<cl_uint>(device, shared_memory_per_unit_amd); bytes > 0)
      info.shared_memory_per_unit = bytes;
    if (const auto board = device_text(device, board_name_amd); !board.empty()) info.name = board;
    if (const auto width = device_value<cl_uint>(device, wavefront_width_amd); width > 0)
      info.reported_warp = width;
  }
}

DeviceInfo describe(cl_device_id device) {
  DeviceInfo info;
  info.name = device_text(device, CL_DEVICE_NAME);
  const auto type = device_value<cl_device_type>(device, CL_DEVICE_TYPE);
  const bool unified = device_value<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  info.kind = unified ? DeviceKind::integrated : DeviceKind::discrete;
  // A simulator claims every type at once, and runs on the CPU.
  if ((type & CL_DEVICE_TYPE_CPU) != 0) info.kind = DeviceKind::cpu;
  info.behind_pcie = info.kind == DeviceKind::discrete;
  const auto version = split(device_text(device, CL_DEVICE_VERSION), ' ');
  info.architecture = "OpenCL " + (version.size() > 1 ? version[1] : "");
  const std::string driver = device_text(device, CL_DRIVER_VERSION);
  info.driver = driver.substr(0, driver.find_first_not_of("0123456789."));
  info.pci_address = pci_address(device);
  info.vendor = vendor_of(device);
  info.unusable = why_unusable(device);
  info.memory = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.max_allocation = device_value<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  // Most GPU drivers answer this query with their L1. An answer too large for any L1 is the last cache.
  const Bytes cache = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
  if (info.kind == DeviceKind::cpu || cache > 64 * MiB) info.last_cache = cache;
  info.units = std::max(1U, device_value<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS));
  info.max_block = static_cast<std::uint32_t>(device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  if (const auto megahertz = device_value<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY); megahertz > 1) {
    info.rated_clock = 1e6 * megahertz;
  }
  // ROCm says no for every card, so only NVIDIA's no is believed.
  const bool claims_ecc = device_value<cl_bool>(device, CL_DEVICE_ERROR_CORRECTION_SUPPORT) != 0;
  if (claims_ecc || info.vendor == Vendor::nvidia) info.ecc = claims_ecc;
  add_vendor_details(device, info);
  return info;
}

/// Windows can list every card again, and a software renderer as one more, through a translation to Direct3D.
bool is_translation_layer(cl_platform_id platform) {
  std::array<char, 256> name{};
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
  return name.data() == std::string_view("OpenCLOn12");
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  if (is_translation_layer(platform)) return {};
  cl_uint count = 0;
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_device_id> devices(count);
  CHECKED(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
  return devices;
}

class OpenClBackend : public Backend {
 public:
  Probe probe() override {
#ifdef HWLIMITS_PORTABLE
    // The bundled loader would look for drivers where it was built.
    if (environment("OCL_ICD_VENDORS").empty()) set_environment("OCL_ICD_VENDORS", "/etc/OpenCL/vendors");
#endif
    cl_uint count = 0;
    const cl_int status = clGetPlatformIDs(0, nullptr, &count);
    if (status == platform_not_found_khr || count == 0) return {{}, "no OpenCL driver"};
    std::vector<cl_platform_id> platforms(count);
    CHECKED(clGetPlatformIDs, count, platforms.data(), nullptr);
    Probe probe{{}, "the driver sees no device"};
    for (std::size_t platform = 0; platform < platforms.size(); ++platform) {
      for (cl_device_id device : devices_of(platforms[platform])) {
        devices_.push_back(device);
        probe.devices.push_back(describe(device));
        probe.devices.back().platform = static_cast<int>(platform);
      }
    }
    return probe;
  }

  std::unique_ptr<Device> open(int index) override { return open_opencl_device(devices_.at(index)); }

 private:
  std::vector<cl_device_id> devices_;
};

}  // namespace
}  // namespace hwlimits

hwlimits::Backend* hwlimits_new_backend(const char* /*name*/) { return new hwlimits::OpenClBackend; }
