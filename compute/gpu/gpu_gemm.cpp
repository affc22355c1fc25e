// Real matrix products (GEMM) through the vendor's library: what a program can get, where gpu-matrix gives the
// roof. Random data draws the card's full power, so each type runs until the clock has settled before it is timed.
#include <deque>

#include "compute/gpu/card_load.hpp"
#include "compute/gpu/matrix_instructions.hpp"
#include "compute/gpu/random_matrices.hpp"
#include "device/discovery.hpp"
#include "device/peaks.hpp"

namespace hwlimits {
namespace {

constexpr std::uint64_t usual_edge = 8192;
/// Cards that are slow in a type get smaller matrices.
constexpr double longest_product = 40e-3;
constexpr int most_algorithms = 16;

MetricSpec spec_of(MatrixType type) {
  const std::string label = label_of(type);
  // It gives the roof only where gpu-matrix has a lower figure or none.
  const bool needs_matrix_units = type != MatrixType::fp64 && type != MatrixType::fp32;
  return {.id = "gpu.gemm." + id_of(type),
          .unit = unit::flops,
          .better = Better::higher,
          .label = label + " GEMM",
          .headline = type == MatrixType::bf16 ? Headline::on_pages : Headline::no,
          .remedy = remedy::slow_gpu,
          .cell = {"Peak", "GEMM", label},
          .roof = needs_matrix_units ? Roof{RoofKind::compute, label + " matrix"} : Roof{}};
}

struct Card {
  // NVIDIA advises 32 MiB from Hopper on, and AMD's own benchmark takes 128 MiB.
  explicit Card(Lab& lab)
      : gpu(lab), library(gpu), workspace(gpu.device->allocate(gpu.fitting_size(128 * MiB, 3))) {}

  Gpu gpu;
  BlasLt library;
  std::unique_ptr<Buffer> workspace;
};

/// Skips a type that the library would run as another, or not survive.
void require_true_type(const DeviceInfo& device, MatrixType type) {
  using enum MatrixType;
  if (vendor_of(device) == Vendor::amd) {
    // hipBLASLt has code for matrix units only, and may abort on a card without them.
    matrix_instruction(device, type == fp32 ? fp16 : type);
    return;
  }
  if (type == tf32) matrix_instruction(device, type);
  const std::string forced = environment("NVIDIA_TF32_OVERRIDE");
  if (!forced.empty() && type == (forced == "0" ? tf32 : fp32))
    throw Skip("NVIDIA_TF32_OVERRIDE makes cuBLASLt use another type for {}; unset it", label_of(type));
}

/// With the first algorithm that the library accepts. Nothing where there is none.
std::optional<double> seconds_of_cube(const Card& card, MatrixType type, std::uint64_t edge) {
  const GemmShape shape{edge, edge, edge};
  const RandomMatrices matrices(card.gpu, type, {shape});
  // Asked for several, hipBLASLt may go through all that it has.
  for (const int most : {1, most_algorithms}) {
    const Gemm gemm(card.library, type, shape, matrices.with(*card.workspace), most);
    for (std::size_t i = 0; i < gemm.algorithms(); ++i) {
      // This first use loads the algorithm's code.
      if (!gemm.try_enqueue(i)) continue;
      const auto seconds = [&] { return card.gpu.seconds([&] { gemm.enqueue(i); }); };
      // One stall must not make the matrices smaller.
      return std::min(seconds(), seconds());
    }
  }
  return {};
}

struct Cube {
  std::uint64_t edge = 0;
  double seconds = 0;
};

/// Doubles the edge while the matrices fit and one product stays short.
Cube largest_cube(const Card& card, MatrixType type) {
  const Gpu& gpu = card.gpu;
  const Bytes element = format_of(result_type_of(type), gpu.info.architecture).bytes;
  // The largest shapes together take less than five cubes' faces.
  const auto fits = [&](std::uint64_t edge) { return 5 * edge * edge * element <= gpu.room(); };
  const std::uint64_t last = gpu.lab.verifying() ? 128 : usual_edge;
  Cube cube;
  for (std::uint64_t edge = 128; edge <= last && fits(edge) && 8 * cube.seconds <= longest_product; edge *= 2) {
    if (const auto seconds = seconds_of_cube(card, type, edge)) cube = {edge, *seconds};
  }
  if (cube.edge == 0)
    throw Skip("{} has no {} product for {}", card.library.version(), label_of(type), gpu.info.architecture);
  return cube;
}

/// The cube leaves units idle in its last round of tiles, unless their number is a power of two. The other shapes
/// give each unit as many tiles, and the one with the long K spends least time on storing results.
std::vector<GemmShape> shapes_around(std::uint64_t edge, std::uint32_t units) {
  const std::uint64_t step = std::uint64_t{32} * units;
  const std::uint64_t nearest = (edge + step / 2) / step * step;
  const std::uint64_t even = 4 * nearest >= 3 * edge && 4 * nearest <= 5 * edge ? nearest : edge;
  std::vector<GemmShape> shapes{{edge, edge, edge}, {even, edge / 4, 2 * edge}};
  if (even != edge) shapes.push_back({even, edge, edge});
  return shapes;
}

struct Candidate {
  const Gemm* gemm;
  std::size_t algorithm;

