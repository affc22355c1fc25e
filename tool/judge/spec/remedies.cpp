#include "judge/findings/rules.hpp"
#include "judge/spec/check.hpp"
#include "support/pcie_link.hpp"

namespace hwlimits {
namespace {

struct Remedy {
  /// How the ids that it serves start, with spaces between.
  const char* ids;
  /// How the findings start that would name the cause outright.
  const char* findings;
  const char* text;
};

/// The first that fits is taken.
const std::vector<Remedy> remedies{
    {"cpu.features cpu.model cpu.architecture", "",
     "It needs another CPU. In a virtual machine, first pass the host's CPU model through."},
    {"cpu.cores cpu.threads cpu.sockets numa.nodes", "slurm.",
     "Only the CPUs that this process may use count. Lift any taskset, container or job limit, or use a larger "
     "machine."},
    {"cpu.governor os.huge_pages", "", "This is a setting of the system; ask its administrator to change it."},
    {"cpu.core_to_core", "",
     "The cores lie far apart, on several dies or sockets. Use a CPU with fewer dies, or keep the program on one."},
    {"cpu.", "cpu.quota cpu.governor",
     "The CPU is too slow or is held back. Choose a performance power profile, and check the cooling and the mains "
     "supply; otherwise it needs a faster CPU."},
    {"ram.size ram.usable", "", "Add memory, or give the virtual machine more."},
    {"ram.bandwidth numa.bandwidth", "cpu.quota",
     "Memory channels are probably empty or slow. Fill every channel with a module, and set the modules' rated "
     "speed in the BIOS."},
    {"ram. numa. tlb.", "memory.no_huge_pages cpu.governor",
     "Memory answers slowly, as in a virtual machine or at a low clock. Set the modules' rated speed in the BIOS, "
     "or run outside the virtual machine."},
    {"l1. l2. l3.", "cpu.governor cache.",
     "The caches are part of the CPU; unless other programs share them, it needs another CPU."},
    {"fault.minor", "",
     "Page faults cost more under a hypervisor or a sandbox. Run on the bare machine, or turn huge pages on."},
    {"disk. fault.major", "disk.",
     "The disk is too slow. Use a local NVMe drive, or check a folder on a faster disk with --dir."},
    {"gpu.h2d gpu.d2h gpu.duplex gpu.peer pcie.", "pcie.link",
     "The link to the card is the limit. Put the card in the fastest x16 slot, without a riser, and set the link "
     "speed to Auto in the BIOS."},
    {"gpu.driver", "", "Update the GPU's driver."},
    {"gpu.launch", "gpu.fallback",
     "Launch times depend on the CPU, the driver and any hypervisor. Update the driver, and choose a performance "
     "power profile."},
    {"gpu.flops gpu.bandwidth gpu.latency", "gpu.mig gpu.fallback",
     "The GPU is too slow or is held back. Check its power cables, power limit and cooling, and that nothing else "
     "uses it; otherwise it needs a faster GPU."},
    {"gpu.", "gpu.mig", "It needs another GPU."},
    {"mpi.", "mpi.tcp",
     "Check which transport MPI uses (the fact mpi.transport), and that each rank has a core of its own."},
    {"os.", "", "Update the operating system."}};

bool starts_with_any(const std::string& id, const char* starts) {
  const auto list = split(starts, ' ');
  return std::any_of(list.begin(), list.end(), [&](const auto& start) { return id.starts_with(start); });
}

/// Where the link could never carry the rate, says which would.
std::string link_needed(const Requirement& line, const Result& result, const std::string& place) {
  const auto generation = result.fact_number("pcie.generation", place);
  const auto width = result.fact_number("pcie.width", place);
  if (!generation || !width || *generation < 1 || *generation > 6 || *width < 1 || *width > 32 ||
      !line.term.spec.id.ends_with(".pinned"))
    return {};
  // What real copies reach of a link's rate, after packet headers and flow control.
  constexpr double usable = 0.8;
  const Link own{static_cast<int>(*generation), static_cast<int>(*width)};
  for (Link link{own.generation, 16}; link.generation <= 6 && usable * own.encoded_rate() < line.bound;
       ++link.generation) {
    if (usable * link.encoded_rate() < line.bound) continue;
    return fmt::format(
        "The link is PCIe {} x{}, good for about {}; this takes PCIe {} x16. ", generation_name(own.generation),
        own.width, format_quantity(usable * own.encoded_rate(), unit::bandwidth), generation_name(link.generation));
  }
  return {};
}

}  // namespace

std::string remedy_for(const Requirement& line, const Result& result, const std::string& place) {
  const bool caps_a_fact = line.term.kind != TermKind::metric && line.words.empty() &&
                           line.relation != Relation::at_least && line.relation != Relation::above;
  const auto remedy = std::find_if(remedies.begin(), remedies.end(),
                                   [&](const Remedy& one) { return starts_with_any(line.term.spec.id, one.ids); });
  if (remedy == remedies.end() || caps_a_fact)
    return "The machine differs from the spec here; ask the spec's author whether that matters.";
  std::vector<std::string> causes;
  for (const auto& finding : result.findings) {
    if (finding.on == place && starts_with_any(finding.id, remedy->findings) && finding.id != "disk.cached_below")
      causes.push_back(finding.message);
  }
  return link_needed(line, result, place) + (causes.empty() ? remedy->text : join(causes, " "));
}

}  // namespace hwlimits
