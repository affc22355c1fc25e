#include <gtest/gtest.h>

#include <set>

#include "machine/core_order.hpp"

namespace hwlimits {
namespace {

/// Cores that are alike, in a row.
struct Cluster {
  int cores;
  CoreTraits traits;
  Bytes l2;
  Bytes l3;
};

/// The kind of each cluster.
std::vector<int> kinds_of(const std::vector<Cluster>& clusters) {
  Cpus cpus;
  std::vector<CoreTraits> traits;
  std::vector<std::size_t> firsts;
  for (const auto& cluster : clusters) {
    firsts.push_back(cpus.size());
    cpus.insert(cpus.end(), cluster.cores, {.caches = {{{32 * KiB}, {cluster.l2}, {cluster.l3}}}});
    traits.insert(traits.end(), cluster.cores, cluster.traits);
  }
  assign_kinds(cpus, traits);
  std::vector<int> kinds;
  for (const std::size_t first : firsts) kinds.push_back(cpus[first].kind);
  return kinds;
}

TEST(CoreKinds, DenseAndLowPowerCoresAreToldApartByTheirL3) {
  EXPECT_EQ(kinds_of({{4, {}, MiB, 16 * MiB}, {8, {}, MiB, 8 * MiB}}), (std::vector{1, 0}));
  EXPECT_EQ(kinds_of({{2, {1, "IntelCore"}, 2 * MiB, 12 * MiB},
                      {8, {0, "IntelAtom"}, 2 * MiB, 12 * MiB},
                      {2, {0, "IntelAtom"}, 2 * MiB, 0}}),
            (std::vector{2, 1, 0}));
}

TEST(CoreKinds, ATopClockAloneMakesNoKind) {
  EXPECT_EQ(kinds_of({{2, {0, "", 1007}, MiB, 114 * MiB}, {70, {1, "", 1024}, MiB, 114 * MiB}}),
            (std::vector{0, 0}));
  EXPECT_EQ(kinds_of({{2, {1, "IntelCore", 1024}, MiB, MiB}, {6, {0, "IntelCore", 900}, MiB, MiB}}),
            (std::vector{0, 0}));
}

TEST(CoreKinds, BigAndLittleCoresAreToldApartByCapacity) {
  EXPECT_EQ(kinds_of({{4, {0, "", 414}, 0, 0}, {2, {1, "", 1002}, 0, 0}, {2, {2, "", 1024}, 0, 0}}),
            (std::vector{0, 1, 1}));
}

TEST(CoreKinds, AGb10HasTwoThoughItHasFiveCapacitiesAndTwoL3Sizes) {
  EXPECT_EQ(kinds_of({{5, {0, "", 718}, 512 * KiB, 8 * MiB},
                      {5, {2, "", 997}, 2 * MiB, 8 * MiB},
                      {5, {1, "", 731}, 512 * KiB, 16 * MiB},
                      {4, {3, "", 1017}, 2 * MiB, 16 * MiB},
                      {1, {4, "", 1024}, 2 * MiB, 16 * MiB}}),
            (std::vector{0, 1, 0, 1, 1}));
}

/// Two packages of 24 cores.
Cpus ordered(int cores_a_node, int cores_a_cache) {
  Cpus cpus;
  for (int id = 0; id < 96; ++id) {
    const int core = id % 48;
    cpus.push_back({.id = id, .core = core, .package = core / 24, .numa_node = core / cores_a_node});
    cpus.back().caches[2] = {32 * MiB, core / cores_a_cache};
  }
  sort_for_threads(cpus);
  return cpus;
}

std::size_t distinct(const Cpus& cpus, std::size_t count, int Cpu::*part) {
  std::set<int> seen;
  for (const auto& cpu : first_of(cpus, count)) seen.insert(cpu.*part);
  return seen.size();
}

TEST(ThreadOrder, TheFirstThreadsReachEveryPackageNodeAndCore) {
  for (const int cores_a_cache : {24, 8, 4, 1}) {
    const Cpus cpus = ordered(8, cores_a_cache);
    EXPECT_EQ(distinct(cpus, 2, &Cpu::package), 2U) << cores_a_cache;
    EXPECT_EQ(distinct(cpus, 6, &Cpu::numa_node), 6U) << cores_a_cache;
    EXPECT_EQ(distinct(cpus, 48, &Cpu::core), 48U) << cores_a_cache;
  }
  EXPECT_EQ(last_cache_total(first_of(ordered(8, 4), 12)), 12 * (32 * MiB));
}

TEST(ThreadOrder, TheNearestCoresShareTheLastCacheAndThenThePackage) {
  Topology topology;
  topology.cpus = ordered(8, 4);
  const Cpus nearest = topology.nearest_cores();
  EXPECT_EQ(nearest.size(), 48U);
  EXPECT_EQ(last_cache_total(first_of(nearest, 4)), 32 * MiB);
  EXPECT_EQ(distinct(nearest, 24, &Cpu::package), 1U);
  EXPECT_EQ(distinct(nearest, 24, &Cpu::core), 24U);
}

}  // namespace
}  // namespace hwlimits
