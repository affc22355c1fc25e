#include "device/discovery.hpp"

#include <algorithm>
#include <deque>

#include "device/identity.hpp"
#include "machine/files.hpp"
#include "machine/gpu_monitor.hpp"
#include "machine/library.hpp"
#include "machine/pci.hpp"
#include "machine/programs.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// A back end, loaded and probed on first use: naming cuda:0 must not start the others' drivers.
class Plugin {
 public:
  explicit Plugin(std::string name) : name(std::move(name)), path_(backend_file(this->name)) {}

  const Probe& probe() {
    if (!probe_) probe_ = load();
    return *probe_;
  }
  std::unique_ptr<Device> open(int index) { return backend_->open(index); }

  const std::string name;

 private:
  Probe load() {
    if (!std::filesystem::exists(path_)) return {{}, "not in this build"};
    const Library library(path_.string());
    auto* create = library.find<decltype(hwlimits_new_backend)>("hwlimits_new_backend");
    if (create == nullptr)
      return {
          {},
          fmt::format("its runtime is not installed ({})", library.error().substr(0, library.error().find(':')))};
    try {
      backend_ = create(name.c_str());
      Probe probe = backend_->probe();
      for (std::size_t i = 0; i < probe.devices.size(); ++i) probe.devices[i].id = fmt::format("{}:{}", name, i);
      complete_identities(probe.devices);
      return probe;
    } catch (const Error& error) {
      return {{}, error.what()};
    }
  }

  Path path_;
  /// Never destroyed: at exit the vendor's runtime may be gone already.
  Backend* backend_ = nullptr;
  std::optional<Probe> probe_;
};

/// Native back ends come first.
std::deque<Plugin>& plugins() {
  static auto* all = [] {
    auto* found = new std::deque<Plugin>;
    for (const char* name : {"cuda", "hip", "opencl"}) found->emplace_back(name);
    return found;
  }();
  return *all;
}

Plugin* plugin_for(const std::string& id) {
  const auto found = std::find_if(plugins().begin(), plugins().end(),
                                  [&](const Plugin& plugin) { return plugin.name == backend_of(id); });
  return found == plugins().end() ? nullptr : &*found;
}

std::vector<DeviceInfo> all_devices() {
  std::vector<DeviceInfo> devices;
  for (auto& plugin : plugins()) append(devices, plugin.probe().devices);
  return devices;
}

const char* name_of(DeviceKind kind) {
  if (kind == DeviceKind::cpu) return "cpu";
  return kind == DeviceKind::integrated ? "integrated" : "discrete";
}

std::string label(const DeviceInfo& device) {
  return fmt::format("{} ({}{})", device.id, device.name, device.kind == DeviceKind::cpu ? ", a CPU" : "");
}

/// Why it is not measured by default; empty where nothing stands against it.
std::string objection_to(const DeviceInfo& device) {
  if (!device.unusable.empty()) return device.unusable;
  const std::string variable = hiding_variable(device, plugin_for("hip")->probe().devices);
  return variable.empty() ? "" : fmt::format("is hidden by {}, unless --device names it", variable);
}

std::vector<DeviceInfo> each_gpu_once() {
  std::vector<DeviceInfo> chosen;
  for (const auto& device : all_devices()) {
    const bool seen =
        std::any_of(chosen.begin(), chosen.end(), [&](const auto& other) { return same_card(other, device); });
    if (!seen && objection_to(device).empty() && device.kind != DeviceKind::cpu) chosen.push_back(device);
  }
  return chosen;
}

std::string state_of(Plugin& plugin) {
  std::vector<std::string> devices;
  for (const auto& device : plugin.probe().devices) {
    const std::string objection = objection_to(device);
    devices.push_back(objection.empty() ? label(device) : label(device) + " " + objection);
  }
  return devices.empty() ? plugin.probe().problem : join(devices, ", ");
}

std::string why_no_gpu() {
  std::vector<std::string> reasons;
  for (auto& plugin : plugins()) {
    const auto& devices = plugin.probe().devices;
    const bool only_cpu = !devices.empty() && devices.front().kind == DeviceKind::cpu;
    reasons.push_back(
        plugin.name + ": " +
        (only_cpu ? fmt::format("only a CPU, which --device {} selects", devices.front().id) : state_of(plugin)));
  }
  return fmt::format("no usable GPU ({})", join(reasons, "; "));
}

/// Why a card that has a native back end is measured through OpenCL.
std::string fallback_reason(const DeviceInfo& device) {
  if (backend_of(device.id) != "opencl" || device.kind == DeviceKind::cpu) return {};
  for (const auto& native : all_devices()) {
    if (!native.unusable.empty() && same_card(native, device)) return native.id + " " + native.unusable;
  }
  if (device.vendor == Vendor::other) return {};
  Plugin& native = *plugin_for(device.vendor == Vendor::nvidia ? "cuda" : "hip");
  return native.probe().devices.empty() ? native.name + ": " + native.probe().problem : "";
}

