// Every fact's description. Facts are read and not measured, so they belong to no kernel, and stand here together.
#pragma once

#include <array>
#include <string_view>

#include "result/listed_id.hpp"
#include "support/units.hpp"

namespace hwlimits {

enum class FactType { count, quantity, version, text, list, flag };

/// What becomes of a fact in an anonymised result.
enum class Privacy {
  /// It describes the hardware, and is kept.
  none,
  /// It is a message, or may quote one, and is kept without the names in it.
  scrubbed,
  /// It says whose machine it is, and is left out.
  secret,
  /// It names nodes or switches, which are numbered instead.
  renamed
};

enum class Lifespan {
  /// It tells how the machine is built or set up, so like machines agree in it.
  lasting,
  /// It tells one piece from its like, or one job from the next.
  identity,
  /// It tells what happened during one run.
  run,
  /// It counts faults during one run, so that of two runs the higher value stands.
  fault_count
};

struct FactSpec {
  std::string_view id;
  FactType type;
  /// Only a fact that a spec may name, or a check shows, needs one.
  const char* label = "";
  const char* unit = unit::number;
  Lifespan lifespan = Lifespan::lasting;
  Privacy privacy = Privacy::none;
};

struct FactTable {
  using enum FactType;
  using enum Lifespan;
  static constexpr const char* one = unit::number;

