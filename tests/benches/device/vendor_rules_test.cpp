#include "device/vendor_rules.hpp"

#include <gtest/gtest.h>

#include "device/peaks.hpp"
#include "harness/gpu.hpp"

namespace hwlimits {
namespace {

TEST(VendorRules, AdviseCuda12OnlyWhereItWouldHelp) {
  EXPECT_EQ(why_too_old_for_cuda(70, 60), "");
  EXPECT_EQ(why_too_old_for_cuda(75, 75), "");
  EXPECT_EQ(why_too_old_for_cuda(70, 75), "is sm_70, and this build has code from sm_75 on; build with CUDA 12");
  EXPECT_EQ(why_too_old_for_cuda(52, 75), "is sm_52, and the CUDA kernels need sm_60");
}

TEST(VendorRules, CardsThatAreHeldBackGetNoLimitOfTheirArchitecture) {
  const auto has_limit = [](const char* name, const char* precision) {
    DeviceInfo device;
    device.name = name;
    device.architecture = "sm_90";
    return peak_flops(device, precision, 1e9).has_value();
  };
  for (const char* name : {"NVIDIA H20", "NVIDIA H20-3e", "NVIDIA H800 PCIe"}) {
    EXPECT_FALSE(has_limit(name, "fp64")) << name;
    EXPECT_TRUE(has_limit(name, "fp32")) << name;
  }
  for (const char* name : {"NVIDIA H200", "NVIDIA GH200 480GB", "NVIDIA H100 80GB HBM3"})
    EXPECT_TRUE(has_limit(name, "fp64")) << name;
  EXPECT_FALSE(has_limit("NVIDIA CMP 170HX", "fp32"));
}

TEST(VendorRules, AnAmdCardsLastCacheIsItsInfinityCacheAndUnknownRegistersStayUnknown) {
  const auto design_of = [](const char* target) {
    DeviceInfo device;
    device.l2_cache = 4 * MiB;
    add_amd_design(device, target);
    return device;
  };
  EXPECT_EQ(design_of("gfx942").last_cache, 256 * MiB);
  EXPECT_EQ(design_of("gfx1100").last_cache, 128 * MiB);
  EXPECT_EQ(design_of("gfx90a").last_cache, 4 * MiB);
  EXPECT_EQ(design_of("gfx90a").registers_per_unit, 131072U);
  EXPECT_FALSE(design_of("gfx1300").registers_per_unit);
}

TEST(VendorRules, ArraysGrowOnAnApuWithHbmButNotOnALaptop) {
  EXPECT_EQ(streamed_size(DeviceKind::integrated, 3000e9), 4 * GiB);
  EXPECT_EQ(streamed_size(DeviceKind::integrated, 100e9), 0);
  EXPECT_EQ(streamed_size(DeviceKind::discrete, 3000e9), 4 * GiB);
  EXPECT_EQ(streamed_size(DeviceKind::discrete, 100e9), GiB);
}

}  // namespace
}  // namespace hwlimits
