// The machine's network ports, as the kernel shows them to every user.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "result/result.hpp"
#include "support/units.hpp"

namespace hwlimits {

/// The bytes that each network port has sent since boot, under names such as "TCP over eth0" and
/// "RDMA over mlx5_0". Two readings around a transfer show which way it went, whatever library sent it.
std::map<std::string, Bytes> bytes_sent_by_port();
/// Repeats a test of those counters until it holds, for as long as an RDMA driver may take to refresh them.
bool once_counters_are_current(const std::function<bool()>& holds);

struct NetworkPort {
  /// Such as "mlx5_0" or "eth0".
  std::string device;
  /// Which port of an RDMA device, from 1. 0 for an Ethernet interface.
  int number = 0;
  bool is_up = false;
  /// "InfiniBand" or "Ethernet".
  std::string link_layer{};
  /// In bytes a second, where the link is up and its driver says.
  std::optional<double> rate{};
  std::string firmware{};
  std::string pci_address{};
  /// Since boot, by the kernel's names. Congestion is no error, and is left out.
  std::map<std::string, std::int64_t> errors{};

  bool is_rdma() const { return number > 0; }
  /// As UCX and NCCL write it: "mlx5_0:1" or "eth0".
  std::string name() const;
  Place place() const { return Place::port(name()); }
  /// Its name in bytes_sent_by_port().
  std::string transport() const { return (is_rdma() ? "RDMA over " : "TCP over ") + device; }
};

/// RDMA ports, then Ethernet interfaces that have hardware behind them.
std::vector<NetworkPort> network_ports();
/// Those that MPI would use. Of the ports that are up, InfiniBand comes before other RDMA, and that before plain
/// Ethernet. Far slower ones of the same kind are for management or storage.
std::vector<NetworkPort> fabric_ports(std::vector<NetworkPort> ports = network_ports());
/// net.up, net.rdma, net.link_layer, net.rate, net.firmware and net.pci_address, at each port's place.
std::vector<Fact> network_facts();

}  // namespace hwlimits
