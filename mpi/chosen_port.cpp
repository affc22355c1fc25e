#include "mpi/chosen_port.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "machine/pci.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Each library has its own name for the choice: UCX, Open MPI's own transports, libfabric and MVAPICH.
std::map<const char*, std::string> settings_for(const NetworkPort& port) {
  if (!port.is_rdma())
    return {{"UCX_NET_DEVICES", port.name()},
            {"OMPI_MCA_btl_tcp_if_include", port.name()},
            {"FI_TCP_IFACE", port.name()}};
  return {{"UCX_NET_DEVICES", port.name()},
          {"OMPI_MCA_btl_openib_if_include", port.name()},
          {"FI_VERBS_DEVICE_NAME", port.device},
          {"FI_EFA_IFACE", port.device},
          {"PSM3_NIC", port.device},
          {"MV2_IBA_HCA", port.device}};
}

}  // namespace

Cpus nearest_to_adapter(Cpus cpus, std::size_t adapter) {
  const auto ports = fabric_ports();
  const std::string address = ports.empty() ? "" : ports[adapter % ports.size()].pci_address;
  const auto near = address.empty() ? std::vector<int>() : cpus_near(address);
  std::ranges::stable_partition(cpus, [&](const Cpu& cpu) { return contains(near, cpu.id); });
  return cpus;
}

ChosenPort::ChosenPort(const std::string& name) : sent_(bytes_sent_by_port()) {
  const auto ports = fabric_ports();
  const auto found =
      std::find_if(ports.begin(), ports.end(), [&](const auto& port) { return port.name() == name; });
  if (found == ports.end()) throw Error("the port {} is not up", name);
  port_ = *found;
  adapter_ = found - ports.begin();
  for (const auto& [variable, value] : settings_for(port_)) setenv(variable, value.c_str(), 1);
}

bool ChosenPort::has_carried(Bytes least) {
  auto before = sent_;
  const auto is_shown = [&] {
    sent_ = bytes_sent_by_port();
    const auto rise = [&](const std::string& way) { return sent_[way] - std::min(sent_[way], before[way]); };
    Bytes others = 0;
    for (const auto& port : fabric_ports()) {
      if (port.transport() != port_.transport()) others += rise(port.transport());
    }
    const Bytes own = rise(port_.transport());
    return own >= least && own > 9 * others;
  };
  return port_.is_rdma() ? once_counters_are_current(is_shown) : is_shown();
}

}  // namespace hwlimits
