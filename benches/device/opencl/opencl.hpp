#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <map>
#include <memory>
#include <string>

#include "device/device.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

/// Calls OpenCL and throws Error, naming the call, unless it succeeds.
#define CHECKED(function, ...) ::hwlimits::require_cl(function(__VA_ARGS__), #function)
/// The same for calls that return an object and take the status last.
#define CREATED(function, ...) ::hwlimits::create_cl(#function, function, __VA_ARGS__)

namespace hwlimits {

inline void require_cl(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  const bool no_room = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
  throw Error("{} failed with OpenCL error {}{}", call, status, no_room ? " (out of memory)" : "");
}

template <class Function, class... Parameters>
auto create_cl(const char* call, Function function, Parameters... parameters) {
  cl_int status = CL_SUCCESS;
  auto* object = function(parameters..., &status);
  require_cl(status, call);
  return object;
}

/// Zero where the device does not answer.
template <class Scalar>
Scalar device_value(cl_device_id device, cl_device_info which) {
  Scalar value{};
  return clGetDeviceInfo(device, which, sizeof value, &value, nullptr) == CL_SUCCESS ? value : Scalar{};
}

inline std::string device_text(cl_device_id device, cl_device_info which) {
  std::size_t size = 0;
  if (clGetDeviceInfo(device, which, 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  CHECKED(clGetDeviceInfo, device, which, size, text.data(), nullptr);
  return trim(text);
}

inline bool has_extension(cl_device_id device, const std::string& name) {
  return contains(split(device_text(device, CL_DEVICE_EXTENSIONS), ' '), name);
}

std::unique_ptr<Device> open_opencl_device(cl_device_id device);

/// The text of dialect.h and of each kernel file, by stem. The build generates this.
const std::map<std::string, std::string>& kernel_sources();

}  // namespace hwlimits
