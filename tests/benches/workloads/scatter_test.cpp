#include "workloads/scatter.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "support/error.hpp"
#include "workloads/scramble.hpp"

namespace hwlimits {
namespace {

RC_GTEST_PROP(Scrambled, TakesEveryIndexOnce, ()) {
  const auto count = *rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(1, 1000));
  std::set<std::uint64_t> seen;
  for (std::uint64_t index = 0; index < count; ++index) seen.insert(scrambled(index, count));
  RC_ASSERT(seen.size() == count);
  RC_ASSERT(*seen.rbegin() == count - 1);
}

TEST(Scrambled, HasNoStrideForAPrefetcher) {
  std::set<std::uint64_t> strides;
  for (std::uint64_t i = 0; i < 1000; ++i) strides.insert(scrambled(i + 1, 1U << 22U) - scrambled(i, 1U << 22U));
  EXPECT_GT(strides.size(), 990);
}

TEST(ScatteredStores, ReachEveryLineOfTheirSizeAndALostOneIsCaught) {
  for (const bool fenced : {false, true}) {
    ScatteredStores stores(64 * KiB, 64);
    stores.cover(24 * KiB);
    EXPECT_GT(stores.seconds_per_store(1000, fenced), 0);
    stores.verify();
    const auto words = stores.memory().as<std::uint64_t>();
    const auto stamp = words[0];
    EXPECT_EQ(std::count(words.begin(), words.end(), stamp), 24 * KiB / 64);
    words[8] = stamp - 1;
    EXPECT_THROW(stores.verify(), Error);
  }
}

}  // namespace
}  // namespace hwlimits
