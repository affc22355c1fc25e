#include "judge/profile/demands.hpp"

#include <cmath>
#include <utility>

#include "support/text.hpp"

namespace hwlimits::profiling {
namespace {

/// With more busy CPUs than this, a stretch is parallel.
constexpr double most_cpus_of_one_thread = 1.25;
/// A resource that is fuller than this would hold the program back on a machine not far below this one.
constexpr double least_share_of_a_flow = 0.1;

class DemandFinder {
 public:
  DemandFinder(const Result& machine, const Recording& run) : run_(run), gauge_(machine, run) {}

  Demands find() {
    for (const Interval& stretch : gauge_.timeline()) add(stretch);
    Demands demands{.seconds = gauge_.total().seconds, .parts = {}, .flows = flows()};
    for (auto& [kind, part] : parts_) {
      auto& [demand, sum] = part;
      demand.resource = kind.first;
      demand.working_cpus /= demand.seconds;
      demand.busy_cpus /= demand.seconds;
      const JudgedSpot* hottest = gauge_.code().hottest(sum, demand.resource);
      if (hottest != nullptr && std::isfinite(hottest->data_bytes)) demand.data_bytes = hottest->data_bytes;
      demand.metrics = metrics_of(demand.resource, kind.second, hottest, sum);
      demand.share = std::min(1.0, share_of_bandwidth(demand, hottest, sum));
      demands.parts.push_back(demand);
    }
    std::ranges::stable_sort(demands.parts, std::greater{}, &Demand::seconds);
    return demands;
  }

 private:
  void add(std::optional<Resource> resource, double seconds, const Interval& stretch, double working = 0,
           double busy = 0) {
    if (!(seconds > 0)) return;
    auto& [demand, sum] = parts_[{resource, working > most_cpus_of_one_thread}];
    demand.seconds += seconds;
    demand.working_cpus += seconds * working;
    demand.busy_cpus += seconds * busy;
    sum += stretch;
  }

  void add(const Interval& stretch) {
    const auto bound = gauge_.bound(stretch);
    if (bound == Resource::gpu || bound == Resource::pcie) return add(bound, stretch.seconds, stretch);
    const Uses uses = gauge_.uses(stretch);
    if (proven_share(uses, Resource::disk) >= full_share) return add(Resource::disk, stretch.seconds, stretch);
    // A host that starves a card is taken to wait while the card works.
    const double card = bound == Resource::gpu_starved ? proven_share(uses, Resource::gpu) * stretch.seconds : 0;
    add(Resource::gpu, card, stretch);
    const auto host = gauge_.host_bound(stretch, uses);
    const double idle = std::max(0.0, std::min(stretch[key::idle_seconds], stretch.seconds) - card);
    add(host == Resource::disk ? Resource::disk : Resource::waiting, idle, stretch);

    Times times = gauge_.times(stretch);
    const bool is_on_cpu = host != Resource::disk && host != Resource::waiting;
    if (times.empty()) times[is_on_cpu ? host : std::nullopt] = stretch.cpu_seconds();
    // Spinning lasts as long as the work that it waits for.
    const double working = stretch.cpu_seconds() - std::exchange(times[Resource::spinning], 0);
    const double running = stretch.seconds - card - idle;
    if (working <= 0.1 * stretch.cpu_seconds()) return add(Resource::waiting, running, stretch);
    for (const auto& [resource, seconds] : times)
      add(resource, running * seconds / working, stretch, working / running, stretch.cpu_seconds() / running);
  }

  static std::vector<std::string> ram_metrics(bool is_parallel, bool only_reads) {
    const std::string operation = only_reads ? "read" : "triad";
    if (is_parallel) return {"ram.bandwidth." + operation, "ram.core_bandwidth." + operation};
    return {"ram.core_bandwidth." + operation};
  }

  std::vector<std::string> core_metrics(const JudgedSpot* hottest) const {
    if (hottest == nullptr) return {"cpu.clock"};
    const Spot& spot = *hottest->spot;
    const std::string precision = spot.precision_bits == 32 ? "fp32" : "fp64";
    if (spot.flop_rate > 0.5 * gauge_.limits().flops(precision, 1).value_or(HUGE_VAL))
      return {"cpu.core_flops." + precision};
    const bool is_in_last_cache = hottest->data_bytes > hottest->cpus * run_.caches.own && hottest->ram_rate == 0 &&
                                  gauge_.limits().figure("l3.size");
    if (spot.activity == Activity::scatter && is_in_last_cache) return {"l3.latency", "cpu.clock"};
    return {"cpu.clock"};
  }

