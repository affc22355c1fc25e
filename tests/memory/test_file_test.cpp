#include <gtest/gtest.h>

#include "memory/disk/test_file.hpp"

namespace hwlimits {
namespace {

TEST(TestFile, AWrongBlockOrByteIsCaught) {
  std::vector<std::byte> data(2 * disk_block);
  TestFile::fill(data.data(), data.size(), 0);
  TestFile::stamp(data.data(), data.size(), 3 * MiB);
  TestFile::verify(data.data(), data.size(), 3 * MiB);
  EXPECT_THROW(TestFile::check_stamps(data.data(), data.size(), 2 * MiB), Error);
  data[5000] ^= std::byte{1};
  EXPECT_THROW(TestFile::verify(data.data(), data.size(), 3 * MiB), Error);
}

}  // namespace
}  // namespace hwlimits
