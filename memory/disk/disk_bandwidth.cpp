// Disk bandwidth and IOPS, with enough direct requests in flight to keep the device busy.
#include "memory/disk/driver.hpp"

namespace hwlimits {
namespace {

const MetricSpec disk_bandwidth_read{.id = "disk.bandwidth.read",
                                     .unit = unit::bandwidth,
                                     .better = Better::higher,
                                     .label = "Disk read",
                                     .headline = Headline::in_specs,
                                     .meaning = {"storage"},
                                     .remedy = remedy::slow_disk};
const MetricSpec disk_iops_read{.id = "disk.iops.read",
                                .unit = unit::rate,
                                .better = Better::higher,
                                .label = "Disk random reads",
                                .headline = Headline::in_specs,
                                .meaning = {"storage"},
                                .remedy = remedy::slow_disk,
                                .column = "Disk reads"};
const MetricSpec disk_bandwidth_write{.id = "disk.bandwidth.write",
                                      .unit = unit::bandwidth,
                                      .better = Better::higher,
                                      .label = "Disk write",
                                      .meaning = {"storage"},
                                      .remedy = remedy::slow_disk};

Experiment experiment(const char* name, const MetricSpec& metric, Workload load) {
  const auto measure = [=](Lab& lab) {
    TestFile& test = lab.shared<TestFile>();
    Driver driver(test, load);
    const double each = load.random ? 1 : static_cast<double>(load.block);
    // Batches save system calls, but single requests keep the device's queue fuller.
    const std::vector<Pace> paces =
        load.random ? std::vector<Pace>{{1, false}, {4, false}, {load.depth, false}, {4, true}, {load.depth, true}}
                    : std::vector<Pace>{{1, false}};
    const Pace pace = paces[lab.choose(
        metric.id, paces.size(), [&](std::size_t i) { return driver.run(lab.sample_seconds(6e-3), paces[i]); })];
    // The sync that ends a write sample needs enough writes before it.
    const double seconds = lab.sample_seconds(load.write ? 20e-3 : 10e-3);
    const Figure rate = lab.calm_median([&] { return each * driver.run(seconds, pace); });
    driver.verify();
    lab.record(metric.id, rate, test.conditions())
        .conditions.insert({{"engine", driver.engine()},
                            {"block", load.block},
                            {"depth", load.depth},
                            {"batch", pace.batch},
                            {"waiting", pace.spins ? "awake" : "asleep"}});
  };
  return {name, measure, {metric}};
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "disk-bandwidth",
          .topic = "disk",
          .summary = "Disk read and write bandwidth, and random-read IOPS",
          .method =
              "Direct I/O on a fully written scratch file, through io_uring, native AIO where that is blocked, or "
              "on Windows a completion port. "
              "Bandwidth uses sequential 1 MiB requests, 16 in flight, and each write sample ends with a sync. "
              "IOPS uses random 4 KiB reads, 32 in flight, from one thread. The run is too short to exhaust an "
              "SSD's write cache or a cloud disk's burst allowance.",
          .plan = [](const Lab& lab) { return TestFile::plan(lab, 0.9, 0.4); },
          .experiments = {experiment("read", disk_bandwidth_read, {false, false, MiB, 16}),
                          experiment("iops", disk_iops_read, {false, true, disk_block, 32}),
                          experiment("write", disk_bandwidth_write, {true, false, MiB, 16})}};
}

}  // namespace hwlimits
