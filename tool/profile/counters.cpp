#include "profile/counters.hpp"

#include <array>
#include <set>

#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits::profiling {
namespace {

constexpr double line_bytes = 64;

// Debian 12's libpfm4 knows few of these. Linux's tools/perf/pmu-events gives them the codes of their forerunners.
bool has_intels_codes(const std::string& design) {
  return contains(std::array{"Alder Lake", "Raptor Lake", "Meteor Lake", "Arrow Lake", "Lunar Lake",
                             "Emerald Rapids", "Granite Rapids", "Granite Rapids-D"},
                  design);
}
bool has_amds_codes(const std::string& design) { return design == "Zen 4" || design == "Zen 5"; }

}  // namespace

// Each vendor has its own names. libpfm4 says which of them this processor has, and what their codes are.
std::vector<Counters::Named> Counters::flop_events(const std::string& design) {
  if (has_amds_codes(design)) return {{key::flops, "", 1, 0x03, 0x0f}};
  std::vector<Named> events;
  // Intel counts instructions by width, and a multiply-add twice.
  for (const auto& [bits, precision] : {std::pair{64, "DOUBLE"}, std::pair{32, "SINGLE"}}) {
    unsigned mask = bits == 64 ? 1 : 2;
    events.push_back({fmt::format("flops.fp{}.scalar", bits),
                      fmt::format("FP_ARITH_INST_RETIRED:SCALAR_{}", precision), 1, 0xc7, mask});
    for (const int width : {128, 256, 512}) {
      mask <<= 2;
      events.push_back({fmt::format("flops.fp{}.{}", bits, width),
                        fmt::format("FP_ARITH_INST_RETIRED:{}B_PACKED_{}", width, precision), 1.0 * width / bits,
                        0xc7, mask});
    }
  }
  if (has_intels_codes(design)) {
    if (design.ends_with("Lake"))
      std::erase_if(events, [](const Named& event) { return event.key.ends_with("512"); });
    for (Named& event : events) event.name.clear();
    return events;
  }
  // AMD counts operations: from Zen 2 on, whatever their precision.
  events.push_back({key::flops, "RETIRED_SSE_AVX_FLOPS:ADD_SUB_FLOPS:MULT_FLOPS:DIV_FLOPS:MAC_FLOPS"});
  for (const auto& [name, kind] : {std::pair{"flops.fp64", "DP"}, std::pair{"flops.fp32", "SP"}}) {
    events.push_back({name, fmt::format("RETIRED_SSE_AVX_OPERATIONS:{0}_ADD_SUB_FLOPS:{0}_MULT_FLOPS:{0}_DIV_FLOPS:"
                                        "{0}_MULT_ADD_FLOPS",
                                        kind)});
  }
  // Arm counts operations too, and those of SVE as if its registers had 128 bits.
  events.push_back({key::flops, "FP_FIXED_OPS_SPEC"});
  events.push_back({key::flops, "FP_SCALE_OPS_SPEC", std::max(1, scalable_vector_bits() / 128) * 1.0});
  std::erase_if(events, [](const Named& event) { return !is_known_event(event.name); });
  return events;
}

// Not the kernel's "cache-misses", which on AMD are those of the L2.
std::vector<Counters::Named> Counters::miss_events(const std::string& design) {
  // A line that Zen's L2 has prefetched from RAM reaches the L1 from the L2, and so has an event of its own.
  const Named prefetched{key::missed_bytes, "", line_bytes, 0x72, 0xff};
  if (has_amds_codes(design)) return {{key::missed_bytes, "", line_bytes, 0x44, 0x48}, prefetched};
  if (has_intels_codes(design)) return {{key::missed_bytes, "", line_bytes, 0x2e, 0x41}};
  for (const char* name : {"LONGEST_LAT_CACHE:MISS", "LL_CACHE_MISS_RD"}) {
    if (is_known_event(name)) return {{key::missed_bytes, name, line_bytes}};
  }
  for (const char* name : {"ANY_DATA_CACHE_FILLS_FROM_SYSTEM:DRAM_IO_NEAR:DRAM_IO_FAR",
                           "ANY_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_LCL:MEM_IO_RMT"}) {
    if (is_known_event(name)) return {{key::missed_bytes, name, line_bytes}, prefetched};
  }
  std::vector<Named> events;
  for (const std::string cause : {"DATA_CACHE_REFILLS_FROM_SYSTEM", "HARDWARE_PREFETCH_DATA_CACHE_FILLS"})
    events.push_back({key::missed_bytes, cause + ":LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_DRAM", line_bytes});
  std::erase_if(events, [](const Named& event) { return !is_known_event(event.name); });
  if (!events.empty()) events.push_back(prefetched);
  return events;
}

