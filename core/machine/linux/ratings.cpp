#include "machine/ratings.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <array>
#include <set>

#include "machine/memory_modules.hpp"
#include "machine/pci.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::int64_t whole_number_in(const Path& file) { return leading_integer(read_setting(file)).value_or(0); }

/// In hertz, or 0. Intel's driver gives the first file, and the firmware of AMD's and Arm's servers the second.
double base_clock_of(const Cpu& cpu) {
  const Path folder = system_path(fmt::format("/sys/devices/system/cpu/cpu{}", cpu.id));
  const auto kilohertz = whole_number_in(folder / "cpufreq/base_frequency");
  return 1e3 *
         static_cast<double>(kilohertz > 0 ? kilohertz : 1000 * whole_number_in(folder / "acpi_cppc/nominal_freq"));
}

/// The highest clock that the CPU has, and the highest that the governor is allowed to ask for.
std::vector<Fact> clock_limit_facts(const Cpu& cpu) {
  const Path folder = system_path(fmt::format("/sys/devices/system/cpu/cpu{}/cpufreq", cpu.id));
  std::vector<Fact> facts;
  for (const auto& [id, file] : {std::pair{FactId("cpu.max_clock"), "cpuinfo_max_freq"},
                                 std::pair{FactId("cpu.clock_cap"), "scaling_max_freq"}}) {
    if (const auto kilohertz = whole_number_in(folder / file); kilohertz > 0)
      facts.push_back({id, host, 1e3 * static_cast<double>(kilohertz)});
  }
  return facts;
}

/// Whatever part of it this process may use.
struct WholeMachine {
  WholeMachine() {
    for (const auto& cpu : list_folder(system_path("/sys/devices/system/cpu"))) {
      const std::string threads = read_setting(cpu / "topology/thread_siblings_list");
      if (threads.empty()) continue;
      cores.insert(threads);
      sockets.insert(read_setting(cpu / "topology/physical_package_id"));
    }
  }

  std::set<std::string> cores;
  std::set<std::string> sockets;
};

/// Of most devices. Empty where the kernel is older than 5.11, or hides the folder.
std::string iommu_mode() {
  const Path folder = system_path("/sys/kernel/iommu_groups");
  const auto groups = list_folder(folder);
  if (groups.empty()) return has_folder(folder) ? "off" : "";
  std::size_t translating = 0;
  std::size_t passing = 0;
  for (const auto& group : groups) {
    const std::string type = read_setting(group / "type");
    translating += type.starts_with("DMA") ? 1 : 0;
    passing += type == "identity" ? 1 : 0;
  }
  if (translating + passing == 0) return {};
  return translating > passing ? "translate" : "pass-through";
}

/// Whether the bridge sends its devices' traffic up to the CPU. Only root can read that far into its registers.
std::optional<bool> redirects_peer_traffic(const Path& bridge) {
  // From the PCI Express base specification: the extended capabilities are a list that starts at 0x100.
  constexpr std::uint32_t access_control = 0x000D;
  constexpr std::uint32_t redirect_bits = 0x4 | 0x8;
  const Descriptor registers(open((bridge / "config").c_str(), O_RDONLY | O_CLOEXEC));
  std::uint32_t offset = 0x100;
  for (int hops = 0; offset >= 0x100 && hops < 256; ++hops) {
    std::array<std::uint32_t, 2> words{};
    if (pread(registers.get(), words.data(), sizeof words, offset) != sizeof words) return {};
    if ((words[0] & 0xFFFFU) == access_control) return ((words[1] >> 16U) & redirect_bits) != 0;
    offset = (words[0] >> 20U) & 0xFFCU;
  }
  return false;
}

/// The switch ports above GPUs and InfiniBand adapters that redirect. A root port has no shorter way to offer.
std::optional<int> redirecting_switch_ports() {
  const auto is_bridge = [](const Path& folder) { return read_setting(folder / "class").starts_with("0x0604"); };
  const auto devices = list_folder(system_path("/sys/bus/pci/devices"));
  if (devices.empty()) return {};
  const auto cards = graphics_cards().value_or(std::vector<std::string>{});
  std::set<Path> ports;
  for (const auto& device : devices) {
    if (!contains(cards, device.filename().string()) && !read_setting(device / "class").starts_with("0x0207"))
      continue;
    for (Path port = behind_links(device).parent_path(); is_bridge(port) && is_bridge(port.parent_path());
         port = port.parent_path())
      ports.insert(port);
  }
  int count = 0;
  for (const auto& port : ports) {
    const auto redirects = redirects_peer_traffic(port);
    if (!redirects) return {};
    count += *redirects ? 1 : 0;
  }
  return count;
}

