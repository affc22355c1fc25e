// The bottom of the ladder: one direct read, one synced write, and a page fault that has to go to the disk.
#include <numeric>

#include "memory/test_file.hpp"

namespace hwlimits {
namespace {

Bytes wanted_size(const Lab& lab) { return lab.by_effort(128 * MiB, 512 * MiB, GiB); }

struct Disk {
  explicit Disk(Lab& lab) : pin(lab.topology.cpus.front()), test(lab, wanted_size(lab)) {}

  Fields conditions() const { return {{"file_size", test.size()}, {"block", disk_block}}; }

  Pin pin;
  TestFile test;
  Mapping block{disk_block, Pages::base};
};

/// Times of single operations follow each other closely, so the samples are the medians of batches.
Figure in_batches(const Lab& lab, std::size_t least, std::vector<double>& all,
                  const std::function<double()>& time_one) {
  return lab.sample([&] {
    std::vector<double> batch;
    for (const double until = now_seconds() + lab.sample_seconds(40e-3);
         batch.size() < least || now_seconds() < until;) {
      batch.push_back(time_one());
    }
    all.insert(all.end(), batch.begin(), batch.end());
    return median(batch);
  });
}

void measure_reads(Lab& lab) {
  auto& disk = lab.shared<Disk>();
  std::vector<double> all;
  // A 99th percentile has no interval below 368 reads.
  const Figure typical = in_batches(lab, 60, all, [&] {
    const Bytes offset = disk.test.random_block();
    const double seconds = seconds_for([&] { disk.test.file().read(disk.block.data(), disk_block, offset); });
    TestFile::verify(disk.block.data(), disk_block, offset);
    return seconds;
  });
  lab.record("disk.latency.read", typical, disk.conditions());
  lab.record("disk.latency.read_p99", p99_of(all), disk.conditions()).conditions["reads"] = all.size();
}

void measure_synced_writes(Lab& lab) {
  auto& disk = lab.shared<Disk>();
  const ScratchFile& file = disk.test.file();
  std::vector<double> all;
  Bytes offset = 0;
  const Figure latency = in_batches(lab, 3, all, [&] {
    offset = disk.test.random_block();
    TestFile::fill(disk.block.data(), disk_block, offset);
    return seconds_for([&] {
      file.write(disk.block.data(), disk_block, offset);
      file.sync();
    });
  });
  file.read(disk.block.data(), disk_block, offset);
  TestFile::verify(disk.block.data(), disk_block, offset);
  lab.record("disk.latency.sync", latency, disk.conditions());
}

void measure_major_faults(Lab& lab) {
  auto& disk = lab.shared<Disk>();
  const Bytes page = base_page_size();
  std::vector<Bytes> pages(disk.test.size() / page);
  std::iota(pages.begin(), pages.end(), 0);
  std::shuffle(pages.begin(), pages.end(), std::mt19937(1));
  auto next = pages.begin();
  const Figure latency = lab.sample([&] {
    // Mapping afresh drops the pages of the batch before, which keeps the memory in use small.
    const Mapping view(disk.test.size(), disk.test.file().descriptor());
    const auto before = faults_of_this_thread().major;
    std::vector<double> batch;
    for (const double until = now_seconds() + lab.sample_seconds(30e-3);
         batch.size() < 8 || (batch.size() < 256 && now_seconds() < until);) {
      if (++next == pages.end()) next = pages.begin();
      const std::byte* address = view.data() + *next * page;
      batch.push_back(seconds_for(
          [&] { [[maybe_unused]] const std::byte first = *static_cast<const volatile std::byte*>(address); }));
      TestFile::verify(address, disk_block, *next * page);
    }
    if (const auto faults = static_cast<std::size_t>(faults_of_this_thread().major - before);
        faults * 10 < batch.size() * 9) {
      throw Skip("only {} of {} touches went to the disk", faults, batch.size());
    }
    return median(batch);
  });
  lab.record("fault.major.latency", latency, {{"file_size", disk.test.size()}, {"page_size", page}});
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "disk-latency",
          .topic = "disk",
          .summary = "A direct read, a synced write and a major page fault",
          .method =
              "Times single random 4 KiB operations on a fully written scratch file: a direct read, a direct write "
              "with "
              "fdatasync, and the first touch of a mapped page that is not cached, confirmed by the kernel's fault "
              "count. "
              "All data read is verified.",
          .plan = [](const Lab& lab) { return TestFile::plan(lab, 3, wanted_size(lab)); },
          .experiments = {{"read",
                           measure_reads,
                           {{"disk.latency.read", unit::seconds, Better::lower, "Disk read, 4 KiB"},
                            {"disk.latency.read_p99", unit::seconds, Better::lower, "Disk read, 99th percentile"}}},
                          {"sync",
                           measure_synced_writes,
                           {{"disk.latency.sync", unit::seconds, Better::lower, "Disk synced write"}}},
                          {"major_fault",
                           measure_major_faults,
                           {{"fault.major.latency", unit::seconds, Better::lower, "Major page fault"}}}}};
}

}  // namespace hwlimits
