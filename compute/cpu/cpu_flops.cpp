// Peak FLOP/s at every vector width, on one core and on all. Wide vectors and busy neighbours can both lower the
// clock, so neither figure can be derived from another, and the clock is read right after each sample.
#include <set>

#include "compute/cpu/cpu_peaks.hpp"
#include "harness/benchmark.hpp"
#include "harness/team.hpp"
#include "workloads/fma_kernels.hpp"

namespace hwlimits {
namespace {

double flops_of(Team& team, const FmaKernel& kernel, double seconds) {
  return team.uninterrupted_rate(seconds, [&](std::size_t) { return kernel.verified_flop(); });
}

/// Records the curve against width, and returns the best.
std::size_t best_width(Lab& lab, Team& team, const std::vector<FmaKernel>& kernels, const std::string& id) {
  const std::string key = id + "@" + lab.place;
  if (const auto known = lab.recall(key); !known.empty() && known[0] < kernels.size()) return known[0];
  const auto by_width = interleave(kernels.size(), lab.point_samples(), [&](std::size_t i) {
    return flops_of(team, kernels[i], lab.sample_seconds(2e-3));
  });
  Curve& curve = lab.record({.id = id,
                             .label = fmt::format("FP{} against the vector width in bits", kernels[0].element_bits),
                             .x_unit = unit::number,
                             .unit = unit::flops,
                             .conditions = {{"threads", team.size()}}});
  std::size_t best = 0;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    curve.points.push_back({static_cast<double>(kernels[i].vector_bits()), by_width[i]});
    if (by_width[i].value > by_width[best].value) best = i;
  }
  lab.remember(key, {best});
  return best;
}

void measure_on(Lab& lab, const Cpus& cpus, const std::string& id, int element_bits) {
  Team team(cpus);
  const auto kernels = fma_kernels(element_bits);
  // A governor needs some tens of milliseconds to raise the clock.
  flops_of(team, kernels.back(), lab.sample_seconds(25e-3));
  const std::size_t best = best_width(lab, team, kernels, id);
  const Figure flops = lab.calm_sample([&] { return flops_of(team, kernels[best], lab.sample_seconds(3e-3)); },
                                       lab.samples(), &team);
  std::set<int> cores;
  std::set<int> kinds;
  for (const auto& cpu : cpus) {
    cores.insert(cpu.core);
    kinds.insert(cpu.kind);
  }
  Metric& metric = lab.record(
      id, flops,
      {{"threads", cpus.size()},
       {"cores", cores.size()},
       {"kernel", fmt::format("{}-bit vectors, {} chains", kernels[best].vector_bits(), kernels[best].chains)}});
  // Kinds of core have different clocks.
  if (kinds.size() > 1) return;
  const double cycles = lab.watch().clock() * static_cast<double>(cores.size());
  metric.conditions["clock"] = lab.watch().clock();
  metric.conditions["flop_per_cycle"] = flops.value / cycles;
  if (const auto bits = fma_bits_per_cycle()) metric.limit = cycles * 2 * *bits / element_bits;
}

void measure(Lab& lab, int element_bits) {
  lab.on_each_core_kind([&](const Cpu& cpu) {
    measure_on(lab, {cpu}, fmt::format("cpu.core_flops.fp{}", element_bits), element_bits);
  });
  // One thread fills a core's pipes, so second hardware threads would add nothing.
  measure_on(lab, lab.topology.busy_cores(), fmt::format("cpu.flops.fp{}", element_bits), element_bits);
}

MetricSpec one_core(int bits) {
  return {.id = fmt::format("cpu.core_flops.fp{}", bits),
          .unit = unit::flops,
          .better = Better::higher,
          .label = fmt::format("FP{} peak, one core", bits),
          .remedy = remedy::slow_cpu,
          .cell = {"Compute", fmt::format("FP{}", bits), "one core"}};
}

MetricSpec all_cores(int bits) {
  const std::string precision = fmt::format("FP{}", bits);
  return {.id = fmt::format("cpu.flops.fp{}", bits),
          .unit = unit::flops,
          .better = Better::higher,
          .label = precision + " peak, all cores",
          .headline = bits == 32 ? Headline::in_specs : Headline::on_pages,
          .remedy = remedy::slow_cpu,
          .cell = {"Compute", precision, "all cores"},
          .roof = {RoofKind::compute, precision},
          .column = bits == 64 ? "CPU FP64" : ""};
}

Experiment experiment(int bits) {
  return {fmt::format("fp{}", bits), [=](Lab& lab) { measure(lab, bits); }, {one_core(bits), all_cores(bits)}};
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "cpu-flops",
      .topic = "cpu",
      .summary = "Peak FP64 and FP32 FLOP/s by vector width, on one core and on all",
      .method =
          "Runs 12 or 24 independent multiply-add chains at each vector width, at two FLOP a lane, then measures "
          "the best width afresh. The chains count their own steps, which is verified. Timer interrupts are left "
          "out. FLOP per cycle and the "
          "limit use the clock measured right after each sample.",
      .plan =
          [](const Lab& lab) {
            const auto teams = static_cast<double>(1 + lab.topology.one_of_each_kind().size());
            return Plan{.seconds = 0.2 * teams, .repeat_seconds = 0.11 * teams};
          },
      .experiments = {experiment(64), experiment(32)}};
}

}  // namespace hwlimits