  static constexpr FactSpec rows[] = {
      {"cache.line_size", quantity, "", unit::bytes},
      {"cpu.allowed", text},
      {"cpu.architecture", text, "CPU architecture"},
      {"cpu.base_clock", quantity, "", unit::hertz},
      {"cpu.clock_cap", quantity, "Cap on the CPU's clock", unit::hertz},
      {"cpu.cores", count, "Physical cores"},
      {"cpu.cores_online", count},
      {"cpu.design", text, "CPU design"},
      {"cpu.emulated", flag},
      {"cpu.features", list, "CPU features"},
      {"cpu.frequency_driver", text},
      {"cpu.governor", text, "CPU governor"},
      {"cpu.id", text, "CPU id"},
      {"cpu.last_caches", count},
      {"cpu.max_clock", quantity, "", unit::hertz},
      {"cpu.microcode", text},
      {"cpu.model", text, "CPU"},
      {"cpu.quota", count},
      {"cpu.sockets", count, "CPU sockets"},
      {"cpu.sockets_online", count},
      {"cpu.threads", count, "Logical CPUs"},
      {"l1.reported_size", quantity, "L1 cache", unit::bytes},
      {"l2.reported_size", quantity, "L2 cache", unit::bytes},
      {"l3.reported_size", quantity, "L3 cache", unit::bytes},
      {"numa.nodes", count, "NUMA nodes"},

      {"ram.cgroup_limit", quantity, "", unit::bytes},
      {"ram.channels", count, "Filled memory channels"},
      {"ram.channels_present", count},
      {"ram.empty_channels", text},
      {"ram.least_in_channel", quantity, "Even filling of channels", unit::bytes},
      {"ram.modules", count},
      {"ram.most_in_channel", quantity, "", unit::bytes},
      {"ram.rated_speed", quantity, "", unit::transfers},
      {"ram.size", quantity, "Installed RAM", unit::bytes},
      {"ram.slots", count},
      {"ram.speed", quantity, "Memory speed", unit::transfers},
      {"ram.type", text},
      {"ram.uneven_channels", text},
      {"ram.usable", quantity, "Usable RAM", unit::bytes},

      {"disk.backing", text},
      {"disk.best_link_bandwidth", quantity, "", unit::bandwidth},
      {"disk.file_system", text},
      {"disk.free", quantity, "Free disk space", unit::bytes, run},
      {"disk.kind", text},
      {"disk.link_bandwidth", quantity, "Disk's link", unit::bandwidth},

      {"machine.bios", text},
      {"machine.compute_cards", count},
      {"machine.graphics_cards", count},
      {"machine.on_battery", flag, "On battery"},
      {"machine.portable", flag},
      {"machine.product", text},
      {"machine.vendor", text},
      {"machine.virtual", flag, "Virtual machine"},
      {"os.glibc", version, "glibc"},
      {"os.huge_pages", text, "Transparent huge pages"},
      {"os.iommu", text, "IOMMU mode"},
      {"os.kernel", version, "Kernel version"},
      // Without a limit, it is the word "unlimited".
      {"os.memory_lock_limit", quantity, "Memory-lock limit", unit::bytes},
      {"os.name", text, "Operating system"},
      {"os.page_size", quantity, "", unit::bytes},
      {"os.power_mode", text, "Power mode"},
      {"os.power_plan", text, "Power plan"},

      {"gpu.absent_reason", text, "", one, lasting, Privacy::scrubbed},
      {"gpu.architecture", text, "GPU architecture"},
      {"gpu.backend.", text, "", one, lasting, Privacy::scrubbed},
      {"gpu.compute_capability", version, "Compute capability"},
      {"gpu.copy_engines", count},
      {"gpu.count", count, "GPUs"},
      {"gpu.default_power_limit", quantity, "", unit::watts},
      {"gpu.driver", version, "GPU driver"},
      {"gpu.ecc", flag, "GPU memory with ECC"},
      {"gpu.fallback_reason", text, "", one, lasting, Privacy::scrubbed},
      {"gpu.kind", text, "Kind of GPU"},
      {"gpu.l2_size", quantity, "", unit::bytes},
      {"gpu.lost_cards", count, "GPUs off the bus", one, fault_count},
      {"gpu.memory", quantity, "GPU memory", unit::bytes},
      {"gpu.memory_bus_width", count},
      {"gpu.memory_peak", quantity, "", unit::bandwidth},
      {"gpu.mig", flag, "GPU split by MIG"},
      {"gpu.name", text, "GPU"},
      {"gpu.numa_node", count},
      {"gpu.partition", text},
      {"gpu.pci_address", text, "GPU's PCI address", one, identity, Privacy::secret},
      {"gpu.power_limit", quantity, "GPU power limit", unit::watts},
      {"gpu.probe_fault", text, "", one, lasting, Privacy::scrubbed},
      {"gpu.rated_clock", quantity, "", unit::hertz},
      {"gpu.slowdown_temperature", count},
      {"gpu.unit.registers", count, "Registers of one GPU unit"},
      {"gpu.unit.shared_memory", quantity, "Shared memory of one GPU unit", unit::bytes},
      {"gpu.unit.threads", count, "Threads of one GPU unit"},
      {"gpu.units", count, "GPU compute units"},
      {"gpu.unusable_cards", text, "", one, identity, Privacy::secret},
      {"gpu.virtualization", text},
      {"gpu.warp.reported", count},
      {"gpu.watchdog", flag},
      {"nvlink.links_up", count, "NVLinks up"},
      {"pcie.acs_bridges", count, "PCIe switch ports with ACS"},
      {"pcie.card_generation", count},
      {"pcie.card_width", count},
      {"pcie.generation", count, "PCIe generation"},
      {"pcie.root_port", text, "", one, lasting, Privacy::secret},
      {"pcie.slot_generation", count},
      {"pcie.slot_width", count},
      {"pcie.slowest_hop", text, "", one, identity, Privacy::secret},
      {"pcie.tunnel", flag},
      {"pcie.width", count, "PCIe lanes"},

      {"net.firmware", text},
      {"net.link_layer", text},
      {"net.pci_address", text, "", one, identity, Privacy::secret},
      {"net.rate", quantity, "", unit::bandwidth},
      {"net.rdma", flag},
      {"net.up", flag},
      {"mpi.binding", text},
      {"mpi.hosts", text, "", one, identity, Privacy::secret},
      {"mpi.library", text},
      {"mpi.library_errors", text, "", one, run, Privacy::scrubbed},
      {"mpi.link.rounds", text},
      {"mpi.ranks", count},
      {"mpi.transport", text, "MPI's transport", one, lasting, Privacy::scrubbed},
      {"slurm.configured", text, "", one, identity, Privacy::renamed},
      {"slurm.nodes", text, "", one, identity, Privacy::renamed},
      {"slurm.partial", text, "", one, identity},
      {"slurm.switches", text, "", one, identity, Privacy::renamed},
      {"run.concurrent", flag, "", one, identity},
      {"run.effort", text},
      // A benchmark hands these to its own next pass, and no result keeps them.
      {"note:", text, "", one, run, Privacy::secret},

      {"during.seconds", quantity, "", unit::seconds, run},
      {"during.cpu.at_heat_limit", flag, "CPU at its heat limit", one, fault_count},
      {"during.cpu.throttle_events", count, "CPU throttling for heat", one, fault_count},
      {"during.cpu.throttled_share", count, "", one, fault_count},
      {"during.ram.corrected_errors", count, "Corrected RAM errors", one, fault_count},
      {"during.ram.erring_modules", text, "", one, fault_count},
      {"during.ram.uncorrected_errors", count, "Uncorrected RAM errors", one, fault_count},
      {"during.gpu.polls", count, "", one, run},
      {"during.gpu.brake_polls", count, "", one, run},
      {"during.gpu.clock_setting_polls", count, "", one, run},
      {"during.gpu.heat_polls", count, "", one, run},
      {"during.gpu.power_cap_polls", count, "", one, run},
      {"during.gpu.slowdown_polls", count, "", one, run},
      {"during.gpu.power", quantity, "", unit::watts, run},
      {"during.gpu.temperature", count, "GPU temperature in °C", one, run},
      {"during.gpu.corrected_errors", count, "Corrected GPU memory errors", one, fault_count},
      {"during.gpu.fabric_failed", flag, "GPU outside its NVLink fabric", one, fault_count},
      {"during.gpu.lost", flag, "GPU lost", one, fault_count},
      {"during.gpu.needs_reset", flag, "GPU asks for a reset", one, fault_count},
      {"during.gpu.remap_failed", flag, "GPU row remapping failed", one, fault_count},
      {"during.gpu.remap_pending", flag, "GPU row remapping pending", one, fault_count},
      {"during.gpu.remapped_rows", count, "Newly remapped GPU rows", one, fault_count},
      {"during.gpu.uncorrected_errors", count, "Uncorrected GPU memory errors", one, fault_count},
      {"during.net.errors", count, "Link errors", one, fault_count},
      {"during.net.link_drops", count, "Link drops", one, fault_count},
      {"during.nvlink.crc_errors", count, "NVLink CRC errors", one, fault_count},
      {"during.nvlink.errors", count, "NVLink or xGMI errors", one, fault_count},
      {"during.nvlink.links_lost", count, "", one, fault_count},
      {"during.pcie.replays", count, "PCIe replays", one, fault_count},

      {"burn.answers", count, "", one, run},
      {"burn.broke_off", count, "", one, fault_count},
      {"burn.cpu_share", count, "The burn-in's share of the CPUs", unit::share, run},
      {"burn.matrix_load", count, "", one, run},
      {"burn.memory_size", quantity, "", unit::bytes, run},
      {"burn.paused", quantity, "Pauses of the burn-in", unit::seconds, run},
      {"burn.reads", count, "", one, run},
      {"burn.seconds", quantity, "", unit::seconds, run},
      {"burn.wrong_answers", count, "Wrong answers", one, fault_count},
      {"burn.wrong_reads", count, "Wrong reads from memory", one, fault_count},
  };
};

using FactId = ListedId<FactTable>;

/// From the L1 up.
inline constexpr std::array<FactId, 3> reported_cache_sizes{"l1.reported_size", "l2.reported_size",
                                                            "l3.reported_size"};

/// A fact that only a later version knows is taken for a private text.
const FactSpec& spec_of(FactId id);

}  // namespace hwlimits
