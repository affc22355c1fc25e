// Finds the back ends and their devices, and chooses which to measure.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "machine/files.hpp"
#include "result/result.hpp"

namespace hwlimits {

/// Where the back end of that name, such as "cuda", lies if this build has it.
Path backend_file(const std::string& name);

/// Facts about the devices that `requested` names or, with none named, about each GPU once, through its native
/// back end where that works. With `list_all`, about every usable device. Throws BadInput for an unknown id.
std::vector<Fact> device_facts(const std::vector<std::string>& requested, bool list_all = false);

/// Throws Skip, with each back end's reason, where there is no GPU.
std::vector<std::string> default_devices();
/// Throws BadInput that lists the devices that exist.
void require_devices(const std::vector<std::string>& ids);

DeviceInfo device_info(const std::string& id);
std::unique_ptr<Device> open_device(const std::string& id);

}  // namespace hwlimits
