#pragma once

#include <string>
#include <vector>

#include "machine/topology.hpp"
#include "result/result.hpp"

namespace hwlimits {

/// Everything that can be read about the host without measuring and without root.
std::vector<Fact> host_facts(const Topology& topology);

std::string host_name();
/// The Slurm node name, else the host name.
std::string machine_name();
/// A field of /proc/cpuinfo, such as "vendor_id"; empty where there is none.
std::string cpu_field(const std::string& key);
/// The instruction set extensions that both the CPU and the OS support, under Linux's names.
std::vector<std::string> cpu_features();
/// Asks the OS for the AMX tile state. False where the CPU or the kernel has none.
bool enable_matrix_tiles();

}  // namespace hwlimits
