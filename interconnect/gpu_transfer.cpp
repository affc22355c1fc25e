// Copies between host and device, and the PCIe link that carries them. The link is read while data flows, because
// an idle card drops to generation 1 and would look like a fault.
#include "analysis/plateaus.hpp"
#include "analysis/statistics.hpp"
#include "device/nvidia_driver.hpp"
#include "interconnect/transfer_size.hpp"
#include "machine/pages.hpp"
#include "machine/pci.hpp"

namespace hwlimits {
namespace {

const MetricSpec gpu_h2d_pinned{.id = "gpu.h2d.pinned",
                                .unit = unit::bandwidth,
                                .better = Better::higher,
                                .label = "Host to device, pinned",
                                .headline = Headline::in_specs,
                                .remedy = remedy::slow_link,
                                .cell = {"Copies", "to device", "pinned"},
                                .roof = {RoofKind::link, "Host link"},
                                .column = "Copy to GPU",
                                .fills_link = true};
const MetricSpec gpu_d2h_pinned{.id = "gpu.d2h.pinned",
                                .unit = unit::bandwidth,
                                .better = Better::higher,
                                .label = "Device to host, pinned",
                                .headline = Headline::in_specs,
                                .remedy = remedy::slow_link,
                                .cell = {"Copies", "to host", "pinned"},
                                .fills_link = true};
const MetricSpec gpu_h2d_latency{.id = "gpu.h2d.latency",
                                 .unit = unit::seconds,
                                 .better = Better::lower,
                                 .label = "Host to device, 1 B",
                                 .remedy = remedy::slow_link,
                                 .cell = {"Copies", "to device", "1 byte"},
                                 .rung = "1 B to the device"};
const MetricSpec gpu_d2h_latency{.id = "gpu.d2h.latency",
                                 .unit = unit::seconds,
                                 .better = Better::lower,
                                 .label = "Device to host, 1 B",
                                 .remedy = remedy::slow_link,
                                 .cell = {"Copies", "to host", "1 byte"},
                                 .rung = "1 B to the host"};
const MetricSpec gpu_h2d_half_size{.id = "gpu.h2d.half_size",
                                   .unit = unit::bytes,
                                   .better = Better::lower,
                                   .label = "Host to device, size at half bandwidth",
                                   .remedy = remedy::slow_link,
                                   .cell = {"Copies", "to device", "half rate at"}};
const MetricSpec gpu_d2h_half_size{.id = "gpu.d2h.half_size",
                                   .unit = unit::bytes,
                                   .better = Better::lower,
                                   .label = "Device to host, size at half bandwidth",
                                   .remedy = remedy::slow_link,
                                   .cell = {"Copies", "to host", "half rate at"}};
const MetricSpec gpu_h2d_pageable{.id = "gpu.h2d.pageable",
                                  .unit = unit::bandwidth,
                                  .better = Better::higher,
                                  .label = "Host to device, pageable",
                                  .headline = Headline::on_pages,
                                  .remedy = remedy::slow_link,
                                  .cell = {"Copies", "to device", "pageable"}};
const MetricSpec gpu_d2h_pageable{.id = "gpu.d2h.pageable",
                                  .unit = unit::bandwidth,
                                  .better = Better::higher,
                                  .label = "Device to host, pageable",
                                  .remedy = remedy::slow_link,
                                  .cell = {"Copies", "to host", "pageable"}};

Bytes wanted_size(const Lab& lab) { return lab.by_effort(128 * MiB, 512 * MiB, 512 * MiB); }

struct Buffers {
  explicit Buffers(Lab& lab) : gpu(lab.shared<Gpu>()) {}

