#include "judge/findings/rules.hpp"

namespace hwlimits {
namespace {

/// One device's part of a result.
struct Card {
  const Result& result;
  std::string place;
  Findings& findings;

  const Metric* metric(const char* id) const { return result.metric(id, place); }
  int count(const char* id) const { return static_cast<int>(result.fact_number(id, place).value_or(0)); }
  std::string text(const char* id) const { return result.fact_text(id, place); }
  void add(const char* id, const char* severity, std::string message, Fields evidence = {}) const {
    findings.push_back({id, place, severity, std::move(message), std::move(evidence)});
  }
};

void find_in_link(const Card& card) {
  const Metric* pinned = card.metric("gpu.h2d.pinned");
  // Data that outruns the reported link shows that the report is wrong, as an emulated one is.
  if (card.count("pcie.width") == 0 || (pinned != nullptr && above_limit(*pinned))) return;
  const int width = card.count("pcie.width");
  const int generation = card.count("pcie.generation");
  const int card_width = card.count("pcie.card_width");
  const int card_generation = card.count("pcie.card_generation");
  const std::string cost = pinned != nullptr ? ", which holds copies to " + shown(*pinned) : "";
  Fields evidence{{"width", width},
                  {"generation", generation},
                  {"card_width", card_width},
                  {"card_generation", card_generation}};
  if (const auto hop = card.text("pcie.slowest_hop"); !hop.empty()) evidence["slowest_hop"] = hop;

  if (width < card_width) {
    card.add(
        "pcie.link.narrow", warning,
        fmt::format(
            "The card can use {} PCIe lanes but gets {}{}. {}", card_width, width, cost,
            card.count("pcie.slot_width") >= card_width
                ? "The slot has enough, so reseat the card, take out any riser, and check whether another card or "
                  "an M.2 drive shares the slot's lanes."
                : fmt::format(
                      "Its slot, or a bridge above it, is probably that narrow: move the card to a slot wired "
                      "for x{}, usually the one nearest the CPU.",
                      card_width)),
        evidence);
  }
  if (generation < card_generation) {
    card.add(
        "pcie.link.slow", warning,
        fmt::format(
            "The card supports PCIe {} but runs at {} under load{}. {}", generation_name(card_generation),
            generation_name(generation), cost,
            card.count("pcie.slot_generation") > generation
                ? "The slot can go faster, so set the link speed to Auto in the BIOS, reseat the card and take out "
                  "any riser."
                : fmt::format(
                      "The slot or motherboard is probably that old: use a PCIe {} slot, and check that the BIOS "
                      "does not limit the link speed.",
                      generation_name(card_generation))),
        evidence);
  }
  if (pinned != nullptr && pinned->limit && pinned->figure.value < 0.6 * *pinned->limit) {
    card.add(
        "pcie.link.underused", warning,
        fmt::format("Pinned copies reach {}, only {} of the link's rate, where 75 to 90% is usual. Host memory on "
                    "a far NUMA node, an IOMMU or other traffic on the link can cause this; check those in turn.",
                    shown(*pinned), format_percent(pinned->figure.value / *pinned->limit)));
  }
}

void find_in_transfers(const Card& card) {
  const Metric* pinned = card.metric("gpu.h2d.pinned");
  const Metric* pageable = card.metric("gpu.h2d.pageable");
  const Metric* memory = card.metric("gpu.bandwidth.read");
  const Metric* flops = card.metric("gpu.flops.fp32");
  if (pinned != nullptr && memory != nullptr && flops != nullptr && ratio(*memory, *pinned) > 3) {
    card.add(
        "gpu.link_bound", note,
        fmt::format("The card reads its own memory {:.0f} times faster than the host can feed it, so the link is "
                    "the bottleneck for FP32 work under {:.0f} FLOP per byte copied. Keep data on the card.",
                    ratio(*memory, *pinned), ratio(*flops, *pinned)),
        {{"flop_per_byte", ratio(*flops, *pinned)}});
  }
  if (pinned != nullptr && pageable != nullptr && ratio(*pinned, *pageable) > 1.5) {
    card.add("gpu.pageable", note,
             fmt::format("Copies from ordinary memory are {:.1f} times slower than from pinned memory, because the "
                         "driver stages them. Pin the buffers that you copy often.",
                         ratio(*pinned, *pageable)));
  }
  if (const Metric* overlap = card.metric("gpu.overlap"); overlap != nullptr && overlap->figure.value < 0.5) {
    card.add(
        "gpu.no_overlap", note,
        "Copies and kernels mostly take turns, probably for lack of a separate copy engine. Streams will not hide "
        "transfer time here; copy less instead.");
  }
  if (const Metric* sharing = card.metric("gpu.sharing.slowdown");
      sharing != nullptr && sharing->figure.value > 1.5) {
    card.add("gpu.time_sliced", note,
             fmt::format(
                 "A second process makes even tiny kernels {:.1f} times slower, because the card switches between "
                 "processes. Use streams in one process, or the vendor's multi-process service.",
                 sharing->figure.value));
  }
}

void find_in_warp(const Card& card) {
  std::vector<std::string> claims;
  Fields widths;
  bool differ = false;
  const auto claim = [&](const char* key, const char* source, double width) {
    differ = differ || (!widths.empty() && widths.begin()->second.number() != width);
    widths[key] = width;
    claims.push_back(fmt::format("{} says {:g}", source, width));
  };
  if (card.count("gpu.warp.reported") > 0) claim("reported", "the driver", card.count("gpu.warp.reported"));
  if (const Metric* probe = card.metric("gpu.warp.probe")) claim("probe", "the lane probe", probe->figure.value);
  if (const Metric* timing = card.metric("gpu.warp.timing")) claim("timing", "timing", timing->figure.value);
  if (!differ) return;
  card.add("gpu.warp.disagreement", warning,
           fmt::format("The warp sizes disagree: {}. Some cards choose the width for each kernel, or skip an idle "
                       "half; have your kernels ask for it rather than assume it.",
                       join(claims, ", ")),
           widths);
}

void find_in_clock(const Card& card) {
  const Metric* matrix = card.metric("gpu.flops.matrix.fp16");
  const Metric* vector = card.metric("gpu.flops.fp32");
  if (matrix == nullptr || vector == nullptr) return;
  const auto loaded = number_in(matrix->conditions, "clock");
  const auto usual = number_in(vector->conditions, "clock");
  if (!loaded || !usual || *loaded > 0.92 * *usual) return;
  card.add(
      "gpu.clock_drop", note,
      fmt::format(
          "The clock falls from {} to {} under matrix load, probably to stay within the card's power limits, and "
          "the matrix limit falls with it. Plan with the measured rate, not the datasheet's.",
          format_quantity(*usual, unit::hertz), format_quantity(*loaded, unit::hertz)));
}

void find_in_setup(const Card& card) {
  if (const auto reason = card.text("gpu.fallback_reason"); !reason.empty()) {
    card.add("gpu.fallback", note,
             fmt::format("This card was measured through OpenCL ({}), which has no matrix units or graphs. For "
                         "those, update the driver or build with a toolkit that supports the card.",
                         reason));
  }
  if (card.text("gpu.mig") == "yes") {
    card.add("gpu.mig", note,
             "This is a MIG slice with a part of the card's units and memory channels. Compare it only with like "
             "slices.");
  }
  const Metric* matrix = card.metric("gpu.flops.matrix.fp16");
  if (matrix != nullptr && matrix->conditions.contains("lower_bound")) {
    card.add(
        "gpu.matrix.lower_bound", note,
        fmt::format("The matrix figure uses {}, and this card has a faster instruction. Read it as a lower bound.",
                    text_in(matrix->conditions, "instruction")));
  }
}

}  // namespace

void find_in_gpus(const Result& result, Findings& findings) {
  if (result.fact_number("gpu.count") == 0 && result.fact_number("machine.graphics_cards").value_or(0) > 0) {
    findings.push_back({"gpu.unreachable", host, warning,
                        "There is a graphics card on the PCI bus that no back end can use. Install its CUDA, ROCm "
                        "or OpenCL driver, or give this container or job access to it."});
  }
  for (const auto& place : result.devices()) {
    const Card card{result, place, findings};
    if (card.text("gpu.kind") == "cpu") {
      card.add(
          "gpu.is_cpu", warning,
          "This OpenCL device is a CPU, so its figures are not a GPU's. Use them only to test the benchmarks.");
      continue;
    }
    for (const auto rule : {find_in_link, find_in_transfers, find_in_warp, find_in_clock, find_in_setup})
      rule(card);
  }
}

}  // namespace hwlimits
