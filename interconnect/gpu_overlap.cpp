// Whether copies run beside each other and beside kernels. Duplex is all bytes over one wall time: adding two
// rates timed apart would credit a card with a single copy engine with twice its link.
#include "harness/gpu_spin.hpp"
#include "interconnect/copy_lane.hpp"
#include "interconnect/transfer_size.hpp"

namespace hwlimits {
namespace {

const MetricSpec gpu_duplex{.id = "gpu.duplex",
                            .unit = unit::bandwidth,
                            .better = Better::higher,
                            .label = "Both directions at once",
                            .remedy = remedy::slow_link};
const MetricSpec gpu_overlap{.id = "gpu.overlap",
                             .unit = unit::number,
                             .better = Better::higher,
                             .label = "Copy and kernel overlap",
                             .remedy = remedy::other_gpu,
                             .is_share = true};

constexpr Bytes wanted_size = 64 * MiB;

struct Lanes {
  explicit Lanes(Lab& lab) : gpu(lab.shared<Gpu>()) {}

  Gpu& gpu;
  Bytes size = transfer_size(gpu, wanted_size, 2);
  CopyLane up{gpu, Direction::to_device, size};
  CopyLane down{gpu, Direction::to_host, size};
};

struct Mix {
  int ups;
  int downs;
};

void measure_duplex(Lab& lab) {
  auto& lanes = lab.shared<Lanes>();
  const auto rate_of = [&](Mix mix) {
    const double seconds = lanes.gpu.host_seconds([&] {
      for (int i = 0; i < std::max(mix.ups, mix.downs); ++i) {
        if (i < mix.ups) lanes.up.enqueue();
        if (i < mix.downs) lanes.down.enqueue();
      }
      lanes.up.stream->wait();
      lanes.down.stream->wait();
    });
    return static_cast<double>(lanes.size) * (mix.ups + mix.downs) / seconds;
  };
  const Turn turn = lanes.gpu.take_turn();
  // Where one direction is slower under load, an uneven mix keeps both busy to the end.
  const Mix mix =
      lab.verifying() ? Mix{1, 1} : fastest<Mix>({{8, 8}, {7, 8}, {8, 7}, {6, 8}, {8, 6}, {4, 8}, {8, 4}}, rate_of);
  lanes.up.renew();
  lanes.down.renew();
  const Figure rate = lab.sample([&] { return rate_of(mix); });
  lanes.up.verify();
  lanes.down.verify();
  const double share_up = static_cast<double>(mix.ups) / (mix.ups + mix.downs);
  lab.record(gpu_duplex.id, rate,
             {{"size", lanes.size}, {"h2d", rate.value * share_up}, {"d2h", rate.value * (1 - share_up)}});
}

void measure_overlap(Lab& lab) {
  auto& lanes = lab.shared<Lanes>();
  const Gpu& gpu = lanes.gpu;
  const auto copy = [&](std::uint64_t copies) {
    for (std::uint64_t i = 0; i < copies; ++i) lanes.up.enqueue();
    lanes.up.stream->wait();
  };
  const auto copy_seconds = [&](std::uint64_t copies) { return gpu.host_seconds([&] { copy(copies); }); };
  const Turn turn = gpu.take_turn();
  const auto copies = calibrate(copy_seconds, lab.sample_seconds(5e-3), 64);
  Spin spin(gpu, std::min(copy_seconds(copies), 50e-3));
  lanes.up.renew();
  const Figure overlap = lab.sample([&] {
    const double copying = copy_seconds(copies);
    const double computing = gpu.host_seconds([&] { spin.enqueue(*gpu.stream); });
    const double both = gpu.host_seconds([&] {
      spin.enqueue(*gpu.stream);
      gpu.stream->flush();
      copy(copies);
    });
    // A share by definition; only timing noise takes it outside.
    return std::clamp((copying + computing - both) / std::min(copying, computing), 0.0, 1.0);
  });
  lanes.up.verify();
  spin.verify();
  lab.record(gpu_overlap.id, overlap);
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "gpu-overlap",
          .topic = "gpu",
          .scope = Scope::each_device,
          .summary = "Copies both ways at once, and copies beside a kernel",
          .method =
              "Duplex runs pinned copies both ways on two streams and divides all bytes by the wall time. Overlap "
              "runs a copy and an equally long register-only kernel apart, then together, and gives the share of "
              "the shorter that was hidden. All data is verified.",
          .plan =
              [](const Lab& lab) {
                return Plan{.seconds = 1.5, .memory = 2 * host_buffer_size(lab, wanted_size, 2), .solo_share = 0.3};
              },
          .experiments = {{"duplex", measure_duplex, {gpu_duplex}}, {"overlap", measure_overlap, {gpu_overlap}}}};
}

}  // namespace hwlimits