  Gpu& gpu;
  Bytes size = transfer_size(gpu, wanted_size(gpu.lab), 1);
  std::unique_ptr<Buffer> on_device = gpu.device->allocate(size);
  /// Each round trip has a new seed, so that a copy which did nothing leaves data that fails the check.
  std::uint32_t seed = 0;
};

struct LinkUnderLoad {
  explicit LinkUnderLoad(Lab& lab) {
    const auto& buffers = lab.shared<Buffers>();
    const Gpu& gpu = buffers.gpu;
    if (!gpu.info.behind_pcie) return;
    const auto source = gpu.device->allocate_pinned(std::min(buffers.size, 32 * MiB));
    const Turn turn = gpu.take_turn();
    constexpr int copies = 8;
    const auto enqueue_copies = [&] {
      for (int i = 0; i < copies; ++i) gpu.stream->to_device(*buffers.on_device, source->data, source->size);
    };
    // Retraining takes some milliseconds, so the fastest state seen is the one that counts.
    for (const double until = gpu.device->now() + lab.sample_seconds(0.25);;) {
      enqueue_copies();
      gpu.stream->flush();
      auto seen = read_link(gpu.info.pci_address);
      if (!seen && gpu.info.vendor == Vendor::nvidia) seen = nvidia_link(gpu.info.pci_address);
      gpu.stream->wait();
      if (seen && (!state || seen->slowest.encoded_rate() > state->slowest.encoded_rate())) state = seen;
      const bool is_at_its_best =
          state && state->card.width > 0 && state->slowest.encoded_rate() >= state->card.encoded_rate();
      if (is_at_its_best || gpu.device->now() >= until) break;
    }
    if (!state || !state->may_be_stale) return;
    // A link that carries more than it could was read while it was idle.
    const double rate = copies * static_cast<double>(source->size) / gpu.host_seconds(enqueue_copies);
    if (rate > state->slowest.encoded_rate()) state.reset();
  }

