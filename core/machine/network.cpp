#include "machine/network.hpp"

#include <algorithm>

namespace hwlimits {

std::string NetworkPort::name() const { return is_rdma() ? device + ":" + std::to_string(number) : device; }

std::vector<NetworkPort> fabric_ports() {
  auto ports = network_ports();
  std::erase_if(ports, [](const NetworkPort& port) { return !port.is_up; });
  const bool has_rdma = !ports.empty() && ports.front().is_rdma();
  std::optional<double> fastest;
  for (const auto& port : ports) fastest = std::max(fastest, port.rate);
  std::erase_if(ports, [&](const NetworkPort& port) { return has_rdma ? !port.is_rdma() : port.rate != fastest; });
  return ports;
}

std::vector<Fact> network_facts() {
  std::vector<Fact> facts;
  for (const auto& port : network_ports()) {
    const auto add = [&](FactId id, const Value& value) {
      if (value != Value("")) facts.push_back({id, port.place(), value});
    };
    add("net.up", port.is_up);
    add("net.rdma", port.is_rdma());
    add("net.link_layer", port.link_layer);
    if (port.rate) add("net.rate", *port.rate);
    add("net.firmware", port.firmware);
    add("net.pci_address", port.pci_address);
  }
  return facts;
}

}  // namespace hwlimits