  std::vector<std::string> disk_metrics(const Interval& sum) const {
    const DiskUse disk = gauge_.disk_use(sum);
    const bool writes = disk.write_seconds > disk.read_seconds ||
                        (disk.reads == 0 && sum[key::written_bytes] > sum[key::read_bytes]);
    const double requests = writes ? disk.writes : disk.reads;
    constexpr double least_bytes_of_a_large_request = 64 * KiB;
    if ((writes ? disk.written_bytes : sum[key::read_bytes]) >= least_bytes_of_a_large_request * requests)
      return {writes ? "disk.bandwidth.write" : "disk.bandwidth.read"};
    if (writes) return {"disk.latency.sync"};
    if (disk.read_seconds < 2 * sum.seconds) return {"disk.latency.read"};
    return {"disk.iops.read", "disk.latency.read"};
  }

  std::vector<std::string> metrics_of(std::optional<Resource> resource, bool is_parallel, const JudgedSpot* hottest,
                                      const Interval& sum) const {
    if (!resource) {
      std::vector<std::string> all{"cpu.clock", "ram.latency"};
      append(all, ram_metrics(is_parallel, false));
      return all;
    }
    switch (*resource) {
      case Resource::compute:
        return core_metrics(hottest);
      case Resource::ram_bandwidth: {
        auto metrics = ram_metrics(is_parallel, hottest != nullptr && hottest->spot->write_rate == 0);
        // A stream that leaves RAM much room is held back by its core too.
        if (hottest != nullptr && hottest->ram_share < 0.5) metrics.emplace_back("cpu.clock");
        return metrics;
      }
      case Resource::ram_latency:
        return {"ram.latency"};
      case Resource::page_faults:
        return {"fault.minor.latency"};
      case Resource::contention:
        if (is_parallel) return {"cpu.core_to_core.latency", "cpu.clock"};
        [[fallthrough]];
      case Resource::system_calls:
        return {"cpu.clock"};
      case Resource::disk:
        return disk_metrics(sum);
      case Resource::pcie: {
        const Uses uses = gauge_.uses(sum);
        return {fullest(uses, Resource::pcie)->is_towards_card ? "gpu.h2d.pinned" : "gpu.d2h.pinned"};
      }
      case Resource::gpu:
        return {"gpu.flops.fp32", "gpu.bandwidth.triad"};
      default:
        return {};
    }
  }

  double share_of_bandwidth(const Demand& demand, const JudgedSpot* hottest, const Interval& sum) const {
    if (demand.resource == Resource::ram_bandwidth && hottest != nullptr) return hottest->ram_share.value_or(1);
    if (demand.resource != Resource::disk || !demand.metrics.front().starts_with("disk.bandwidth.")) return 1;
    const double bytes =
        demand.metrics.front().ends_with("read") ? sum[key::read_bytes] : gauge_.disk_use(sum).written_bytes;
    const auto limit = gauge_.limits().figure(demand.metrics.front());
    return limit ? bytes / *limit / demand.seconds : 1;
  }

  std::vector<Flow> flows() const {
    const Interval& total = gauge_.total();
    std::vector<Flow> flows;
    const auto add_flow = [&](const char* metric, double bytes) {
      if (bytes / total.seconds > least_share_of_a_flow * gauge_.limits().figure(metric).value_or(HUGE_VAL))
        flows.push_back({metric, bytes});
    };
    add_flow("ram.bandwidth.triad", total[key::ram_bytes]);
    add_flow("disk.bandwidth.read", total[key::read_bytes]);
    add_flow("disk.bandwidth.write", gauge_.disk_use(total).written_bytes);
    return flows;
  }

  const Recording& run_;
  Gauge gauge_;
  /// By resource and by whether it is parallel, with the stretches in which it occurs.
  std::map<std::pair<std::optional<Resource>, bool>, std::pair<Demand, Interval>> parts_;
};

}  // namespace

Demands demands_of(const Result& machine, const Recording& run) { return DemandFinder(machine, run).find(); }

const Metric* figure_for(const Result& machine, const std::string& id) {
  const Metric* best = nullptr;
  for (const Place& place : id.starts_with("gpu.") ? machine.gpus() : std::vector{host}) {
    const Metric* metric = machine.metric(id, place);
    if (metric != nullptr && metric->figure.value > (best != nullptr ? best->figure.value : 0)) best = metric;
  }
  return best;
}

}  // namespace hwlimits::profiling
