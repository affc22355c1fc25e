#pragma once

#include <functional>

#include "judge/roofline/roofline.hpp"

namespace hwlimits {

inline constexpr Bytes max_kernel_file_bytes = 32 * MiB;

/// A table of name, flops, bytes and seconds, or Nsight Compute's CSV. Throws BadInput that names the line.
std::vector<UserKernel> parse_kernels(const std::string& text, const std::string& source,
                                      const std::function<void(const std::string&)>& warn = {});

}  // namespace hwlimits
