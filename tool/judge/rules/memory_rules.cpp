// Notes on the caches, the pages and the memory under load, and the check of huge pages. Each ratio of a note is
// merely where it is worth reading.
#include <algorithm>
#include <cmath>

#include "analysis/noise.hpp"
#include "judge/pooling.hpp"
#include "judge/rules/examination.hpp"

namespace hwlimits {
namespace {

void judge_caches(Examination& exam) {
  const Result& result = exam.result;
  const bool is_noisy = exam.has_found("machine.noisy");
  for (const int level : {1, 2, 3}) {
    const Metric* size = result.metric(fmt::format("l{}.size", level));
    const auto reported = result.fact_number(reported_cache_sizes.at(level - 1));
    if (size == nullptr || !reported || size->figure.high.value_or(size->figure.value) > 0.6 * *reported) continue;
    // A guest's share of the L3 changes by the minute, and only a size that calm passes agree on is a cache's own.
    if (level == 3 && exam.is_virtual) continue;
    if (size->conditions.contains("disturbed") || (is_noisy && !size->conditions.contains("ran_alone"))) continue;
    const bool has_repeated = number_in(size->conditions, "passes") >= min_passes;
    exam.note(
        host, "cache.smaller_than_reported",
        fmt::format("The L{} behaves like {}, not the reported {}, probably because other work shares it or it is "
                    "partitioned.{}",
                    level, quantity_of(*size), format_quantity(*reported, unit::bytes),
                    has_repeated ? " Size cache blocks by the measured figure." : ""),
        {{"level", level}, {"measured", size->figure.value}, {"reported", *reported}});
  }
}

/// The curve has fewer passes, so the pooled figures replace its ends.
std::vector<Point> triad_by_threads(const Result& result) {
  const Curve* scaling = result.curve("ram.scaling.triad");
  if (scaling == nullptr) return {};
  auto points = scaling->points;
  for (const char* id : {"ram.core_bandwidth.triad", "ram.bandwidth.triad"}) {
    const Metric* pooled = result.metric(id);
    for (auto& point : points) {
      if (pooled != nullptr && number_in(pooled->conditions, "threads") == point.x) point.figure = pooled->figure;
    }
  }
  return points;
}

/// Goes by what the last doubling of the threads gains. Between the two clear cases it only states the figures, so
/// that noise cannot turn one advice into its opposite.
void judge_saturation(Examination& exam) {
  const Result& result = exam.result;
  const auto points = triad_by_threads(result);
  if (points.size() < 2) return;
  // A guest of no more cores than one die has may lie on one die in this run and on two in the next, which doubles
  // its bandwidth. AMD's dies have eight.
  if (result.is_virtual() && points.back().x <= 8) return;
  const Point& all = points.back();
  const Point* half = &points.front();
  double peak = 0;
  for (const auto& point : points) {
    if (2 * point.x <= all.x) half = &point;
    peak = std::max(peak, point.figure.value);
  }
  const Point& enough = *std::find_if(points.begin(), points.end(),
                                      [&](const Point& point) { return point.figure.value >= 0.8 * peak; });
  const double share = points.front().figure.value / peak;
  const double more_threads = all.x / half->x;
  const bool saturated = clearly_exceeds(half->figure, all.figure, std::pow(more_threads, -0.4));
  const bool grows = clearly_exceeds(all.figure, half->figure, std::pow(more_threads, 0.6));
  const auto threads = [](const Point& point) { return counted(static_cast<std::size_t>(point.x), "thread"); };
  std::string advice =
      fmt::format("Whether memory-bound code gains much beyond {} is not clear, so try it.", threads(*half));
  if (saturated)
    advice = fmt::format("Memory-bound code won't scale far past {}, so move less data rather than add threads.",
                         threads(enough));
  if (grows)
    advice = fmt::format("It still grows at {}, so the cores are the limit: give memory-bound code every core.",
                         threads(all));
  exam.note(host, "ram.saturation",
            fmt::format("One core takes {} of RAM bandwidth. {}", format_percent(share), advice),
            {{"one_core_share", share},
             {"threads", saturated ? enough.x : all.x},
             {"saturated", saturated},
             {"grows", grows}});
}

void judge_huge_pages(Examination& exam) {
  const char* finding = "memory.no_huge_pages";
  const Metric* latency = exam.host.metric("ram.latency");
  // An imported figure has no page size.
  const auto page = exam.host.number("os.page_size");
  const bool had_none = latency != nullptr && page && number_in(latency->conditions, "page_size") == page;
  const std::string setting = exam.host.text("os.huge_pages");
  if (!setting.empty()) {
    Assessment& check =
        exam.check(exam.host, "os.huge_pages", if_so(setting == "never", Verdict::warn),
                   {"large arrays need huge pages to avoid TLB misses"})
            .explain(had_none ? "Transparent huge pages are off, so RAM latency includes TLB misses"
                              : "Transparent huge pages are off",
                     "Have an administrator set /sys/kernel/mm/transparent_hugepage/enabled to madvise or always.");
    if (had_none) check.stored_as(finding);
  }
  if (!had_none || setting == "never") return;
  if (is_from_windows(exam.result)) {
    exam.note(
        host, finding,
        "Windows gave no large pages, which need the right \"Lock pages in memory\". So RAM latency includes TLB "
        "misses, as it does for other programs here.");
  } else if (page >= 64 * KiB) {
    // With 64 KiB pages, as on Grace, a huge page has 512 MiB and does not fit the buffer.
    exam.note(host, finding,
              fmt::format("RAM latency was measured on this kernel's ordinary pages of {}, so it includes some TLB "
                          "misses. No setting changes that.",
                          format_quantity(*page, unit::bytes)));
  } else {
    exam.warn(
        host, finding,
        fmt::format("The kernel granted no huge pages, so RAM latency includes TLB misses and reads high. {}.",
                    setting.empty()
                        ? "Set transparent_hugepage to madvise"
                        : "They are enabled, so memory is fragmented or the job forbids them. Try after a reboot"));
  }
}

void judge_tlb_cost(Examination& exam) {
  const Result& result = exam.result;
  if (result.metric("ram.latency") == nullptr || exam.has_found("memory.no_huge_pages")) return;
  const Curve* base = result.curve("memory.latency.base_pages");
  const Curve* huge = result.curve("memory.latency");
  if (base == nullptr || huge == nullptr || base->points.empty()) return;
  const double slower = base->points.back().figure.value;
  const auto same_size = std::find_if(huge->points.begin(), huge->points.end(),
                                      [&](const Point& point) { return point.x == base->points.back().x; });
  if (same_size != huge->points.end() && clearly_exceeds(base->points.back().figure, same_size->figure, 1.3)) {
    const double faster = same_size->figure.value;
    exam.note(
        host, "memory.tlb_cost",
        fmt::format("A random RAM access takes {} on ordinary pages and {} on huge ones, because of TLB misses. "
                    "Put large tables on huge pages with {}.",
                    format_quantity(slower, unit::seconds), format_quantity(faster, unit::seconds),
                    is_from_windows(result) ? "MEM_LARGE_PAGES" : "madvise"),
        {{"base_pages", slower}, {"huge_pages", faster}});
  }
}

void judge_under_load(Examination& exam) {
  const Result& result = exam.result;
  const Metric* loaded = result.metric("ram.loaded_latency");
  if (const auto idle = loaded != nullptr ? number_in(loaded->conditions, "idle") : std::nullopt;
      idle && clearly_exceeds(loaded->figure, {.value = *idle}, 1.8)) {
    exam.note(host, "ram.loaded_latency",
              fmt::format("RAM latency rises from {} to {} while other cores stream, as requests queue. Keep "
                          "latency-critical work apart from streaming jobs.",
                          format_quantity(*idle, unit::seconds), quantity_of(*loaded)));
  }
  const Curve* fresh = result.curve("fault.scaling.fresh");
  const Curve* reused = result.curve("fault.scaling.reused");
  if (fresh != nullptr && reused != nullptr && !fresh->points.empty() && !reused->points.empty()) {
    const double slowdown = reused->points.back().figure.value / fresh->points.back().figure.value;
    if (clearly_exceeds(reused->points.back().figure, fresh->points.back().figure, 2)) {
      exam.note(
          host, "fault.reallocation",
          fmt::format("Filling a newly allocated 32 MiB buffer is {:.1f} times slower than refilling one, on {}: "
                      "every page faults in again. Reuse large buffers.",
                      slowdown, counted(static_cast<std::size_t>(fresh->points.back().x), "thread")),
          {{"slowdown", slowdown}});
    }
  }
}

/// Each node's own memory against the other nodes', as its cores see them.
void judge_numa(Examination& exam) {
  const Result& result = exam.result;
  const Metric* local = nullptr;
  const Metric* remote = nullptr;
  double worst = 1;
  for (const auto& pair : result.metrics) {
    if (pair.id != "numa.latency" || !pair.on.is_pair()) continue;
    const Place from = pair.on.ends().front();
    const Metric* own = result.metric(pair.id, Place::pair(from, from));
    if (own == nullptr || !clearly_exceeds(pair.figure, own->figure, 1.3)) continue;
    if (ratio(pair, *own) <= worst) continue;
    worst = ratio(pair, *own);
    local = own;
    remote = &pair;
  }
  if (remote == nullptr) return;
  exam.note(host, "numa.remote",
            fmt::format("Memory on the farthest NUMA node takes {} against {} on a core's own. Pin threads, "
                        "and let each first touch its own data.",
                        quantity_of(*remote), quantity_of(*local)),
            {{"pair", remote->on.text()}});
}

}  // namespace

void judge_caches_and_pages(Examination& exam) {
  for (const auto rule :
       {judge_caches, judge_saturation, judge_huge_pages, judge_tlb_cost, judge_under_load, judge_numa})
    rule(exam);
}

}  // namespace hwlimits