void describe(const DeviceInfo& device, std::vector<Fact>& facts) {
  const auto add = [&](FactId id, Value value) {
    if (value != Value("")) facts.push_back({id, Place(device.id), std::move(value)});
  };
  const auto add_known = [&](FactId id, const auto& value) {
    if (value) add(id, *value);
  };
  add("gpu.name", device.name.empty() ? "unnamed" : device.name);
  add("gpu.kind", name_of(device.kind));
  add("gpu.architecture", device.architecture);
  add("gpu.compute_capability", device.compute_capability);
  add("gpu.driver", device.driver);
  if (has_pci_domain(device)) add("gpu.pci_address", device.pci_address);
  add("gpu.memory", device.memory);
  add("gpu.units", device.units);
  add_known("gpu.unit.threads", device.threads_per_unit);
  add_known("gpu.unit.registers", device.registers_per_unit);
  add_known("gpu.unit.shared_memory", device.shared_memory_per_unit);
  if (device.l2_cache > 0) add("gpu.l2_size", device.l2_cache);
  add_known("gpu.memory_peak", device.memory_peak);
  add_known("gpu.memory_bus_width", device.memory_bus_width);
  add_known("gpu.rated_clock", device.rated_clock);
  add_known("gpu.warp.reported", device.reported_warp);
  add_known("gpu.copy_engines", device.copy_engines);
  add_known("gpu.ecc", device.ecc);
  add_known("gpu.mig", device.mig);
  if (device.has_watchdog) add("gpu.watchdog", true);
  add("gpu.partition", device.partition);
  if (const auto monitor = monitor_gpu(device.pci_address))
    add("gpu.virtualization", monitor->ratings().virtualization);
  add_known("gpu.numa_node", numa_node_of(device.pci_address));
  if (device.behind_pcie) add("pcie.root_port", root_port_of(device.pci_address));
}

/// A card that no back end lists may only be another job's. One that its driver calls lost is not.
void describe_unusable_cards(const std::vector<DeviceInfo>& usable, std::vector<Fact>& facts) {
  if (!std::ranges::all_of(usable, has_pci_domain)) return;
  auto cards = compute_cards();
  std::erase_if(cards, [&](const std::string& card) {
    return std::ranges::any_of(
        usable, [&](const DeviceInfo& gpu) { return pci_slot_of(gpu.pci_address) == pci_slot_of(card); });
  });
  if (cards.empty()) return;
  const auto is_lost = [](const std::string& card) {
    const auto monitor = monitor_gpu(card);
    return monitor && monitor->state().lost;
  };
  const auto lost = std::stable_partition(cards.begin(), cards.end(), is_lost) - cards.begin();
  facts.push_back({"gpu.unusable_cards", host, join(cards, ", ")});
  if (lost > 0) facts.push_back({"gpu.lost_cards", host, lost});
}

}  // namespace

Path backend_file(const std::string& name) {
  Path folder = environment("HWLIMITS_BACKEND_DIR");
  if (folder.empty()) folder = own_libraries();
  return folder / library_file("libhwlimits-" + name + ".so");
}

DeviceInfo device_info(const std::string& id) {
  std::string problem;
  if (Plugin* plugin = plugin_for(id)) {
    for (const auto& device : plugin->probe().devices) {
      if (device.id == id && device.unusable.empty()) return device;
      if (device.id == id) problem = device.unusable;
    }
    if (plugin->probe().devices.empty()) problem = plugin->probe().problem;
  }
  std::vector<std::string> usable;
  for (const auto& device : all_devices()) {
    if (device.unusable.empty()) usable.push_back(label(device));
  }
  throw BadInput(R"(--device: no usable device "{}"{}; this machine has {})", id,
                 problem.empty() ? "" : " (" + problem + ")", usable.empty() ? "none" : join(usable, ", "));
}

void require_devices(const std::vector<std::string>& ids) {
  for (const auto& id : ids) device_info(id);
}

std::unique_ptr<Device> open_device(const std::string& id) {
  device_info(id);
  return plugin_for(id)->open(std::stoi(id.substr(id.find(':') + 1)));
}

std::vector<std::string> default_devices() {
  std::vector<std::string> ids;
  for (const auto& device : each_gpu_once()) ids.push_back(device.id);
  if (ids.empty()) throw Skip("{}", why_no_gpu());
  return ids;
}

std::vector<Fact> device_facts(const std::vector<std::string>& requested, bool list_all) {
  std::vector<Fact> facts;
  for (const auto& id : requested) describe(device_info(id), facts);
  if (!requested.empty()) return facts;

  const auto gpus = each_gpu_once();
  facts.push_back({"gpu.count", host, gpus.size()});
  describe_unusable_cards(gpus, facts);
  if (gpus.empty()) facts.push_back({"gpu.absent_reason", host, why_no_gpu()});
  for (auto& plugin : plugins())
    facts.push_back({FactId("gpu.backend.").member(plugin.name), host, state_of(plugin)});
  for (const auto& device : list_all ? all_devices() : gpus) {
    if (!device.unusable.empty()) continue;
    describe(device, facts);
    if (auto reason = fallback_reason(device); !reason.empty())
      facts.push_back({"gpu.fallback_reason", Place(device.id), reason});
  }
  return facts;
}

}  // namespace hwlimits