Counters::Counters(int process, const std::string& design) {
  try {
    events_.push_back({key::cycles, 1, EventCounter::of_process(EventCounter::Common::cycles, process)});
    events_.push_back(
        {key::instructions, 1, EventCounter::of_process(EventCounter::Common::instructions, process)});
  } catch (const Skip& skip) {
    faults_.push_back(fmt::format("Arithmetic and RAM traffic were not counted: {}.", skip.what()));
    return;
  }
  open(flop_events(design), process, "Arithmetic was");
  open(miss_events(design), process, "Cache misses were");
  open_memory_controllers();
  try {
    small_cores_ = EventCounter::of_small_cores(process);
  } catch (const Skip&) {
    return;
  }
}

void Counters::open(const std::vector<Named>& named, int process, const char* what) {
  try {
    if (const std::string fault = event_names_fault(); named.empty() && !fault.empty()) throw Skip("{}", fault);
    if (named.empty()) throw Skip("the installed libpfm4 knows no such event of this processor");
    std::vector<Event> opened;
    for (const auto& event : named) {
      opened.push_back({event.key, event.weight,
                        event.name.empty() ? EventCounter::of_process(event.number, event.mask, process)
                                           : EventCounter::of_process(event.name, process)});
    }
    std::ranges::move(opened, std::back_inserter(events_));
  } catch (const Skip& skip) {
    faults_.push_back(fmt::format("{} not counted: {}.", what, skip.what()));
  }
}

void Counters::open_memory_controllers() {
  try {
    auto reads = EventCounter::of_memory_controllers(EventCounter::Direction::reads);
    auto writes = EventCounter::of_memory_controllers(EventCounter::Direction::writes);
    for (auto& counter : reads) events_.push_back({key::ram_read_bytes, 1, std::move(counter)});
    for (auto& counter : writes) events_.push_back({key::ram_written_bytes, 1, std::move(counter)});
  } catch (const Skip&) {
    // Few users may read them. The estimate from cache misses has a note of its own.
    return;
  }
}

void Counters::add_to(Counts& counts) {
  for (auto& event : events_) {
    double& count = counts[event.key];
    event.latest = event.counter.read().value_or(event.latest);
    const double running = event.latest.running_seconds - event.credited.running_seconds;
    // Its next turn will stand for this time too.
    if (running <= 0) continue;
    const double enabled = event.latest.enabled_seconds - event.credited.enabled_seconds;
    count += event.weight * (event.latest.count - event.credited.count) * enabled / running;
    event.credited = event.latest;
  }
}

void Counters::conclude(Recording& run) const {
  const auto family_of = [](const std::string& name) { return name.substr(0, name.find('.')); };
  // The events are the large cores', and what a program does on the others is not like their average.
  const auto small = small_cores_ ? small_cores_->read() : std::nullopt;
  const bool was_on_small_cores = small && small->running_seconds > 0.1 * small->enabled_seconds;
  std::set<std::string> starved;
  for (const auto& event : events_) {
    const double share =
        event.latest.enabled_seconds > 0 ? event.latest.running_seconds / event.latest.enabled_seconds : 0;
    // Scaling up so little would be a guess.
    if (share < 0.05 || (was_on_small_cores && !event.key.starts_with("ram_"))) {
      starved.insert(family_of(event.key));
    } else {
      run.counted_share = std::min(run.counted_share, share);
    }
  }
  for (auto& interval : run.timeline)
    std::erase_if(interval.counts, [&](const auto& count) { return starved.contains(family_of(count.first)); });
  auto faults = faults_;
  if (was_on_small_cores) {
    faults.push_back(
        fmt::format("The cores' counters are left out, since {} of the time was on small cores, which they miss.",
                    format_percent(small->running_seconds / small->enabled_seconds)));
  } else if (!starved.empty()) {
    faults.push_back(fmt::format("Left out, since their events seldom or never had a counter: {}.",
                                 join({starved.begin(), starved.end()}, ", ")));
  }
  run.counters_fault = join(faults, " ");
}

}  // namespace hwlimits::profiling
