#include "device/vendor_rules.hpp"

#include <fmt/format.h>

#include <map>

#include "machine/files.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Where cmake/GpuTargets.cmake starts, given CUDA 12.
constexpr int oldest_cuda_architecture = 60;

/// The value of HIP_VISIBLE_DEVICES that leaves only the cards with code.
std::string cards_with_code(const std::vector<DeviceInfo>& devices, const std::vector<std::string>& built) {
  // HIP numbers the cards that are visible, and the variable counts all.
  const auto visible = split(environment("HIP_VISIBLE_DEVICES"), ',');
  std::vector<std::string> numbers;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (contains(built, devices[i].architecture))
      numbers.push_back(i < visible.size() ? visible[i] : std::to_string(i));
  }
  return join(numbers, ",");
}

}  // namespace

std::string why_too_old_for_cuda(int architecture, int oldest_built) {
  if (architecture >= oldest_built) return {};
  if (architecture < oldest_cuda_architecture)
    return fmt::format("is sm_{}, and the CUDA kernels need sm_{}", architecture, oldest_cuda_architecture);
  return fmt::format("is sm_{}, and this build has code from sm_{} on; build with CUDA 12", architecture,
                     oldest_built);
}

void count_compute_units(DeviceInfo& device, const std::string& target) {
  const bool is_rdna = target.starts_with("gfx1");
  const std::string pairing = environment("GPU_ENABLE_WGP_MODE");
  if (!is_rdna || pairing == "0" || pairing == "false") return;
  device.units *= 2;
  if (device.threads_per_unit) *device.threads_per_unit /= 2;
}

void add_amd_design(DeviceInfo& device, const std::string& target) {
  // The vector registers in KiB, from ROCm's table of GPU hardware specifications, which gives RDNA's for a pair.
  static const std::map<std::string, Bytes> register_files{
      {"gfx900", 256},  {"gfx906", 256},  {"gfx908", 256},  {"gfx90a", 512},  {"gfx942", 512},  {"gfx950", 512},
      {"gfx1030", 256}, {"gfx1031", 256}, {"gfx1032", 256}, {"gfx1100", 384}, {"gfx1101", 384}, {"gfx1102", 256}};
  if (register_files.contains(target)) device.registers_per_unit = register_files.at(target) * KiB / 4;
  // An Infinity Cache lies behind the L2 from MI300 and RDNA 2 on, so assume the largest of the family.
  device.last_cache = device.l2_cache;
  if (target.starts_with("gfx94") || target.starts_with("gfx95")) device.last_cache = 256 * MiB;
  if (target.starts_with("gfx1")) device.last_cache = 128 * MiB;
}

void mark_cards_without_code(std::vector<DeviceInfo>& devices, const std::vector<std::string>& built) {
  std::string first_without;
  for (auto& device : devices) {
    if (!contains(built, device.architecture)) {
      device.unusable =
          fmt::format("is {0}, and this build has code for {1} only; add {0} to HWLIMITS_HIP_ARCHITECTURES",
                      device.architecture, join(built, ", "));
      if (first_without.empty()) first_without = device.architecture;
    } else if (!first_without.empty()) {
      device.unusable = fmt::format(
          "gets no kernels, because HIP stops loading them at the {} before it; set HIP_VISIBLE_DEVICES={}",
          first_without, cards_with_code(devices, built));
    }
  }
}

}  // namespace hwlimits