  std::optional<LinkState> state;
};

void record_link(Lab& lab) {
  const auto& state = lab.shared<LinkUnderLoad>().state;
  if (!state) {
    if (lab.shared<Gpu>().info.behind_pcie)
      lab.unmeasured("pcie.generation", "the system does not show the card's link");
    return;
  }
  if (state->tunnelled) {
    lab.fact("pcie.tunnel", "yes");
    lab.unmeasured("pcie.generation", "the card is behind Thunderbolt or USB4, whose ports do not show their rate");
    return;
  }
  lab.fact("pcie.generation", state->slowest.generation);
  lab.fact("pcie.width", state->slowest.width);
  lab.fact("pcie.card_generation", state->card.generation);
  if (state->card.width > 0) lab.fact("pcie.card_width", state->card.width);
  if (state->slot) {
    lab.fact("pcie.slot_generation", state->slot->generation);
    lab.fact("pcie.slot_width", state->slot->width);
  }
  if (!state->slowest_at.empty()) lab.fact("pcie.slowest_hop", state->slowest_at);
}

/// Seconds for one copy, from the call until the data has arrived, as a program sees it.
std::vector<double> copy_seconds(const Gpu& gpu, const std::function<void()>& copy, std::size_t samples) {
  const auto seconds_of = [&](std::uint64_t copies) {
    double total = 0;
    for (std::uint64_t i = 0; i < copies; ++i) total += gpu.host_seconds(copy);
    return total;
  };
  const Turn turn = gpu.take_turn();
  const auto copies = calibrate(seconds_of, gpu.lab.sample_seconds(1e-3), 256);
  std::vector<double> seconds;
  while (seconds.size() < samples)
    seconds.push_back(std::max(seconds_of(copies) / static_cast<double>(copies), 1e-9));
  return seconds;
}

/// The curve is flat past 32 MiB, and those copies take longest. Cards that take turns go from there to the end.
std::vector<Bytes> copy_sizes(const Lab& lab, Bytes largest) {
  std::vector<Bytes> sizes;
  for (Bytes size = 1; size <= largest; size *= size < 4 * KiB ? 4 : 2) {
    if (!lab.options.turns || size <= 32 * MiB || size == largest) sizes.push_back(size);
  }
  return sizes;
}

void sweep(Lab& lab, std::byte* memory, const std::string& kind, CurveId up_id, CurveId down_id) {
  auto& buffers = lab.shared<Buffers>();
  const Gpu& gpu = buffers.gpu;
  const auto& link = lab.shared<LinkUnderLoad>().state;
  const auto start_curve = [&](CurveId id, const char* label) {
    return &lab.record(
        {.id = id, .label = fmt::format("{}, {}", label, kind), .x_unit = unit::bytes, .unit = unit::bandwidth});
  };
  Curve* up = start_curve(up_id, "Host to device");
  Curve* down = start_curve(down_id, "Device to host");

  const auto round_trip = [&](Bytes size) {
    const std::size_t samples =
        size == 1 || (size == buffers.size && kind == "pinned") ? lab.samples() : lab.point_samples();
    const auto add_point = [&](Curve& curve, const char* way, const std::function<void()>& copy) {
      auto rates = copy_seconds(gpu, copy, samples);
      if (size == 1 && kind == "pinned")
        lab.record(fmt::format("gpu.{}.latency", way), median_of(rates), {{"size", size}});
      for (double& rate : rates) rate = static_cast<double>(size) / rate;
      curve.points.push_back({static_cast<double>(size), median_of(rates)});
    };
    const std::span<std::byte> bytes(memory, size);
    fill_on_host(bytes, ++buffers.seed);
    add_point(*up, "h2d", [&] { gpu.stream->to_device(*buffers.on_device, memory, size); });
    for (auto& byte : bytes) byte = ~byte;
    add_point(*down, "d2h", [&] { gpu.stream->to_host(memory, *buffers.on_device, size); });
    verify_on_host(bytes, buffers.seed, fmt::format("a {} copy to {} and back", kind, gpu.info.id));
  };
  const auto sizes = copy_sizes(lab, buffers.size);
  auto size = sizes.begin();
  // The short copies share one turn, so that the CPU and the link stay awake between them.
  for (const Turn turn = gpu.take_turn(); size != sizes.end() && *size <= 8 * MiB; ++size) round_trip(*size);
  for (; size != sizes.end(); ++size) round_trip(*size);

  for (const Curve* curve : {up, down}) {
    Metric& metric = lab.record(curve->id.text(), curve->points.back().figure, gpu.placement());
    metric.conditions["size"] = buffers.size;
    if (buffers.size < 64 * MiB) metric.conditions["short_working_set"] = true;
    if (link && !link->tunnelled) metric.limit = link->slowest.encoded_rate();
    if (kind != "pinned") continue;
    const std::string half_size = curve == up ? "gpu.h2d.half_size" : "gpu.d2h.half_size";
    if (const auto half = first_crossing(curve->points, metric.figure.value / 2)) lab.record(half_size, *half);
    lab.unmeasured(half_size, "even the smallest copy reaches half the bandwidth");
  }
}

void measure_pinned(Lab& lab) {
  const auto& buffers = lab.shared<Buffers>();
  lab.shared<LinkUnderLoad>();
  sweep(lab, buffers.gpu.device->allocate_pinned(buffers.size)->data, "pinned", "gpu.h2d.pinned", "gpu.d2h.pinned");
}

void measure_pageable(Lab& lab) {
  sweep(lab, Mapping(lab.shared<Buffers>().size, Pages::ordinary).data(), "pageable", "gpu.h2d.pageable",
        "gpu.d2h.pageable");
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "gpu-transfer",
      .topic = "gpu",
      .scope = Scope::each_device,
      .summary = "Host and device copies by size, pinned and pageable, and the PCIe link",
      .method =
          "Times single copies of 1 B to 512 MiB on the host's clock, through the final wait, from memory on the "
          "card's NUMA node. The headline is the largest copy. Every size makes a round trip that is verified "
          "byte by byte. The limit is the slowest link's rate after line encoding; packet headers take about a "
          "further 9%.",
      .plan =
          [](const Lab& lab) {
            return Plan{.seconds = 6, .memory = host_buffer_size(lab, wanted_size(lab), 1), .solo_share = 0.27};
          },
      .experiments = {{"link", record_link},
                      {"pinned",
                       measure_pinned,
                       {gpu_h2d_pinned, gpu_d2h_pinned, gpu_h2d_latency, gpu_d2h_latency, gpu_h2d_half_size,
                        gpu_d2h_half_size}},
                      {"pageable", measure_pageable, {gpu_h2d_pageable, gpu_d2h_pageable}}}};
}

}  // namespace hwlimits
