#include "machine/topology.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "machine/affinity.hpp"
#include "machine/core_order.hpp"
#include "machine/files.hpp"
#include "machine/hwloc_machine.hpp"
#include "machine/limits.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::vector<hwloc_obj_t> objects(hwloc_obj_type_t type) {
  std::vector<hwloc_obj_t> found;
  for (hwloc_obj_t object = nullptr; (object = hwloc_get_next_obj_by_type(machine(), type, object)) != nullptr;) {
    found.push_back(object);
  }
  return found;
}

bool is_read_from_windows() {
  const char* source = hwloc_obj_get_info_by_name(hwloc_get_root_obj(machine()), "Backend");
  return source != nullptr && source == std::string_view("Windows");
}

CoreTraits traits_of(const Cpu& cpu) {
  CoreTraits traits{.rank = hwloc_cpukinds_get_by_cpuset(machine(), bitmap_of({cpu.id}).get(), 0)};
  if (traits.rank < 0) return traits;
  // There a rank is an efficiency class, which parts designs and not top clocks. Caches alone would miss Zen 4c.
  if (is_read_from_windows()) traits.type = std::to_string(traits.rank);
  unsigned count = 0;
  hwloc_info_s* infos = nullptr;
  hwloc_cpukinds_get_info(machine(), static_cast<unsigned>(traits.rank), nullptr, nullptr, &count, &infos, 0);
  for (const auto& info : std::span(infos, count)) {
    const std::string_view name = info.name;
    if (name == "CoreType") traits.type = info.value;
    if (name == "LinuxCapacity") traits.capacity = leading_integer(info.value).value_or(0);
  }
  return traits;
}

Cpu describe(hwloc_obj_t unit, Bytes& line_size) {
  // Without core objects, each hardware thread counts as a core.
  Cpu cpu{.id = static_cast<int>(unit->os_index), .core = -1 - static_cast<int>(unit->logical_index)};
  for (hwloc_obj_t above = unit->parent; above != nullptr; above = above->parent) {
    const auto index = static_cast<int>(above->logical_index);
    if (above->type == HWLOC_OBJ_CORE) cpu.core = index;
    if (above->type == HWLOC_OBJ_PACKAGE) cpu.package = index;
    if (hwloc_obj_type_is_dcache(above->type) == 0 || above->attr->cache.depth > cache_levels) continue;
    const auto& cache = above->attr->cache;
    // Firmware reports an unknown size as 0 or -1.
    if (cache.size > 0 && cache.size < 2 * GiB) cpu.caches[cache.depth - 1] = {cache.size, index};
    if (cache.depth == 1 && (cache.linesize == 128 || cache.linesize == 256)) line_size = cache.linesize;
  }
  cpu.numa_node = std::max(0, hwloc_bitmap_first(unit->nodeset));
  return cpu;
}

std::vector<NumaNode> numa_nodes() {
  unsigned count = 1;
  hwloc_distances_s* matrix = nullptr;
  hwloc_distances_get_by_type(machine(), HWLOC_OBJ_NUMANODE, &count, &matrix, HWLOC_DISTANCES_KIND_MEANS_LATENCY,
                              0);
  // Windows gives only a node's free pages, and its file cache leaves few of those.
  const bool sizes_known = hwloc_get_root_obj(machine())->total_memory > 0 && !is_read_from_windows();
  const auto all = objects(HWLOC_OBJ_NUMANODE);
  std::vector<NumaNode> nodes;
  for (hwloc_obj_t object : all) {
    NumaNode& node = nodes.emplace_back(NumaNode{static_cast<int>(object->os_index), {}});
    if (sizes_known) node.memory = object->attr->numanode.local_memory;
    if (const auto* package = hwloc_get_ancestor_obj_by_type(machine(), HWLOC_OBJ_PACKAGE, object))
      node.package = static_cast<int>(package->logical_index);
    for (hwloc_obj_t other : all) {
      hwloc_uint64_t there = 0;
      hwloc_uint64_t back = 0;
      if (matrix != nullptr && hwloc_distances_obj_pair_values(matrix, object, other, &there, &back) == 0)
        node.distances[static_cast<int>(other->os_index)] = there;
    }
  }
  if (matrix != nullptr) hwloc_distances_release(machine(), matrix);
  return nodes;
}

template <class Key>
Cpus first_per(const Cpus& cpus, Key Cpu::*key) {
  std::set<Key> seen;
  Cpus firsts;
  for (const auto& cpu : cpus) {
    if (seen.insert(cpu.*key).second) firsts.push_back(cpu);
  }
  return firsts;
}

}  // namespace

