#include <gtest/gtest.h>

#include "compute/cpu/cpu_peaks.hpp"
#include "compute/cpu/jitter.hpp"

namespace hwlimits {
namespace {

TEST(Jitter, CountsInterruptionsAndNotAChangingClock) {
  std::vector quanta(1000, 5.0);
  std::fill_n(quanta.begin(), 300, 5.5);
  EXPECT_LT(jitter_of(quanta).share, 1e-3);
  quanta[500] = 105;
  quanta[900] = 55;
  EXPECT_DOUBLE_EQ(jitter_of(quanta).share, 150.0 / 5300);
  EXPECT_EQ(jitter_of(quanta).worst, 100);
}

TEST(CpuPeaks, OnlyPartsThatAreSoldBothWaysGoByTheMeasuredWidth) {
  const CpuDesign cascade_lake{"GenuineIntel", 6, 0x55};
  EXPECT_EQ(fma_bits_per_cycle(cascade_lake, true), 1024);
  EXPECT_EQ(fma_bits_per_cycle(cascade_lake, false), 512);
  EXPECT_EQ(fma_bits_per_cycle({"GenuineIntel", 6, 0x8F}, false), 1024);
  EXPECT_EQ(fma_bits_per_cycle({"AuthenticAMD", 0x19, 0x11}, true), 512);
  EXPECT_FALSE(fma_bits_per_cycle({"GenuineIntel", 6, 0x01}, true));
}

}  // namespace
}  // namespace hwlimits
