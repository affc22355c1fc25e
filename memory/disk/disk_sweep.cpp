// How large a read must be, and how many small ones must be in flight, before the disk gives what it has. A disk
// drifts, so all points of a curve take turns.
#include <deque>

#include "memory/disk/driver.hpp"

namespace hwlimits {
namespace {

const Remedy other_knee{"It follows from the disk's latency and its top rate, so it needs another disk."};

const MetricSpec knee_block{.id = "disk.knee.block",
                            .unit = unit::bytes,
                            .label = "Disk read size for 90%",
                            .meaning = {"storage"},
                            .remedy = other_knee};
const MetricSpec knee_depth{.id = "disk.knee.depth",
                            .unit = unit::number,
                            .label = "Disk queue depth for 90%",
                            .meaning = {"storage"},
                            .remedy = other_knee};

/// A sweep ends where a request would take longer, which keeps it brief on a hard disk.
constexpr double longest_request = 40e-3;

/// In requests a second. Waiting awake takes the host's own sleeping and waking out of the curve.
std::vector<Figure> rates_of(Lab& lab, const std::vector<Workload>& loads, Fields& conditions) {
  auto& test = lab.shared<TestFile>();
  const Pin pin(lab.topology.cpus.front());
  const Pace pace{4, true};
  std::deque<Driver> drivers;
  for (const auto& load : loads) {
    const double rate = drivers.emplace_back(test, load).run(lab.sample_seconds(2e-3), pace);
    if (load.depth / rate > longest_request) break;
  }
  auto rates = interleave(drivers.size(), lab.by_effort(3, 6, 17),
                          [&](std::size_t i) { return drivers[i].run(lab.sample_seconds(6e-3), pace); });
  for (const auto& driver : drivers) driver.verify();
  conditions.merge(test.conditions());
  conditions["engine"] = drivers.front().engine();
  return rates;
}

void measure_blocks(Lab& lab) {
  std::vector<Workload> loads;
  for (const Bytes block : size_sweep(disk_block, 8 * MiB, 1)) loads.push_back({false, true, block, 1});
  Curve curve{.id = "disk.bandwidth.by_block",
              .label = "Random reads against their size, one at a time",
              .x_unit = unit::bytes,
              .unit = unit::bandwidth,
              .conditions = {{"depth", 1}}};
  for (Figure& rate : rates_of(lab, loads, curve.conditions)) {
    const auto block = static_cast<double>(loads[curve.points.size()].block);
    for (double& sample : rate.samples) sample *= block;
    curve.points.push_back({block, median_of(rate.samples)});
  }
  lab.record_knee(knee_block.id, lab.record(curve));
}

void measure_depths(Lab& lab) {
  std::vector<Workload> loads;
  for (unsigned depth = 1; depth <= 256; depth *= 2) loads.push_back({false, true, disk_block, depth});
  Curve curve{.id = "disk.iops.by_depth",
              .label = "Random reads of 4 KiB against the number in flight",
              .x_unit = unit::number,
              .unit = unit::rate,
              .conditions = {{"block", disk_block}}};
  for (const Figure& rate : rates_of(lab, loads, curve.conditions))
    curve.points.push_back({static_cast<double>(loads[curve.points.size()].depth), rate});
  lab.record_knee(knee_depth.id, lab.record(curve));
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "disk-sweep",
          .topic = "disk",
          .summary = "Disk reads against block size and queue depth",
          .method =
              "One thread makes direct random reads of a fully written scratch file, and waits for them awake: one "
              "at a time from 4 KiB to 8 MiB, and then 4 KiB with 1 to 256 in flight. A knee is where its curve "
              "first has 90% of its top. The data is verified.",
          .plan = [](const Lab& lab) { return TestFile::plan(lab, 1, 0); },
          .experiments = {{"block", measure_blocks, {knee_block}}, {"depth", measure_depths, {knee_depth}}}};
}

}  // namespace hwlimits
