// Whole jobs as a program would run them: copy in, one plain kernel, copy out. `hwlimits offload` predicts the
// least time for such jobs from the other benchmarks' figures, and these runs show how near real ones come.
#include <tuple>

#include "harness/pattern.hpp"
#include "interconnect/transfer_size.hpp"
#include "machine/pages.hpp"

namespace hwlimits {
namespace {

constexpr Bytes wanted_size = 64 * MiB;

Figure job_seconds(const Gpu& gpu, const std::function<void()>& job) {
  const Turn turn = gpu.take_turn();
  return gpu.lab.sample([&] { return gpu.host_seconds(job); }, gpu.lab.point_samples());
}

void measure(Lab& lab, const char* name, std::uint32_t steps, CurveId pinned_id, CurveId pageable_id) {
  const Gpu& gpu = lab.shared<Gpu>();
  const Bytes largest =
      gpu.fitting_size(host_buffer_size(lab, lab.by_effort(16 * MiB, wanted_size, wanted_size), 6), 2);
  const auto in = gpu.device->allocate(largest);
  const auto out = gpu.device->allocate(largest);
  const auto pinned_in = gpu.device->allocate_pinned(largest);
  const auto pinned_out = gpu.device->allocate_pinned(largest);
  const Mapping pageable(2 * largest, Pages::ordinary);
  const std::uint32_t rounds = gpu.block_size() == 1 ? 256 : 1;
  const Bytes tile = Bytes{64} * rounds * gpu.block_size();
  std::uint32_t seed = steps;

  for (const auto& [id, kind, from, to] : {std::tuple{pinned_id, "pinned", pinned_in->data, pinned_out->data},
                                           {pageable_id, "pageable", pageable.data(), pageable.data() + largest}}) {
    Curve& curve = lab.record({.id = id,
                               .label = fmt::format("Whole job, {}, {}", name, kind),
                               .x_unit = unit::bytes,
                               .unit = unit::seconds,
                               .conditions = {{"flop_per_byte_in", steps / 2.0}, {"memory", kind}}});
    auto* const words = reinterpret_cast<std::uint32_t*>(from);
    auto* const answers = reinterpret_cast<std::uint32_t*>(to);
    for (Bytes size = std::max(tile, std::min(largest, 256 * KiB)); size <= largest; size *= 4) {
      ++seed;
      for (Bytes i = 0; i < size / 4; ++i) words[i] = array_word(i, seed);
      const auto job = [&] {
        gpu.stream->to_device(*in, words, size);
        gpu.launch("trip_map", {size / tile, gpu.block_size()}, {*in, *out, rounds, steps, 1.0F, 1.0F});
        gpu.stream->to_host(answers, *out, size);
      };
      curve.points.push_back({static_cast<double>(size), job_seconds(gpu, job)});
      for (Bytes i = 0; i < size / 4; ++i) {
        if (answers[i] != array_word(i, seed) + steps)
          throw WrongOutput("the whole job on {} gave a wrong word at {}", gpu.info.id, i);
      }
      // A slow device has shown its rate by now.
      if (curve.points.back().figure.value > 20e-3 || lab.verifying()) break;
    }
  }
}

void measure_streaming(Lab& lab) {
  measure(lab, "streaming", 2, "gpu.round_trip.streaming.pinned", "gpu.round_trip.streaming.pageable");
}

void measure_compute(Lab& lab) {
  measure(lab, "compute", lab.verifying() ? 4 : 2048, "gpu.round_trip.compute.pinned",
          "gpu.round_trip.compute.pageable");
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "gpu-round-trip",
      .topic = "gpu",
      .scope = Scope::each_device,
      .summary = "Whole jobs, from the copy in to the copy out, to hold against the offload bounds",
      .method =
          "Copies floats to the device, gives each 2 or 2,048 multiply-adds and copies them back, from pinned and "
          "from pageable memory, timed on the host's clock. Every word is verified.",
      .plan =
          [](const Lab& lab) {
            return Plan{.seconds = 1.5, .memory = 6 * host_buffer_size(lab, wanted_size, 6), .solo_share = 0.2};
          },
      .experiments = {{"streaming", measure_streaming}, {"compute", measure_compute}}};
}

}  // namespace hwlimits