Cache Cpu::last_cache() const {
  const auto last = std::find_if(caches.rbegin(), caches.rend(), [](const Cache& cache) { return cache.size > 0; });
  return last == caches.rend() ? Cache{} : *last;
}

Topology Topology::detect() {
  Topology topology;
  topology.is_this_machine = hwloc_topology_is_thissystem(machine()) != 0;
  const Bitmap bound = bitmap_of(allowed_cpus());
  for (hwloc_obj_t unit : objects(HWLOC_OBJ_PU)) {
    if (topology.is_this_machine && hwloc_bitmap_isset(bound.get(), unit->os_index) == 0) continue;
    topology.cpus.push_back(describe(unit, topology.line_size));
  }
  if (topology.cpus.empty()) throw Error("hwloc finds no CPU that this process may use");
  std::vector<CoreTraits> traits;
  for (const auto& cpu : topology.cpus) traits.push_back(traits_of(cpu));
  assign_kinds(topology.cpus, traits);
  sort_for_threads(topology.cpus);

  topology.nodes = numa_nodes();
  if (const auto quota = topology.is_this_machine ? cpu_quota() : std::nullopt) {
    const auto whole = std::max<std::size_t>(1, static_cast<std::size_t>(*quota));
    if (whole < topology.cpus.size()) topology.quota = whole;
  }
  return topology;
}

Cpus Topology::cores() const { return first_per(cpus, &Cpu::core); }
Cpus Topology::busy_cores() const { return first_of(cores(), quota.value_or(cpus.size())); }
Cpus Topology::busy_threads() const { return first_of(cpus, quota.value_or(cpus.size())); }
Cpus Topology::one_of_each_kind() const { return first_per(cpus, &Cpu::kind); }

Cpus Topology::nearest_cores() const {
  Cpus all = cores();
  const Cpu first = all.front();
  std::ranges::stable_sort(all, {}, [&](const Cpu& cpu) {
    return std::tuple(cpu.package != first.package, cpu.last_cache().instance != first.last_cache().instance);
  });
  return first_of(all, busy_cores().size());
}

std::string xml_of(const Topology& topology) {
  hwloc_topology_t copy = nullptr;
  char* text = nullptr;
  int size = 0;
  const bool is_done = hwloc_topology_dup(&copy, machine()) == 0 &&
                       hwloc_topology_restrict(copy, bitmap_of(ids_of(topology.cpus)).get(), 0) == 0 &&
                       hwloc_topology_export_xmlbuffer(copy, &text, &size, 0) == 0;
  std::string xml = is_done ? text : "";
  if (is_done) hwloc_free_xmlbuffer(copy, text);
  if (copy != nullptr) hwloc_topology_destroy(copy);
  if (!is_done) throw Error("hwloc cannot export this machine's topology");
  return xml;
}

std::vector<int> ids_of(const Cpus& cpus) {
  std::vector<int> ids;
  for (const auto& cpu : cpus) ids.push_back(cpu.id);
  return ids;
}

Cpus first_of(Cpus cpus, std::size_t count) {
  cpus.resize(std::min(count, cpus.size()));
  return cpus;
}

Bytes last_cache_total(const Cpus& cpus) {
  std::set<std::pair<int, Bytes>> caches;
  for (const auto& cpu : cpus) caches.emplace(cpu.last_cache().instance, cpu.last_cache().size);
  Bytes total = 0;
  for (const auto& cache : caches) total += cache.second;
  return total;
}

std::string format_cpu_list(const std::vector<int>& ids) {
  const Bitmap bitmap = bitmap_of(ids);
  std::string text(hwloc_bitmap_list_snprintf(nullptr, 0, bitmap.get()), ' ');
  hwloc_bitmap_list_snprintf(text.data(), text.size() + 1, bitmap.get());
  return text;
}

std::vector<int> parse_cpu_list(const std::string& text) {
  const Bitmap bitmap = bitmap_of({});
  // An open range, such as "4-", has no end and so no weight.
  const bool is_list =
      hwloc_bitmap_list_sscanf(bitmap.get(), text.c_str()) == 0 && hwloc_bitmap_weight(bitmap.get()) > 0;
  return is_list ? members_of(bitmap) : std::vector<int>{};
}

Pin::Pin(const std::vector<int>& cpu_ids) : earlier_(thread_binding()) {
  const std::vector<int> bound = bind_thread(cpu_ids);
  if (bound.empty()) throw Skip("cannot pin a thread to CPU {}: {}", format_cpu_list(cpu_ids), last_error_text());
  if (format_cpu_list(thread_binding()) != format_cpu_list(bound))
    throw Skip("pinning a thread to CPU {} had no effect", format_cpu_list(cpu_ids));
}

Pin::~Pin() { bind_thread(earlier_); }

}  // namespace hwlimits
