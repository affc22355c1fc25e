#include "device/nvidia_driver.hpp"

#include <array>

#include "machine/files.hpp"
#include "machine/library.hpp"

namespace hwlimits {
namespace {

/// Calls an NVML function by name, since its header is not part of every CUDA install. They return 0 on success.
template <class... Parameters>
bool call(const char* name, Parameters... parameters) {
  static const Library library("libnvidia-ml.so.1");
  static const bool ready = [] {
    auto* start = library.find<int()>("nvmlInit_v2");
    return start != nullptr && start() == 0;
  }();
  auto* function = library.find<int(Parameters...)>(name);
  return ready && function != nullptr && function(parameters...) == 0;
}

}  // namespace

std::string nvidia_driver_version() {
  if (auto version = read_setting(system_path("/sys/module/nvidia/version")); !version.empty()) return version;
  std::array<char, 96> version{};
  return call("nvmlSystemGetDriverVersion", version.data(), unsigned{version.size()}) ? version.data() : "";
}

std::optional<LinkState> nvidia_link(const std::string& pci_address) {
  void* card = nullptr;
  if (!call("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &card)) return {};
  const auto read = [&](const char* name) {
    unsigned value = 0;
    return call(name, card, &value) ? static_cast<int>(value) : 0;
  };
  const Link current{read("nvmlDeviceGetCurrPcieLinkGeneration"), read("nvmlDeviceGetCurrPcieLinkWidth")};
  if (current.generation == 0 || current.width == 0) return {};
  return LinkState{.slowest = current,
                   .card = {std::max(current.generation, read("nvmlDeviceGetGpuMaxPcieLinkGeneration")),
                            std::max(current.width, read("nvmlDeviceGetMaxPcieLinkWidth"))}};
}

}  // namespace hwlimits
