// Peak FLOP/s at every vector width, on one core and on all. Wide vectors and busy neighbours can both lower the
// clock, so neither figure can be derived from another, and the clock is read right after each sample.

#include "compute/cpu/cpu_peaks.hpp"
#include "harness/benchmark.hpp"
#include "harness/team.hpp"
#include "workloads/fma_kernels.hpp"

namespace hwlimits {
namespace {

double flops_of(Team& team, const FmaKernel& kernel, double seconds) {
  return team.uninterrupted_rate(seconds, [&](std::size_t) { return kernel.verified_flop(); });
}

struct Widths {
  std::size_t best = 0;
  /// Whether 512-bit vectors gain on 256-bit ones, as they do only with two full-width units.
  bool widest_gains = false;
};

/// Every pass adds to the curve against width, since one alone may have shared its cores throughout.
std::vector<Figure> record_widths(Lab& lab, Team& team, const std::vector<FmaKernel>& kernels,
                                  const std::string& id) {
  auto by_width = interleave(kernels.size(), lab.first_pass() ? lab.point_samples() : 1,
                             [&](std::size_t i) { return flops_of(team, kernels[i], lab.sample_seconds(2e-3)); });
  Curve& curve = lab.record({.id = id,
                             .label = fmt::format("FP{} against the vector width in bits", kernels[0].element_bits),
                             .x_unit = unit::number,
                             .unit = unit::flops,
                             .conditions = {{"threads", team.size()}}});
  for (std::size_t i = 0; i < kernels.size(); ++i)
    curve.points.push_back({static_cast<double>(kernels[i].vector_bits()), by_width[i]});
  return by_width;
}

Widths compare_widths(Lab& lab, Team& team, const std::vector<FmaKernel>& kernels, const std::string& id) {
  const auto by_width = record_widths(lab, team, kernels, id);
  const std::string key = id + "@" + lab.place;
  if (const auto known = lab.recall(key); known.size() == 2 && known[0] < kernels.size())
    return {known[0], known[1] != 0};
  Widths widths;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    if (by_width[i].value > by_width[widths.best].value) widths.best = i;
    // Twice, less what the clock drops; with one unit it is once at most.
    if (kernels[i].vector_bits() == 512) widths.widest_gains = by_width[i].value > 1.25 * by_width[i - 1].value;
  }
  lab.remember(key, {widths.best, widths.widest_gains ? 1U : 0U});
  return widths;
}

/// Also gives the cycles a second of all the team's cores, where they are of one kind and so share a clock.
std::pair<Metric&, std::optional<double>> record_flops(Lab& lab, Team& team, const FmaKernel& kernel,
                                                       const std::string& id) {
  const Figure flops =
      lab.calm_sample([&] { return flops_of(team, kernel, lab.sample_seconds(3e-3)); }, lab.samples(), &team);
  const std::string width = kernel.lanes == 1 ? "scalar" : fmt::format("{}-bit vectors", kernel.vector_bits());
  Metric& metric = lab.record(id, flops,
                              {{"threads", team.size()},
                               {"cores", team.size()},
                               {"kernel", fmt::format("{}, {} chains", width, kernel.chains)}});
  if (team.cpus().front().kind != team.cpus().back().kind) return {metric, {}};
  const double cycles = lab.watch().clock() * static_cast<double>(team.size());
  metric.conditions["clock"] = lab.watch().clock();
  metric.conditions["flop_per_cycle"] = flops.value / cycles;
  return {metric, cycles};
}

/// A governor needs some tens of milliseconds to raise the clock.
void warm_up(const Lab& lab, Team& team, const FmaKernel& kernel) {
  flops_of(team, kernel, lab.sample_seconds(15e-3));
}

void measure_on(Lab& lab, const Cpus& cores, const std::string& id, int element_bits) {
  Team team(cores);
  const auto kernels = fma_kernels(element_bits);
  warm_up(lab, team, kernels.back());
  const Widths widths = compare_widths(lab, team, kernels, id);
  const auto [metric, cycles] = record_flops(lab, team, kernels[widths.best], id);
  const auto bits = fma_bits_per_cycle(CpuDesign::of_this_machine(), widths.widest_gains);
  if (cycles && bits) metric.limit = *cycles * 2 * *bits / element_bits;
}

void measure(Lab& lab, int element_bits) {
  lab.on_each_core_kind([&](const Cpu& cpu) {
    measure_on(lab, {cpu}, fmt::format("cpu.core_flops.fp{}", element_bits), element_bits);
  });
  // One thread fills a core's pipes, so second hardware threads would add nothing.
  measure_on(lab, lab.topology.busy_cores(), fmt::format("cpu.flops.fp{}", element_bits), element_bits);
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
    record_flops(lab, team, kernel, scalar_flops.id);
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
          "Runs 12 or 24 independent multiply-add chains at each vector width, at two FLOP a lane, then measures "
          "the best width afresh. The chains count their own steps, which is verified. Timer interrupts are left "
          "out. FLOP per cycle and the limit use the clock measured right after each sample.",
      .plan =
          [](const Lab& lab) {
            const auto teams = static_cast<double>(1 + lab.topology.one_of_each_kind().size());
            return Plan{.seconds = 0.2 * teams, .repeat_seconds = 0.1 * teams};
          },
      .experiments = {experiment(64), experiment(32), {"scalar", measure_scalar, {scalar_flops}}}};
}

}  // namespace hwlimits
