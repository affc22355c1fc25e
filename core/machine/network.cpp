#include "machine/network.hpp"

#include <algorithm>

#include "machine/clock.hpp"
#include "machine/process.hpp"

namespace hwlimits {

std::string NetworkPort::name() const { return is_rdma() ? device + ":" + std::to_string(number) : device; }

bool once_counters_are_current(const std::function<bool()>& holds) {
  // Broadcom's bnxt_re refreshes them once a second, and the kernel keeps any hw_counters for 10 ms.
  for (const double until = now_seconds() + 1.2; !holds(); sleep_for(0.02)) {
    if (now_seconds() > until) return false;
  }
  return true;
}

std::vector<NetworkPort> fabric_ports(std::vector<NetworkPort> ports) {
  const auto keep_if_any = [&](const auto& is_better) {
    if (std::ranges::any_of(ports, is_better)) std::erase_if(ports, std::not_fn(is_better));
  };
  std::erase_if(ports, [](const NetworkPort& port) { return !port.is_up; });
  keep_if_any([](const NetworkPort& port) { return port.is_rdma(); });
  // Ethernet adapters register as RDMA devices too, and Amazon's EFA has no link layer.
  keep_if_any([](const NetworkPort& port) { return port.link_layer != "Ethernet"; });
  double fastest = 0;
  for (const auto& port : ports) fastest = std::max(fastest, port.rate.value_or(0));
  // An RDMA port that has fallen to half its rate is still the fabric's, and must be measured.
  keep_if_any([&](const NetworkPort& port) { return port.rate >= (port.is_rdma() ? fastest / 2 : fastest); });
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
