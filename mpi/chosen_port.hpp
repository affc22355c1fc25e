// Sends MPI through one network port of a node that has several.
#pragma once

#include <map>
#include <string>

#include "machine/network.hpp"
#include "machine/topology.hpp"

namespace hwlimits {

/// Puts first the CPUs next to that one of the fabric's ports, counted round. Across the sockets a fast adapter
/// falls far short.
Cpus nearest_to_adapter(Cpus cpus, std::size_t adapter = 0);

class ChosenPort {
 public:
  /// Before MPI starts, which reads its settings once. Throws Error where the node has no such port.
  explicit ChosenPort(const std::string& name);

  /// Its position among the fabric's ports.
  std::size_t adapter() const { return adapter_; }
  /// Whether it has carried nearly all that the node's ports have sent since the last call, and at least `least`. A
  /// library is free to ignore the settings.
  bool has_carried(Bytes least);

 private:
  NetworkPort port_;
  std::size_t adapter_ = 0;
  std::map<std::string, Bytes> sent_;
};

}  // namespace hwlimits
