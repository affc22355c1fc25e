#include "judge/profile/limits.hpp"

#include <algorithm>
#include <cmath>

namespace hwlimits::profiling {
namespace {

bool starts_with_any(const std::string& id, std::initializer_list<const char*> stems) {
  return std::ranges::any_of(stems, [&](const char* stem) { return id.starts_with(stem); });
}

}  // namespace

Result limits_in(const Result& result) {
  Result kept;
  kept.name = result.name;
  kept.started = result.started;
  kept.complete = result.complete;
  kept.tool = {result.tool.version, result.tool.commit, {}};
  constexpr FactId facts[] = {
      "cpu.model",        "cpu.id",          "cpu.design", "l1.reported_size",     "l2.reported_size", "cpu.cores",
      "cpu.cores_online", "cpu.threads",     "ram.size",   "machine.virtual",      "gpu.name",         "gpu.kind",
      "gpu.pci_address",  "pcie.generation", "pcie.width", "pcie.card_generation", "pcie.card_width"};
  std::ranges::copy_if(result.facts, std::back_inserter(kept.facts),
                       [&](const Fact& fact) { return std::ranges::count(facts, fact.id) > 0; });
  for (const auto& metric : result.metrics) {
    if (metric.on.ends().size() < 2 &&
        starts_with_any(metric.id, {"cpu.clock", "cpu.flops.fp", "cpu.core_", "l1.", "l2.", "l3.", "ram.bandwidth.",
                                    "ram.core_bandwidth.", "ram.latency", "fault.minor.", "disk.", "gpu.h2d.p",
                                    "gpu.d2h.p", "gpu.bandwidth.triad", "gpu.flops.fp32"}))
      kept.metrics.push_back(metric);
  }
  for (const auto& curve : result.curves) {
    if (const CurveSpec* spec = curve.id.description();
        spec != nullptr && (spec->chart == &chart::scaling || spec->chart == &chart::faults ||
                            curve.id == "memory.latency" || curve.id.text().starts_with("cpu.core_flops.")))
      kept.curves.push_back(curve);
  }
  return kept;
}

std::optional<double> curve_at(const Result& machine, CurveId id, double threads) {
  const Curve* curve = machine.curve(id);
  const auto is_sound = [](const Point& point) { return point.figure.value > 0; };
  if (curve == nullptr || curve->points.empty() || !std::ranges::all_of(curve->points, is_sound)) return {};
  const auto above = std::ranges::find_if(curve->points, [&](const Point& point) { return point.x >= threads; });
  if (above == curve->points.begin()) return above->figure.value;
  const Point& below = *(above - 1);
  if (above == curve->points.end()) return below.figure.value;
  return std::lerp(below.figure.value, above->figure.value, (threads - below.x) / (above->x - below.x));
}

std::optional<double> Limits::figure(const std::string& id, const Place& on) const {
  const Metric* metric = machine_.metric(id, on);
  return metric != nullptr && metric->figure.value > 0 ? std::optional(metric->figure.value) : std::nullopt;
}

std::optional<double> Limits::on_cores(const std::string& one_core, const std::string& all_cores,
                                       double cores) const {
  const auto one = figure(one_core);
  const auto all = figure(all_cores);
  if (!one || !all) return all;
  return std::min(std::max(*all, *one), *one * cores);
}

std::optional<double> Limits::flops(const std::string& precision, double cores) const {
  return on_cores("cpu.core_flops." + precision, "cpu.flops." + precision, cores);
}

std::optional<double> Limits::roof(int precision_bits, int vector_bits, double cores) const {
  const auto scalar = figure("cpu.core_flops.scalar");
  if (vector_bits == 0) return scalar ? std::optional(*scalar * cores) : std::nullopt;
  const bool is_single = precision_bits == 32;
  const auto peak = flops(is_single ? "fp32" : "fp64", cores);
  const auto narrow =
      curve_at(machine_, is_single ? CurveId("cpu.core_flops.fp32") : CurveId("cpu.core_flops.fp64"), vector_bits);
  return peak && narrow ? std::min(*peak, *narrow * cores) : peak;
}

std::optional<double> Limits::ram_reads(double cores) const {
  return on_cores("ram.core_bandwidth.read", "ram.bandwidth.read", cores);
}

std::optional<double> Limits::ram_traffic(double cores) const {
  std::optional<double> best;
  for (const std::string operation : {"read", "write", "copy", "triad"})
    best = std::max(best, on_cores("ram.core_bandwidth." + operation, "ram.bandwidth." + operation, cores));
  return best;
}

std::optional<double> Limits::bytes_at_latency(double factor) const {
  const Curve* ladder = machine_.curve("memory.latency");
  const auto ram = figure("ram.latency");
  if (ladder == nullptr || !ram) return {};
  // A guest's ladder may have no clear step for the L3.
  const double latency = factor * figure("l3.latency").value_or(*ram / 7);
  const auto is_faster = [&](const Point& point) { return point.figure.value < latency; };
  const auto below = std::find_if(ladder->points.rbegin(), ladder->points.rend(), is_faster);
  if (below == ladder->points.rend() || below == ladder->points.rbegin()) return {};
  const Point& above = *(below - 1);
  return std::lerp(below->x, above.x, (latency - below->figure.value) / (above.figure.value - below->figure.value));
}

std::optional<double> Limits::fault_seconds(double cores) const {
  const auto fault = figure("fault.minor.latency");
  if (!fault) return {};
  const double unmapping =
      number_in(machine_.metric("fault.minor.latency")->conditions, "unmap_seconds").value_or(0);
  const double threads = std::max(1.0, cores);
  const auto alone = curve_at(machine_, "fault.scaling.fresh", 1);
  const auto together = curve_at(machine_, "fault.scaling.fresh", threads);
  const double crowding = alone && together ? std::max(1.0, threads * *alone / *together) : 1;
  return (*fault + unmapping) * crowding;
}

std::optional<double> Limits::huge_fault_seconds(double cores) const {
  const double threads = std::max(1.0, cores);
  const auto rate = curve_at(machine_, "fault.scaling.fresh_huge", threads);
  return rate ? std::optional(threads / *rate) : std::nullopt;
}

Place Limits::place_of(const Card& card, std::size_t among) const {
  auto places = machine_.devices();
  // These have no link of their own.
  std::erase_if(places, [&](const Place& place) {
    return machine_.fact_text("gpu.kind", place) == "cpu" || machine_.fact_text("gpu.kind", place) == "integrated";
  });
  for (const auto& place : places) {
    if (machine_.fact_text("gpu.pci_address", place) == card.address) return place;
  }
  // Among several, a card of the same model may sit in another kind of slot.
  return places.size() == 1 && among == 1 ? places.front() : Place("");
}

}  // namespace hwlimits::profiling