  void enqueue(std::uint64_t repeats) const {
    for (std::uint64_t i = 0; i < repeats; ++i) gemm->enqueue(algorithm);
  }
};

std::uint64_t repeats_in(double seconds, double one) {
  return static_cast<std::uint64_t>(std::clamp(seconds / one, 1.0, 1000.0));
}

/// A cool card runs at a clock that its power limit soon takes away.
void heat_up(const Gpu& gpu, const Candidate& candidate, double one_product, double seconds) {
  if (gpu.lab.verifying()) return;
  const std::uint64_t repeats = repeats_in(20e-3, one_product);
  for (double done = 0; done < seconds;) done += gpu.host_seconds([&] { candidate.enqueue(repeats); });
}

Candidate search(const Gpu& gpu, const std::deque<Gemm>& gemms, const Cube& cube) {
  std::vector<Candidate> candidates;
  const std::uint64_t per_shape =
      std::max<std::uint64_t>(2, repeats_in(gpu.lab.sample_seconds(40e-3), cube.seconds));
  for (const Gemm& gemm : gemms) {
    for (std::size_t i = 0, taken = 0; i < gemm.algorithms() && taken < per_shape; ++i) {
      if (!gemm.try_enqueue(i)) continue;
      candidates.push_back({&gemm, i});
      ++taken;
    }
  }
  // Or the first to be tried would win by their clock.
  heat_up(gpu, candidates.at(0), cube.seconds, gpu.lab.by_effort(0.05, 0.15, 1.0));
  const std::uint64_t repeats = repeats_in(gpu.lab.sample_seconds(4e-3), cube.seconds);
  return fastest(candidates, [&](const Candidate& one) {
    return one.gemm->shape.flop() / gpu.seconds([&] { one.enqueue(repeats); });
  });
}

/// Of the units that the library uses for the type.
std::optional<double> limit_of(const DeviceInfo& device, MatrixType type, std::optional<double> clock) {
  if (type == MatrixType::fp32) return peak_flops(device, "fp32", clock);
  const auto peak = matrix_peak(device, type, clock);
  return !peak && type == MatrixType::fp64 ? peak_flops(device, "fp64", clock) : peak;
}

void measure(Lab& lab, MatrixType type) {
  require_true_type(device_info(lab.place.text()), type);
  const auto& card = lab.shared<Card>();
  const Gpu& gpu = card.gpu;
  const Cube cube = largest_cube(card, type);
  const auto shapes = shapes_around(cube.edge, gpu.info.units);
  const RandomMatrices matrices(gpu, type, shapes);
  std::deque<Gemm> gemms;
  for (const GemmShape& shape : shapes)
    gemms.emplace_back(card.library, type, shape, matrices.with(*card.workspace), most_algorithms);
  // Starting the driver's monitor would give the card time to cool, so it comes first.
  CardLoad load(gpu);
  const double load_began = gpu.device->now();
  const Candidate winner = search(gpu, gemms, cube);
  const GemmShape shape = winner.gemm->shape;

  const double winner_seconds = gpu.seconds([&] { winner.enqueue(1); });
  heat_up(gpu, winner, winner_seconds, lab.by_effort(0.1, 0.5, 3.0));
  matrices.spoil_result();
  const std::uint64_t repeats = repeats_in(lab.sample_seconds(20e-3), winner_seconds);
  const Figure rate = lab.sample([&] {
    gpu.stream->start_timer();
    winner.enqueue(repeats);
    gpu.stream->stop_timer();
    load.read();
    return shape.flop() * static_cast<double>(repeats) / gpu.stream->timer_seconds();
  });
  const double loaded_seconds = gpu.device->now() - load_began;
  matrices.verify(shape);

  Metric& metric = lab.record(spec_of(type).id, rate, load.conditions(loaded_seconds));
  metric.conditions.insert({{"library", card.library.version()},
                            {"shape", fmt::format("{} x {} x {}", shape.m, shape.n, shape.k)},
                            {"algorithm", winner.algorithm + 1}});
  if (type == MatrixType::fp8) metric.conditions["fast_accumulation"] = false;
  metric.limit = limit_of(gpu.info, type, load.clock());
}

std::vector<Experiment> experiments() {
  using enum MatrixType;
  std::vector<Experiment> all;
  for (const MatrixType type : {fp64, fp32, tf32, bf16, fp16, fp8})
    all.push_back({id_of(type), [type](Lab& lab) { measure(lab, type); }, {spec_of(type)}});
  return all;
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "gpu-gemm",
      .topic = "gpu",
      .scope = Scope::each_device,
      .summary = "Real matrix products through cuBLASLt or hipBLASLt, in FP64, FP32, TF32, BF16, FP16 and FP8",
      .method =
          "Multiplies normally distributed matrices of about 8192 by 8192, at 2 m n k FLOP, with sums of at least "
          "FP32. Up to 16 of the library's algorithms are tried on up to three shapes. The winner heats the card, "
          "and is then timed afresh. 512 elements of its result are checked against the host's.",
      .plan = [](const Lab&) { return Plan{.seconds = 9, .solo_share = stays_on_card}; },
      .experiments = experiments()};
}

}  // namespace hwlimits
