#include "device/peaks.hpp"

#include <map>

namespace hwlimits {

std::optional<double> peak_flops(const DeviceInfo& device, const std::string& precision,
                                 std::optional<double> clock) {
  // FLOP per clock and multiprocessor, from the CUDA programming guide's throughput table and NVIDIA's
  // architecture papers. Rates that differ between products of one architecture are left out.
  static const std::map<std::string, std::map<std::string, double>> rates{
      {"sm_60", {{"fp64", 64}, {"fp32", 128}, {"fp16", 256}}},
      {"sm_61", {{"fp64", 8}, {"fp32", 256}}},
      {"sm_70", {{"fp64", 64}, {"fp32", 128}, {"fp16", 256}}},
      {"sm_75", {{"fp64", 4}, {"fp32", 128}, {"fp16", 256}}},
      {"sm_80", {{"fp64", 64}, {"fp32", 128}, {"fp16", 512}, {"matrix.fp16", 2048}}},
      {"sm_86", {{"fp64", 4}, {"fp32", 256}}},
      {"sm_89", {{"fp64", 4}, {"fp32", 256}}},
      {"sm_90", {{"fp64", 128}, {"fp32", 256}, {"fp16", 512}, {"matrix.fp16", 4096}}},
      {"sm_100", {{"fp64", 128}, {"fp32", 256}, {"matrix.fp16", 8192}}},
      {"sm_120", {{"fp64", 4}, {"fp32", 256}}}};
  const auto architecture = rates.find(device.architecture);
  if (!clock || architecture == rates.end() || !architecture->second.contains(precision)) return {};
  return architecture->second.at(precision) * device.units * *clock;
}

}  // namespace hwlimits
