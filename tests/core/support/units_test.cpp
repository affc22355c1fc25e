#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "support/error.hpp"
#include "support/pcie_link.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

TEST(Link, RatesFollowTheLineEncoding) {
  EXPECT_DOUBLE_EQ((Link{1, 16}).encoded_rate(), 4e9);
  EXPECT_DOUBLE_EQ((Link{2, 16}).encoded_rate(), 8e9);
  EXPECT_NEAR((Link{3, 16}).encoded_rate(), 15.75e9, 0.01e9);
  EXPECT_NEAR((Link{5, 16}).encoded_rate(), 63.0e9, 0.05e9);
}

TEST(Units, ReadAndPrintAsPeopleWriteThem) {
  EXPECT_EQ(format_quantity(999.7e9, unit::bandwidth), "1.00 TB/s");
  EXPECT_EQ(format_quantity(1.25e-6, unit::seconds), "1.25 µs");
  EXPECT_EQ(format_bytes(48 * KiB), "48 KiB");
  EXPECT_EQ(parse_quantity(" 2 gib ", unit::bytes), 2 * GiB);
  EXPECT_EQ(parse_quantity("2G", unit::bytes), 2 * GiB);
  EXPECT_EQ(parse_quantity("2GB", unit::bytes), 2e9);
  EXPECT_EQ(parse_quantity("10m", unit::seconds), 600);
  EXPECT_EQ(parse_quantity("4800 MT/s", unit::transfers), 4.8e9);
  for (const char* bad : {"", "lots", "-1GiB", "1,5GiB", "2 GHz", "nan", "inf", "1e999"})
    EXPECT_THROW(parse_quantity(bad, unit::bytes), BadInput) << bad;
}

TEST(Units, ARateIsNamedByWhatItCounts) {
  EXPECT_EQ(format_quantity(132'400, display_unit("disk.iops.read", unit::rate)), "132,000 IOPS");
  EXPECT_EQ(format_quantity(999.7, unit::iops), "1,000 IOPS");
  EXPECT_EQ(format_quantity(87.25, unit::iops), "87.2 IOPS");
  EXPECT_EQ(format_quantity(5.234e6, display_unit("mpi.message_rate", unit::rate)), "5,230,000 msg/s");
  EXPECT_EQ(format_quantity(4.8e9, display_unit("ram.speed", unit::rate)), "4800 MT/s");
}

RC_GTEST_PROP(Units, RoundTripToThreeDigits, ()) {
  const char* base = *rc::gen::element(unit::seconds, unit::bytes, unit::bandwidth, unit::flops, unit::hertz,
                                       unit::rate, unit::iops, unit::messages);
  const double value =
      std::pow(10, *rc::gen::resize(100, rc::gen::inRange(0, 14000)) / 1000.0) * (base == unit::seconds ? 1e-9 : 1);
  RC_ASSERT(std::abs(parse_quantity(format_quantity(value, base), base) / value - 1) < 0.0051);
}

}  // namespace
}  // namespace hwlimits
