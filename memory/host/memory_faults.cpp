// What fresh memory costs. malloc maps a block of 32 MiB anew every time, so code that allocates a frame for each
// image pays a fault for every page, and its threads queue for the kernel's locks.
#include <cstring>

#include "harness/benchmark.hpp"
#include "harness/team.hpp"
#include "machine/pages.hpp"

namespace hwlimits {
namespace {

const MetricSpec fault_minor_latency{
    .id = "fault.minor.latency",
    .unit = unit::seconds,
    .better = Better::lower,
    .label = "Minor page fault",
    .meaning = {"page_size"},
    .remedy =
        {"Page faults cost more under a hypervisor or a sandbox. Run on the bare machine, or turn huge pages on."},
    .rung = "Minor page fault"};

constexpr Bytes frame_size = 32 * MiB;

void measure_minor_fault(Lab& lab) {
  const Pin pin(lab.topology.cpus.front());
  const Bytes page = base_page_size();
  // One page table's worth, so that each quantum pays for a table too.
  const Bytes pages = std::min<Bytes>(512, 4 * MiB / page);
  std::vector<double> unmapping;
  const Figure latency = lab.calm_sample([&] {
    auto fresh = std::make_unique<Mapping>(pages * page, Pages::base);
    volatile std::byte* bytes = fresh->data();
    const auto before = faults_of_this_thread().minor;
    const double seconds = seconds_for([&] {
      for (Bytes i = 0; i < pages; ++i) bytes[i * page] = std::byte{1};
    });
    if (const auto faults = static_cast<Bytes>(faults_of_this_thread().minor - before);
        faults < pages || faults > pages + pages / 10) {
      throw Skip("the kernel counted {} faults for {} pages, so the time is not that of one fault each", faults,
                 pages);
    }
    unmapping.push_back(seconds_for([&] { fresh.reset(); }) / static_cast<double>(pages));
    return seconds / static_cast<double>(pages);
  });
  lab.record(fault_minor_latency.id, latency, {{"page_size", page}, {"unmap_seconds", median(unmapping)}});
}

void fill(const Mapping& frame, int value) {
  std::memset(frame.data(), value, frame.size());
  const volatile std::byte* bytes = frame.data();
  for (Bytes at = MiB - 1; at < frame.size(); at += MiB) {
    if (bytes[at] != static_cast<std::byte>(value))
      throw WrongOutput("a frame did not hold what was written to it");
  }
}

std::size_t most_threads(const Lab& lab) {
  return std::min<std::size_t>(lab.topology.busy_cores().size(), lab.memory_budget / frame_size);
}

void measure_scaling(Lab& lab) {
  if (most_threads(lab) == 0) throw Skip("the memory limit leaves no room for a frame");
  const auto start_curve = [&](CurveId id, const char* label) {
    return &lab.record({.id = id,
                        .label = label,
                        .x_unit = unit::number,
                        .unit = unit::bandwidth,
                        .conditions = {{"frame", frame_size}}});
  };
  Curve* reused = start_curve("fault.scaling.reused", "Reused buffer");
  Curve* fresh = start_curve("fault.scaling.fresh", "New buffer each time");
  Curve* fresh_huge = start_curve("fault.scaling.fresh_huge", "New buffer, huge pages requested");
  int value = 0;
  for (const std::size_t threads : lab.thread_counts(most_threads(lab))) {
    Team team(first_of(lab.topology.cpus, threads));
    const auto add_point = [&](Curve* curve, const Team::Job& job) {
      curve->points.push_back(
          {static_cast<double>(threads), lab.calm_median(
                                             [&] {
                                               value = value % 255 + 1;
                                               return static_cast<double>(threads * frame_size) / team.run(job);
                                             },
                                             lab.options.pass > 0 ? 1 : lab.point_samples())});
    };
    add_point(fresh, [&](std::size_t) { fill(Mapping(frame_size, Pages::ordinary), value); });
    add_point(fresh_huge, [&](std::size_t) { fill(Mapping(frame_size, Pages::huge), value); });
    std::vector<std::unique_ptr<Mapping>> frames(threads);
    for (auto& frame : frames) frame = std::make_unique<Mapping>(frame_size, Pages::ordinary);
    add_point(reused, [&](std::size_t member) { fill(*frames[member], value); });
  }
}

Plan plan(const Lab& lab) {
  const std::size_t threads = std::max<std::size_t>(1, most_threads(lab));
  if (lab.memory_budget < 16 * MiB) throw Skip("the memory limit is too low for its buffers");
  return {.seconds = 0.05 + 0.12 * static_cast<double>(lab.planned_thread_counts(threads)),
          .repeat_seconds = 0.03,
          .memory = std::min(lab.memory_budget, threads * frame_size)};
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "memory-faults",
          .topic = "memory",
          .summary = "A minor page fault, and threads that reallocate against threads that reuse",
          .method =
              "Writes one byte to each base page of a fresh mapping, and confirms one fault a page with the "
              "kernel's count. For scaling, each thread fills a 32 MiB frame that it either keeps, or maps and "
              "unmaps every time as malloc would.",
          .plan = plan,
          .experiments = {{"minor", measure_minor_fault, {fault_minor_latency}}, {"scaling", measure_scaling}}};
}

}  // namespace hwlimits
