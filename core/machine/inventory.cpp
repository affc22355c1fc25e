// The facts that every system has.
#include "machine/inventory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "machine/cpu_design.hpp"
#include "machine/files.hpp"
#include "machine/limits.hpp"
#include "machine/memory_modules.hpp"
#include "machine/network.hpp"
#include "machine/pages.hpp"
#include "machine/pci.hpp"
#include "machine/ratings.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::string cpu_model() {
  if (auto model = cpu_field("model name"); !model.empty()) return model;
  if (const auto part = cpu_field("CPU part"); !part.empty()) {
    return fmt::format("Arm implementer {} part {}", cpu_field("CPU implementer"), part);
  }
  return cpu_architecture();
}

/// Only x86 has a flag for a guest. The names are those that systemd-detect-virt knows, and two clouds' own.
bool is_virtual_machine(const Product& product) {
  static const Pattern hypervisor(
      R"((?i)\b(QEMU|KVM|Bochs|OpenStack|KubeVirt|VMware|VirtualBox|Xen|BHYVE|Parallels|Cloud Hypervisor|)"
      R"(Apple Virtualization|Virtual Machine|vServer))");
  static const Pattern cloud("Amazon EC2|Google Compute Engine|Alibaba Cloud ECS");
  const std::string names = product.vendor + " " + product.name;
  // QEMU's host bridge on Arm has Red Hat's number, whatever names a provider has put in the firmware.
  constexpr int red_hat = 0x1B36;
  const auto bridge = pci_path("0000:00:00.0");
  if (is_guest_cpu() || hypervisor.occurs_in(names) || (!bridge.empty() && bridge.front().vendor == red_hat))
    return true;
  // A cloud gives its bare metal the same names, but only that has real memory modules.
  const auto is_real = [](const MemorySlot& slot) { return slot.configured_speed > 0; };
  const bool has_flag = contains(cpu_features(), "fpu") || contains(cpu_features(), "sse2");
  return cloud.occurs_in(names) && !has_flag && product.name.find("metal") == std::string::npos &&
         std::ranges::count_if(firmware_slots(), is_real) < 2;
}

/// SMBIOS's types for portables, laptops, notebooks, sub-notebooks, tablets, convertibles and detachables.
bool is_portable(const Product& product) { return contains(std::array{8, 9, 10, 14, 30, 31, 32}, product.chassis); }

void add_core_facts(std::vector<Fact>& facts, const Cpu& cpu, const Place& place) {
  const CpuId id = CpuId::of(cpu);
  facts.push_back({"cpu.id", place, id.text()});
  facts.push_back({"cpu.design", place, CpuDesign::of(id).name});
  for (int level = 0; level < cache_levels; ++level) {
    const Bytes size = cpu.caches[level].size;
    if (size > 0) facts.push_back({reported_cache_sizes.at(level), place, size});
  }
}

}  // namespace

std::vector<Fact> host_facts(const Topology& topology) {
  std::vector<Fact> facts;
  const auto add = [&](FactId id, Value value) { facts.push_back({id, host, std::move(value)}); };

  std::set<int> packages;
  std::set<int> last_caches;
  for (const auto& cpu : topology.cpus) {
    packages.insert(cpu.package);
    last_caches.insert(cpu.last_cache().instance);
  }
  add("cpu.model", cpu_model());
  add("cpu.architecture", cpu_architecture());
  add("cpu.sockets", packages.size());
  add("cpu.cores", topology.cores().size());
  add("cpu.threads", topology.cpus.size());
  add("cpu.allowed", format_cpu_list(ids_of(topology.cpus)));
  if (const auto quota = cpu_quota()) add("cpu.quota", *quota);
  add("cpu.features", cpu_features());
  add("cpu.last_caches", last_caches.size());

  add_core_facts(facts, topology.cpus.front(), host);
  if (const Cpus kinds = topology.one_of_each_kind(); kinds.size() > 1) {
    for (const auto& cpu : kinds) add_core_facts(facts, cpu, Place::cpu_kind(cpu.kind));
  }
  add("cache.line_size", topology.line_size);
  add("ram.size", installed_memory());
  add("ram.usable", usable_memory());
  if (const auto limit = cgroup_memory_limit()) add("ram.cgroup_limit", *limit);
  add("numa.nodes", topology.nodes.size());

  append(facts, system_facts(topology));
  add("os.page_size", base_page_size());
  const Product product = machine_product();
  const bool is_virtual = is_virtual_machine(product);
  add("machine.virtual", is_virtual);
  add("machine.vendor", product.vendor);
  add("machine.product", product.name);
  add("machine.bios", product.bios);
  if (is_portable(product)) add("machine.portable", true);
  if (const auto cards = graphics_cards()) {
    add("machine.graphics_cards", cards->size());
    add("machine.compute_cards", compute_cards().size());
  }
  append(facts, rating_facts(topology, is_virtual));
  append(facts, network_facts());
  std::erase_if(facts, [](const Fact& fact) { return fact.value == Value(""); });
  return facts;
}

std::string machine_name() {
  const std::string node = environment("SLURMD_NODENAME");
  return node.empty() ? host_name() : node;
}

}  // namespace hwlimits
