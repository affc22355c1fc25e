// Peak FLOP/s at every vector width, on one core and on all. Wide vectors and busy neighbours can both lower the
// clock, so neither figure can be derived from another, and the clock is read beside the quanta.

#include "harness/benchmark.hpp"
#include "harness/team.hpp"
#include "machine/cpu_design.hpp"
#include "workloads/fma_kernels.hpp"

namespace hwlimits {
namespace {

Figure flops_of(const Lab& lab, Team& team, const FmaKernel& kernel, double seconds) {
  return lab.calm_sample(team, [&](std::size_t) { return kernel.verified_flop(); }, {.seconds = seconds});
}

/// A governor needs some tens of milliseconds to raise the clock, and a later pass finds it raised.
void warm_up(const Lab& lab, Team& team, const FmaKernel& kernel) {
  team.rate(lab.sample_seconds(lab.first_pass() ? 10e-3 : 1e-3),
            [&](std::size_t) { return kernel.verified_flop(); });
}

/// Also gives the cycles a second of all the team's cores, where they are of one kind and so share a clock.
std::pair<Metric&, std::optional<double>> record_flops(Lab& lab, const Team& team, const FmaKernel& kernel,
                                                       const Figure& flops, const std::string& id) {
  const std::string width = kernel.lanes == 1 ? "scalar" : fmt::format("{}-bit vectors", kernel.vector_bits());
  Metric& metric = lab.record(id, flops,
                              {{"threads", team.size()},
                               {"cores", team.size()},
                               {"vector_bits", kernel.vector_bits()},
                               {"kernel", fmt::format("{}, {} chains", width, kernel.chains)}});
  if (team.cpus().front().kind != team.cpus().back().kind) return {metric, {}};
  const double cycles = flops.seen.clock * static_cast<double>(team.size());
  metric.conditions["clock"] = flops.seen.clock;
  metric.conditions["flop_per_cycle"] = flops.value / cycles;
  return {metric, cycles};
}

/// Whether 512-bit vectors have outrun 256-bit ones in any pass, as they do only with two full-width units.
bool has_wider_units(const Lab& lab, const std::vector<Point>& by_width) {
  const std::string key = "wider_units@" + lab.place.text();
  // They are twice as fast, less what the clock drops. With one unit they are as fast at most.
  const bool gains = by_width.back().x == 512 &&
                     by_width.back().figure.value > 1.25 * by_width.at(by_width.size() - 2).figure.value;
  if (gains) lab.remember(key, {1});
  return gains || !lab.recall(key).empty();
}

/// Every pass times every width, so no choice of one can outlast a disturbance.
void measure_on(Lab& lab, const Cpus& cores, CurveId id, int element_bits) {
  Team team(cores);
  const auto kernels = fma_kernels(element_bits);
  const FmaKernel& widest = kernels.back();
  Curve& curve = lab.record({.id = id,
                             .label = fmt::format("FP{} against the vector width in bits", element_bits),
                             .x_unit = unit::number,
                             .unit = unit::flops,
                             .conditions = {{"threads", team.size()}}});
  warm_up(lab, team, kernels.front());
  std::size_t best = 0;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const bool may_win = kernels[i].vector_bits() >= std::min(256, widest.vector_bits());
    curve.points.push_back(
        {static_cast<double>(kernels[i].vector_bits()), flops_of(lab, team, kernels[i], may_win ? 6e-3 : 1.5e-3)});
    if (curve.points[i].figure.value > curve.points[best].figure.value) best = i;
  }
  const auto [metric, cycles] = record_flops(lab, team, kernels[best], curve.points[best].figure, id.text());
  const auto most = CpuDesign::of(cores).flop_per_cycle(element_bits, widest.vector_bits(), widest.is_fused,
                                                        has_wider_units(lab, curve.points));
  if (cycles && most) metric.limit = *cycles * *most;
}

void measure(Lab& lab, int element_bits) {
  lab.on_each_core_kind([&](const Cpu& cpu) {
    measure_on(lab, {cpu}, element_bits == 64 ? CurveId("cpu.core_flops.fp64") : CurveId("cpu.core_flops.fp32"),
               element_bits);
  });
  // One thread fills a core's pipes, so second hardware threads would add nothing.
  measure_on(lab, lab.topology.busy_cores(),
             element_bits == 64 ? CurveId("cpu.flops.fp64") : CurveId("cpu.flops.fp32"), element_bits);
}

const MetricSpec scalar_flops{.id = "cpu.core_flops.scalar",
                              .unit = unit::flops,
                              .better = Better::higher,
                              .label = "Scalar FP64 peak, one core",
                              .scatter = Scatter::core,
                              .remedy = remedy::slow_cpu,
                              .cell = {"Compute", "scalar", "one core"},
                              .roof = {RoofKind::core_compute, "scalar"}};

void measure_scalar(Lab& lab) {
  lab.on_each_core_kind([&](const Cpu& cpu) {
    Team team({cpu});
    const FmaKernel kernel = fma_kernels(64).front();
    warm_up(lab, team, kernel);
    record_flops(lab, team, kernel, flops_of(lab, team, kernel, 6e-3), scalar_flops.id);
  });
}

MetricSpec one_core(int bits) {
  return {.id = fmt::format("cpu.core_flops.fp{}", bits),
          .unit = unit::flops,
          .better = Better::higher,
          .label = fmt::format("FP{} peak, one core", bits),
          .scatter = Scatter::core,
          .remedy = remedy::slow_cpu,
          .cell = {"Compute", fmt::format("FP{}", bits), "one core"},
          .roof = {bits == 64 ? RoofKind::core_compute : RoofKind::none, bits == 64 ? "FP64" : ""}};
}

MetricSpec all_cores(int bits) {
  const std::string precision = fmt::format("FP{}", bits);
  return {.id = fmt::format("cpu.flops.fp{}", bits),
          .unit = unit::flops,
          .better = Better::higher,
          .label = precision + " peak, all cores",
          .headline = bits == 32 ? Headline::in_specs : Headline::on_pages,
          .scatter = Scatter::core,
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
      .summary = "Peak FP64 and FP32 FLOP/s by vector width, on one core and on all, and without vectors",
      .method =
          "Runs 12 or 24 independent multiply-add chains at each vector width, at two FLOP a lane, and takes the "
          "best width. The chains count their own steps, which is verified. Each core's own ceiling is added up. "
          "FLOP per cycle and the limit use the clock measured beside the best quanta.",
      .plan =
          [](const Lab& lab) {
            const auto teams = static_cast<double>(1 + lab.topology.one_of_each_kind().size());
            return Plan{.seconds = 0.06 * teams, .repeat_seconds = 0.04 * teams};
          },
      .experiments = {experiment(64), experiment(32), {"scalar", measure_scalar, {scalar_flops}}}};
}

}  // namespace hwlimits
