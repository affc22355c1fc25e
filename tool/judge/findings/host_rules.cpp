#include <algorithm>

#include "judge/findings/rules.hpp"

namespace hwlimits {
namespace {

bool is_virtual(const Result& result) { return result.fact_text("machine.virtual") == "yes"; }

void find_in_cpu(const Result& result, Findings& findings) {
  const auto quota = result.fact_number("cpu.quota");
  if (quota && *quota < result.fact_number("cpu.threads").value_or(0)) {
    findings.push_back(
        {"cpu.quota",
         host,
         warning,
         fmt::format("A cgroup grants only {:g} CPUs' worth of time, so the all-core figures use fewer threads "
                     "than the machine has. Lift the container's or job's CPU limit to measure all of it.",
                     *quota),
         {{"quota", *quota}}});
  }
  // Under intel_pstate and amd-pstate-epp, "powersave" still reaches full speed.
  const std::string driver = result.fact_text("cpu.frequency_driver");
  if (result.fact_text("cpu.governor") == "powersave" && driver != "intel_pstate" && driver != "amd-pstate-epp") {
    findings.push_back(
        {"cpu.governor", host, warning,
         "The powersave governor holds the CPU at its lowest clock. Ask the administrator for the performance "
         "or schedutil governor."});
  }
  const Metric* one = result.metric("cpu.core_flops.fp64");
  const Metric* all = result.metric("cpu.flops.fp64");
  const bool hybrid = std::any_of(result.metrics.begin(), result.metrics.end(),
                                  [](const Metric& metric) { return metric.on.starts_with("cpukind:"); });
  if (one == nullptr || all == nullptr || hybrid) return;
  const double cores = number_in(all->conditions, "cores").value_or(1);
  if (const double speedup = ratio(*all, *one); cores > 1 && speedup < 0.7 * cores) {
    findings.push_back(
        {"cpu.scaling",
         host,
         note,
         fmt::format("{:g} cores compute only {:.1f} times as fast as one. {}; plan with the all-core figure.",
                     cores, speedup,
                     is_virtual(result) ? "The virtual CPUs probably share physical cores"
                                        : "The clock probably drops under a power or heat limit"),
         {{"speedup", speedup}}});
  }
}

void find_in_allocation(const Result& result, Findings& findings) {
  if (const auto share = result.fact_text("slurm.partial"); !share.empty()) {
    findings.push_back({"slurm.partial_allocation", host, warning,
                        fmt::format("The job had only {}, so the figures are not the whole node's, and other jobs "
                                    "may have disturbed them. Submit with --exclusive --mem=0.",
                                    share)});
  }
}

void find_in_caches(const Result& result, Findings& findings) {
  for (const int level : {1, 2, 3}) {
    const Metric* size = result.metric(fmt::format("l{}.size", level));
    const auto reported = result.fact_number(fmt::format("l{}.reported_size", level));
    if (size == nullptr || !reported || size->figure.high.value_or(size->figure.value) > 0.6 * *reported) continue;
    findings.push_back(
        {"cache.smaller_than_reported",
         host,
         note,
         fmt::format("The L{} behaves like {}, not the reported {}, {}. Size cache blocks by the measured figure.",
                     level, shown(*size), format_quantity(*reported, unit::bytes),
                     is_virtual(result) ? "as is usual in a virtual machine that shares it"
                                        : "probably because other work shares it or it is partitioned"),
         {{"level", level}, {"measured", size->figure.value}, {"reported", *reported}}});
  }
}

void find_saturation(const Result& result, Findings& findings) {
  const Curve* scaling = result.curve("ram.scaling.triad");
  if (scaling == nullptr || scaling->points.size() < 2) return;
  const auto& points = scaling->points;
  const double peak = std::max_element(points.begin(), points.end(), [](const Point& a, const Point& b) {
                        return a.figure.value < b.figure.value;
                      })->figure.value;
  const Point& enough = *std::find_if(points.begin(), points.end(),
                                      [&](const Point& point) { return point.figure.value >= 0.9 * peak; });
  const double share = points.front().figure.value / peak;
  const bool saturated = &enough != &points.back() || share > 1.3 / enough.x;
  const std::string threads = counted(static_cast<std::size_t>(enough.x), "thread");
  findings.push_back(
      {"ram.saturation",
       host,
       note,
       saturated
           ? fmt::format("One core {}takes {} of RAM bandwidth, {} memory-bound code won't scale past {}. "
                         "Move less data rather than add threads.",
                         share > 0.4 ? "already " : "", format_percent(share), share > 0.4 ? "so" : "and", threads)
           : fmt::format("RAM bandwidth still grows at {}: the cores, not the memory, are the limit. Give "
                         "memory-bound code every core.",
                         threads),
       {{"one_core_share", share}, {"threads", enough.x}, {"saturated", saturated}}});
}

Finding explain_base_pages(const Result& result) {
  const char* id = "memory.no_huge_pages";
  // With 64 KiB pages, as on Grace, a huge page has 512 MiB and does not fit the buffer.
  if (const double page = result.fact_number("os.page_size").value_or(0); page >= 64 * KiB) {
    return {id, host, note,
            fmt::format("RAM latency was measured on this kernel's ordinary pages of {}, so it includes some TLB "
                        "misses. No setting changes that; compare only with results taken on the same page size.",
                        format_quantity(page, unit::bytes))};
  }
  const std::string setting = result.fact_text("os.huge_pages");
  const char* advice = setting == "always" || setting == "madvise"
                           ? "They are enabled, so memory is fragmented or the job forbids them. Try after a reboot"
                           : "Set transparent_hugepage to madvise";
  return {id, host, warning,
          fmt::format("The kernel granted no huge pages, so RAM latency includes TLB misses and reads high. {}, or "
                      "compare only with results taken on the same page size.",
                      advice)};
}

void find_in_pages(const Result& result, Findings& findings) {
  const Metric* latency = result.metric("ram.latency");
  if (latency == nullptr) return;
  const Curve* base = result.curve("memory.latency.base_pages");
  if (number_in(latency->conditions, "page_size") == result.fact_number("os.page_size")) {
    findings.push_back(explain_base_pages(result));
    return;
  }
  const Curve* huge = result.curve("memory.latency");
  if (base == nullptr || huge == nullptr || base->points.empty()) return;
  const double slower = base->points.back().figure.value;
  const auto same_size = std::find_if(huge->points.begin(), huge->points.end(),
                                      [&](const Point& point) { return point.x == base->points.back().x; });
  if (same_size != huge->points.end() && slower > 1.3 * same_size->figure.value) {
    const double faster = same_size->figure.value;
    findings.push_back(
        {"memory.tlb_cost",
         host,
         note,
         fmt::format("A random RAM access takes {} on ordinary pages and {} on huge ones, because of TLB misses. "
                     "Put large tables on huge pages with madvise.",
                     format_quantity(slower, unit::seconds), format_quantity(faster, unit::seconds)),
         {{"base_pages", slower}, {"huge_pages", faster}}});
  }
}

void find_in_memory(const Result& result, Findings& findings) {
  const Metric* loaded = result.metric("ram.loaded_latency");
  if (const auto idle = loaded != nullptr ? number_in(loaded->conditions, "idle") : std::nullopt;
      idle && loaded->figure.value > 1.8 * *idle) {
    findings.push_back(
        {"ram.loaded_latency", host, note,
         fmt::format("RAM latency rises from {} to {} while other cores stream, as requests queue. Keep "
                     "latency-critical work apart from streaming jobs.",
                     format_quantity(*idle, unit::seconds), shown(*loaded))});
  }
  const Curve* fresh = result.curve("fault.scaling.fresh");
  const Curve* reused = result.curve("fault.scaling.reused");
  if (fresh != nullptr && reused != nullptr && !fresh->points.empty() && !reused->points.empty()) {
    const double slowdown = reused->points.back().figure.value / fresh->points.back().figure.value;
    if (slowdown > 2) {
      findings.push_back(
          {"fault.reallocation",
           host,
           note,
           fmt::format("Filling a newly allocated 32 MiB buffer is {:.1f} times slower than refilling one, on {}: "
                       "every page faults in again. Reuse large buffers.",
                       slowdown, counted(static_cast<std::size_t>(fresh->points.back().x), "thread")),
           {{"slowdown", slowdown}}});
    }
  }
}

/// Each node's own memory against the other nodes', as its cores see them.
void find_in_numa(const Result& result, Findings& findings) {
  const Metric* local = nullptr;
  const Metric* remote = nullptr;
  double worst = 1.3;
  for (const auto& pair : result.metrics) {
    const auto nodes = split(pair.on, '>');
    if (pair.id != "numa.latency" || nodes.size() != 2) continue;
    const Metric* own = result.metric(pair.id, nodes[0] + ">" + nodes[0]);
    if (own == nullptr || pair.figure.low.value_or(0) <= own->figure.high.value_or(0)) continue;
    if (ratio(pair, *own) <= worst) continue;
    worst = ratio(pair, *own);
    local = own;
    remote = &pair;
  }
  if (remote == nullptr) return;
  findings.push_back(
      {"numa.remote",
       host,
       note,
       fmt::format("Memory on the farthest NUMA node takes {} against {} on a core's own. Pin threads, "
                   "and let each first touch its own data.",
                   shown(*remote), shown(*local)),
       {{"pair", remote->on}}});
}

void find_in_scratch_folder(const Result& result, Findings& findings) {
  const std::string file_system = result.fact_text("disk.file_system");
  const std::string backing = result.fact_text("disk.backing");
  const auto warn = [&](const char* id, const char* consequence) {
    findings.push_back({id,
                        host,
                        warning,
                        fmt::format("The scratch folder is on {}, {}. Name a folder on the disk with --dir.",
                                    file_system, consequence),
                        {{"file_system", file_system}}});
  };
  if (backing == "memory") warn("disk.not_a_device", "which keeps files in memory, so no disk was measured");
  if (backing == "cache")
    warn("disk.not_a_device", "whose cache answers even direct reads, so no disk was measured");
  if (backing == "network")
    warn("disk.on_network",
         "so the disk figures are those of a file server and the way to it, not of a local disk");
}

void find_in_disk(const Result& result, Findings& findings) {
  const Metric* typical = result.metric("disk.latency.read");
  const Metric* tail = result.metric("disk.latency.read_p99");
  if (typical == nullptr) return;
  // No flash answers a read in under about 10 microseconds; a host's page cache takes up to a few times that.
  if (typical->figure.value < (is_virtual(result) ? 50e-6 : 8e-6)) {
    findings.push_back(
        {"disk.cached_below", host, note,
         fmt::format("Direct reads return in {}, sooner than most flash can, so the {} cache probably serves them. "
                     "Expect data that is not in it to be slower.",
                     shown(*typical), is_virtual(result) ? "hypervisor's" : "controller's")});
  }
  if (tail != nullptr && ratio(*tail, *typical) > 10) {
    findings.push_back(
        {"disk.slow_tail", host, note,
         fmt::format(
             "One read in a hundred takes {} against a typical {}, as on a shared or throttled disk. Budget "
             "deadlines by the slow figure.",
             shown(*tail), shown(*typical))});
  }
}

}  // namespace

void find_in_host(const Result& result, Findings& findings) {
  for (const auto rule : {find_in_cpu, find_in_allocation, find_in_caches, find_saturation, find_in_pages,
                          find_in_memory, find_in_numa, find_in_scratch_folder, find_in_disk}) {
    rule(result, findings);
  }
}

}  // namespace hwlimits