Value memory_lock_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  return limit.rlim_cur == RLIM_INFINITY ? Value("unlimited") : Value(limit.rlim_cur);
}

/// The whole drive's folder in sysfs, past a partition and a logical volume that lies on one. Empty for none.
Path drive_under(const Path& folder) {
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0) return {};
  Path drive =
      behind_links(system_path(fmt::format("/sys/dev/block/{}:{}", major(status.st_dev), minor(status.st_dev))));
  if (drive.empty()) return {};
  if (const auto below = list_folder(drive / "slaves");
      below.size() == 1 && read_setting(drive / "dm/uuid").starts_with("LVM-"))
    drive = behind_links(below.front());
  return whole_number_in(drive / "partition") > 0 ? drive.parent_path() : drive;
}

std::vector<Fact> nvme_facts(const Path& drive) {
  // With the kernel's multipathing, the drive lies beside links to its controllers, and not inside one.
  auto controllers = list_folder(drive.parent_path());
  controllers.push_back(drive.parent_path());
  for (const auto& controller : controllers) {
    if (read_setting(controller / "transport") != "pcie") continue;
    std::vector<Fact> facts{{"disk.kind", host, "nvme"}};
    const auto link = read_link(read_setting(controller / "address"));
    if (link) facts.push_back({"disk.link_bandwidth", host, link->slowest.encoded_rate()});
    if (link && link->slot) {
      const Link best{std::min(link->card.generation, link->slot->generation),
                      std::min(link->card.width, link->slot->width)};
      facts.push_back({"disk.best_link_bandwidth", host, best.encoded_rate()});
    }
    return facts;
  }
  return {};
}

/// A RAID controller's or a USB bridge's disk has no ATA port above it, and so gets no kind.
std::vector<Fact> sata_facts(const Path& drive) {
  Path port = drive;
  while (port.has_relative_path() && !port.filename().string().starts_with("ata")) port = port.parent_path();
  const auto number = leading_integer(replaced(port.filename().string(), "ata", ""));
  if (!number) return {};
  const bool rotates = whole_number_in(drive / "queue/rotational") == 1;
  std::vector<Fact> facts{{"disk.kind", host, rotates ? "hard_disk" : "sata_ssd"}};
  // Such as "6.0 Gbps", at ten bits a byte.
  const std::string speed = read_setting(port / fmt::format("link{0}/ata_link/link{0}/sata_spd", *number));
  if (const double gigabits = std::strtod(speed.c_str(), nullptr); gigabits > 0) {
    facts.push_back({"disk.link_bandwidth", host, gigabits * 1e8});
    facts.push_back({"disk.best_link_bandwidth", host, 600e6});
  }
  return facts;
}

}  // namespace

std::vector<Fact> rating_facts(const Topology& topology, bool is_virtual) {
  std::vector<Fact> facts = clock_limit_facts(topology.cpus.front());
  if (const double clock = base_clock_of(topology.cpus.front()); clock > 0)
    facts.push_back({"cpu.base_clock", host, clock});
  const WholeMachine whole;
  if (!whole.cores.empty()) {
    facts.push_back({"cpu.cores_online", host, whole.cores.size()});
    facts.push_back({"cpu.sockets_online", host, whole.sockets.size()});
  }
  append(facts, memory_module_facts(firmware_slots(), is_virtual, whole.sockets.size()));
  if (const std::string mode = iommu_mode(); !mode.empty()) facts.push_back({"os.iommu", host, mode});
  if (const auto ports = redirecting_switch_ports()) facts.push_back({"pcie.acs_bridges", host, *ports});
  facts.push_back({"os.memory_lock_limit", host, memory_lock_limit()});
  return facts;
}

std::vector<Fact> drive_facts(const Path& folder) {
  const Path drive = drive_under(folder);
  if (drive.empty()) return {};
  return drive.filename().string().starts_with("nvme") ? nvme_facts(drive) : sata_facts(drive);
}

}  // namespace hwlimits
