#pragma once

#include <bit>

#include "harness/gpu.hpp"

namespace hwlimits {

/// The largest power of two up to `wanted` of which `count` host buffers fit the memory budget.
inline Bytes host_buffer_size(const Lab& lab, Bytes wanted, unsigned count) {
  const Bytes size = std::bit_floor(std::min(wanted, lab.memory_budget / count));
  if (size < MiB) throw Skip("the memory limit leaves no room for transfer buffers");
  return size;
}

/// The same, where `count` device buffers must fit as well. Those of a CPU or an integrated GPU are host memory
/// too.
inline Bytes transfer_size(const Gpu& gpu, Bytes wanted, unsigned count) {
  const unsigned on_host = gpu.info.kind == DeviceKind::discrete ? count : 2 * count;
  return gpu.fitting_size(host_buffer_size(gpu.lab, wanted, on_host), count);
}

}  // namespace hwlimits
