#include "machine/network.hpp"

#include <cstdlib>

#include "machine/files.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Empty for a device that is on no PCI bus, such as a virtio one.
std::string pci_address_behind(const Path& device) {
  return keyed_value(read_setting(device / "device/uevent"), "PCI_SLOT_NAME");
}

void read_error_counter(const Path& file, NetworkPort& port) {
  if (const auto count = leading_integer(read_setting(file))) port.errors[file.filename().string()] = *count;
}

/// Documentation/ABI/stable/sysfs-class-infiniband describes these files.
NetworkPort rdma_port(const Path& device, const Path& folder) {
  NetworkPort port{.device = device.filename().string(),
                   .number = static_cast<int>(leading_integer(folder.filename().string()).value_or(1)),
                   .is_up = read_setting(folder / "state").ends_with("ACTIVE"),
                   .link_layer = read_setting(folder / "link_layer"),
                   .firmware = read_setting(device / "fw_ver"),
                   .pci_address = pci_address_behind(device)};
  // Such as "2.5 Gb/sec (1X SDR)". A port that is down shows a default.
  const double gigabits = std::strtod(read_setting(folder / "rate").c_str(), nullptr);
  // Amazon's EFA has neither link layer, and states 100 Gb/s whatever it carries (Linux's efa_verbs.c).
  const bool is_true_rate = port.link_layer == "InfiniBand" || port.link_layer == "Ethernet";
  if (port.is_up && is_true_rate && gigabits > 0) port.rate = gigabits * 1e9 / 8;
  for (const char* counter : {"link_downed", "link_error_recovery", "symbol_error", "port_rcv_errors"})
    read_error_counter(folder / "counters" / counter, port);
  return port;
}

NetworkPort ethernet_port(const Path& folder) {
  NetworkPort port{.device = folder.filename().string(),
                   .is_up = read_setting(folder / "operstate") == "up",
                   .link_layer = "Ethernet",
                   .pci_address = pci_address_behind(folder)};
  // A driver that does not know says -1.
  const std::int64_t megabits = leading_integer(read_setting(folder / "speed")).value_or(0);
  if (port.is_up && megabits > 0) port.rate = static_cast<double>(megabits) * 1e6 / 8;
  read_error_counter(folder / "carrier_down_count", port);
  read_error_counter(folder / "statistics/rx_crc_errors", port);
  return port;
}

bool is_wired_ethernet(const Path& folder) {
  const bool is_wired = has_folder(folder / "device") && !has_folder(folder / "wireless");
  // 1 is ARPHRD_ETHER. IP over InfiniBand has another type, and its port is listed already.
  return is_wired && read_setting(folder / "type") == "1";
}

}  // namespace

std::vector<NetworkPort> network_ports() {
  std::vector<NetworkPort> ports;
  for (const auto& device : list_folder(system_path("/sys/class/infiniband"))) {
    for (const auto& folder : list_folder(device / "ports")) ports.push_back(rdma_port(device, folder));
  }
  for (const auto& folder : list_folder(system_path("/sys/class/net"))) {
    if (is_wired_ethernet(folder)) ports.push_back(ethernet_port(folder));
  }
  return ports;
}

std::map<std::string, Bytes> bytes_sent_by_port() {
  std::map<std::string, Bytes> sent;
  constexpr std::size_t sent_column = 8;
  for (const auto& line : split(read_setting(system_path("/proc/net/dev")), '\n')) {
    const auto colon = line.find(':');
    if (colon == std::string::npos) continue;
    const auto counts = split(line.substr(colon + 1), ' ');
    if (counts.size() > sent_column)
      sent["TCP over " + line.substr(0, colon)] = leading_integer(counts[sent_column]).value_or(0);
  }
  for (const auto& adapter : list_folder(system_path("/sys/class/infiniband"))) {
    for (const auto& port : list_folder(adapter / "ports")) {
      const auto count = [&](const char* file) { return leading_integer(read_setting(port / file)).value_or(0); };
      // InfiniBand counts four-byte words. Intel's irdma has only the last two.
      sent["RDMA over " + adapter.filename().string()] +=
          4 * count("counters/port_xmit_data") + count("hw_counters/tx_bytes") + count("hw_counters/ip4OutOctets") +
          count("hw_counters/ip6OutOctets");
    }
  }
  return sent;
}

}  // namespace hwlimits
