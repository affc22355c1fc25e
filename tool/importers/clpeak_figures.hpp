// What clpeak's figures mean, whether they come as text, XML or JSON.
#pragma once

#include "importers/reading.hpp"

namespace hwlimits {

struct ClpeakFigure {
  /// Both as slugs, such as "global_memory_bandwidth" and "float4".
  std::string test;
  std::string row;
  const char* unit;
  double value;
};

struct ClpeakDevice {
  /// As a slug. Before version 2 there was only OpenCL.
  std::string backend = "opencl";
  std::string platform{};
  std::string name{};
  std::string driver{};
  /// Among the back end's devices.
  std::int64_t index = 0;
  /// Only the JSON says.
  std::optional<bool> is_cpu{};
  std::vector<ClpeakFigure> figures{};

  /// `symbol` is such as "GBPS" or "TFLOPS". A figure in an unknown unit is no limit of hardware, and is dropped.
  void add(std::string_view test, std::string_view row, std::string_view symbol, double value);
};

bool is_clpeak_unit(std::string_view symbol);
/// clpeak lists a card once for each driver that reaches it. Here it gets one place, and one driver's figures get
/// our names.
void add_clpeak_devices(std::vector<ClpeakDevice> devices, LogContents& contents);

}  // namespace hwlimits
