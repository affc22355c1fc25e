// Peak dense rate of the matrix units in each type, with FP32 sums (FP64 and INT32 for those two).
#include "compute/gpu/card_load.hpp"
#include "compute/gpu/instruction_load.hpp"

namespace hwlimits {
namespace {

MetricSpec spec_of(MatrixType type) {
  const std::string label = label_of(type);
  return {.id = "gpu.flops.matrix." + id_of(type),
          .unit = unit::flops,
          .better = Better::higher,
          .label = label + " matrix peak",
          .headline = type == MatrixType::fp16 ? Headline::on_pages : Headline::no,
          .meaning = {"instruction"},
          .remedy = remedy::slow_gpu,
          .cell = {"Peak", "matrix", label},
          .roof = {RoofKind::compute, label + " matrix"}};
}

/// For a card whose kernels cannot count cycles.
std::optional<double> drivers_clock(const Gpu& gpu, const std::function<void()>& enqueue) {
  CardLoad load(gpu);
  for (int i = 0; i < 3; ++i) {
    enqueue();
    load.read();
    gpu.stream->wait();
  }
  return load.clock();
}

void measure(Lab& lab, MatrixType type) {
  const Gpu& gpu = lab.shared<Gpu>();
  const double sample_seconds = lab.sample_seconds(10e-3);
  const InstructionLoad load(gpu, type, sample_seconds);
  const MatrixInstruction& instruction = load.instruction;
  // In some types the sums stay exact only for a brief launch.
  const auto launches =
      static_cast<int>(std::clamp(sample_seconds / gpu.seconds([&] { load.enqueue(); }), 1.0, 16.0));
  const auto enqueue = [&] {
    for (int i = 0; i < launches; ++i) load.enqueue();
  };
  gpu.warm_up(enqueue);
  const ClockedRate peak = gpu.clocked_rate(launches * load.flop(), enqueue, *load.stamps, lab.samples());
  const auto clock = peak.clock ? peak.clock : drivers_clock(gpu, enqueue);
  load.verify();

  Metric& metric = lab.record(spec_of(type).id, peak.rate, {{"instruction", instruction.name}});
  if (clock) metric.conditions["clock"] = *clock;
  if (instruction.lower_bound) {
    // The card's limit is that of its faster instruction, and would make a sound card look slow.
    metric.conditions["lower_bound"] = true;
  } else {
    metric.limit = matrix_peak(gpu.info, type, clock);
  }
}

std::vector<Experiment> experiments() {
  using enum MatrixType;
  std::vector<Experiment> all;
  for (const MatrixType type : {fp64, tf32, bf16, fp16, fp8, int8})
    all.push_back({id_of(type), [type](Lab& lab) { measure(lab, type); }, {spec_of(type)}});
  return all;
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "gpu-matrix",
          .topic = "gpu",
          .scope = Scope::each_device,
          .summary = "Peak rate of the matrix units in FP64, TF32, BF16, FP16, FP8 and INT8",
          .method =
              "Repeats one dense matrix instruction on small random integers, with sums of at least 32 bits and no "
              "memory traffic, at 2 m n k operations each. Every warp's sum is verified. Real products move data "
              "and draw more power, so they run slower than this roof.",
          .plan = [](const Lab&) { return Plan{.seconds = 2, .solo_share = stays_on_card}; },
          .experiments = experiments()};
}

}  // namespace hwlimits
