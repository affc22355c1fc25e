#include "cluster/port_readings.hpp"

#include <sstream>

#include "machine/inventory.hpp"
#include "machine/network.hpp"
#include "protocol/link_report.hpp"

namespace hwlimits {
namespace {

constexpr const char* port_marker = "hwlimits-port";

}  // namespace

std::string port_readings_here() {
  std::vector<std::string> of_fabric;
  for (const auto& port : fabric_ports()) of_fabric.push_back(port.name());
  std::string text;
  for (const auto& port : network_ports()) {
    const double rdma_rate = port.is_rdma() ? port.rate.value_or(0) : 0;
    text += fmt::format("{} {} {} {:d} {}", port_marker, machine_name(), port.name(),
                        contains(of_fabric, port.name()), rdma_rate);
    for (const auto& [counter, count] : port.errors) text += fmt::format(" {} {}", counter, count);
    text += '\n';
  }
  return text;
}

PortReadings port_readings_in(const std::string& output) {
  PortReadings readings;
  for (const auto& line : split(output, '\n')) {
    std::istringstream words(line.substr(std::min(line.find(port_marker), line.size())));
    std::string marker;
    std::string node;
    std::string port;
    PortReading reading;
    if (!(words >> marker >> node >> port >> reading.is_of_fabric >> reading.rdma_rate)) continue;
    for (std::string counter; words >> counter;) words >> reading.errors[counter];
    readings[node][port] = reading;
  }
  return readings;
}

PortReadings read_ports(const SlurmRequest& request, const std::vector<std::string>& nodes) {
  const auto outcomes =
      run_together({stage_command(nodes, "ports", request, StepGpus::none)}, request.link_timeout);
  return outcomes.empty() ? PortReadings() : port_readings_in(outcomes.front().output);
}

std::vector<Metric> error_rises(const PortReadings& before, const PortReadings& after) {
  std::vector<Metric> metrics;
  for (const auto& [node, ports] : before) {
    for (const auto& [port, earlier] : ports) {
      if (!earlier.is_of_fabric || !after.contains(node) || !after.at(node).contains(port)) continue;
      Fields rises;
      std::int64_t total = 0;
      for (const auto& [counter, count] : after.at(node).at(port).errors) {
        // A counter that has been cleared meanwhile says nothing.
        if (!earlier.errors.contains(counter) || count <= earlier.errors.at(counter)) continue;
        rises[counter] = count - earlier.errors.at(counter);
        total += count - earlier.errors.at(counter);
      }
      if (earlier.errors.empty()) continue;
      metrics.push_back({port_errors_id, Place::port(port).in_node(node), exactly(static_cast<double>(total)),
                         unit::number, Better::neither, "Port errors during the link test", link_benchmark, rises});
    }
  }
  return metrics;
}

}  // namespace hwlimits
