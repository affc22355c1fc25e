// Notes on how to get the most from a card. None is a verdict: each ratio is merely where a note is worth reading.
#include "judge/rules/examination.hpp"

namespace hwlimits {
namespace {

void judge_transfers(Examination& exam, const Part& card) {
  const Metric* pinned = card.metric("gpu.h2d.pinned");
  const Metric* pageable = card.metric("gpu.h2d.pageable");
  const Metric* memory = card.metric("gpu.bandwidth.read");
  const Metric* flops = card.metric("gpu.flops.fp32");
  if (pinned != nullptr && memory != nullptr && flops != nullptr && ratio(*memory, *pinned) > 3) {
    exam.note(
        card.place, "gpu.link_bound",
        fmt::format("The card reads its own memory {:.0f} times faster than the host can feed it, so the link is "
                    "the bottleneck for FP32 work under {:.0f} FLOP per byte copied. Keep data there.",
                    ratio(*memory, *pinned), ratio(*flops, *pinned)),
        {{"flop_per_byte", ratio(*flops, *pinned)}});
  }
  if (pinned != nullptr && pageable != nullptr && ratio(*pinned, *pageable) > 1.5) {
    exam.note(
        card.place, "gpu.pageable",
        fmt::format("Copies from ordinary memory are {:.1f} times slower than from pinned memory, because the "
                    "driver stages them. Pin the buffers that you copy often.",
                    ratio(*pinned, *pageable)));
  }
  if (const Metric* overlap = card.metric("gpu.overlap"); overlap != nullptr && overlap->figure.value < 0.5) {
    exam.note(
        card.place, "gpu.no_overlap",
        "Copies and kernels mostly take turns, probably for lack of a separate copy engine. Streams will not hide "
        "transfer time here; copy less instead.");
  }
  if (const Metric* sharing = card.metric("gpu.sharing.slowdown");
      sharing != nullptr && sharing->figure.value > 1.5) {
    exam.note(card.place, "gpu.time_sliced",
              fmt::format("A second process makes even tiny kernels {:.1f} times slower, as the card takes turns. "
                          "Use streams in one process, or the vendor's multi-process service.",
                          sharing->figure.value));
  }
}

void judge_warp(Examination& exam, const Part& card) {
  std::vector<std::string> claims;
  Fields widths;
  bool differ = false;
  const auto claim = [&](const char* key, const char* source, double width) {
    differ = differ || (!widths.empty() && widths.begin()->second.number() != width);
    widths[key] = width;
    claims.push_back(fmt::format("{} says {:g}", source, width));
  };
  if (card.number("gpu.warp.reported").value_or(0) > 0)
    claim("reported", "the driver", card.number("gpu.warp.reported").value_or(0));
  if (const Metric* probe = card.metric("gpu.warp.probe")) claim("probe", "the lane probe", probe->figure.value);
  if (const Metric* timing = card.metric("gpu.warp.timing")) claim("timing", "timing", timing->figure.value);
  if (!differ) return;
  exam.warn(card.place, "gpu.warp.disagreement",
            fmt::format("The warp sizes disagree: {}. Some cards choose the width for each kernel, so "
                        "have your kernels ask for it.",
                        join(claims, ", ")),
            widths);
}

/// HBM, whose stacks are 1,024 bits wide, has room of its own for the check bits.
void judge_ecc(Examination& exam, const Part& card) {
  const Metric* triad = card.metric("gpu.bandwidth.triad");
  const double bus_width = card.number("gpu.memory_bus_width").value_or(0);
  const bool has_gddr = bus_width > 0 && bus_width < 1024;
  if (triad == nullptr || !triad->limit || !has_gddr || card.text("gpu.ecc") != "yes") return;
  const double share = triad->figure.value / *triad->limit;
  if (share >= 0.85) return;
  exam.note(card.place, "gpu.ecc_cost",
            fmt::format("Triad reaches {} of the memory's limit with ECC on. GDDR memory moves its check bits over "
                        "the same bus, which can cost a seventh of the rate.",
                        format_percent(share)));
}

void judge_l2(Examination& exam, const Part& card) {
  const Metric* same_lines = card.metric("gpu.bandwidth.l2");
  const Metric* own_lines = card.metric("gpu.bandwidth.l2_disjoint");
  if (same_lines == nullptr || own_lines == nullptr || ratio(*same_lines, *own_lines) < 1.15) return;
  exam.note(
      card.place, "gpu.l2.merged_reads",
      fmt::format("The L2 gives {} where blocks read the same lines, and {} where each has its own. Plan with "
                  "the lower figure for data that blocks do not share.",
                  quantity_of(*same_lines), quantity_of(*own_lines)));
}

/// A card that drives a display under Windows has a watchdog, and its driver holds launches back in batches.
void judge_batching(Examination& exam, const Part& card) {
  const bool is_display_driver = is_from_windows(exam.result) && card.holds("gpu.watchdog");
  if (!is_display_driver || card.metric("gpu.launch.sync") == nullptr) return;
  exam.note(card.place, "gpu.batched_launches",
            "Windows's display driver sends launches in batches, so one that is waited for costs more. "
            "Turn on hardware-accelerated GPU scheduling, and wait less often.");
}

void judge_setup(Examination& exam, const Part& card) {
  if (const auto reason = card.text("gpu.fallback_reason"); !reason.empty()) {
    exam.note(
        card.place, "gpu.fallback",
        fmt::format("This card was measured through OpenCL ({}), which has no matrix units or graphs.", reason));
  }
  if (card.holds("pcie.tunnel")) {
    exam.note(
        card.place, "pcie.link.tunnel",
        "The card seems to be behind Thunderbolt or USB4, whose ports do not show their rate. Its copies have "
        "no known limit, and are much slower than in a slot.");
  }
  if (card.holds("gpu.mig")) {
    exam.note(card.place, "gpu.mig",
              "This is a MIG slice with a part of the card's units and memory channels. Compare it only with like "
              "slices.");
  }
  if (const auto mode = card.text("gpu.partition"); !mode.empty()) {
    exam.note(
        card.place, "gpu.partition",
        fmt::format("This is one partition of a card ({}), with a part of its units. It shares the card's link "
                    "and memory with the others. Compare it only with like partitions.",
                    mode));
  }
}

void judge_matrix_clock_drop(Examination& exam, const Part& card) {
  const Metric* matrix = card.metric("gpu.flops.matrix.fp16");
  const Metric* vector = card.metric("gpu.flops.fp32");
  if (matrix == nullptr || vector == nullptr) return;
  const auto loaded = number_in(matrix->conditions, "clock");
  const auto usual = number_in(vector->conditions, "clock");
  if (!loaded || !usual || *loaded >= share_after_a_fall * *usual) return;
  exam.note(card.place, "gpu.clock_drop",
            fmt::format(
                "The clock falls from {} to {} under matrix load, probably to stay within the card's power limits. "
                "Plan with the measured rate, not the datasheet's.",
                format_quantity(*usual, unit::hertz), format_quantity(*loaded, unit::hertz)));
}

void judge_matrix_lower_bounds(Examination& exam, const Part& card) {
  std::vector<std::string> ids;
  std::string instruction;
  for (const Metric& metric : exam.result.metrics) {
    const bool is_matrix_roof = metric.on == card.place && metric.id.starts_with("gpu.flops.matrix.");
    if (!is_matrix_roof || !metric.conditions.contains("lower_bound")) continue;
    ids.push_back(metric.id);
    instruction = text_in(metric.conditions, "instruction");
  }
  if (ids.empty()) return;
  // Each type has its own shape, which is the name's last part.
  const std::string family = instruction.substr(0, instruction.rfind(".m"));
  exam.note(card.place, "gpu.matrix.lower_bound",
            fmt::format("The kernel uses {}, and this card has a faster instruction. So these are lower "
                        "bounds: {}.",
                        family, join(ids, ", ")));
}

std::string clock_and_power_of(const Metric& gemm, const Metric& roof) {
  std::string text;
  const auto clock = number_in(gemm.conditions, "clock");
  const auto roofs_clock = number_in(roof.conditions, "clock");
  if (clock && roofs_clock) {
    text += fmt::format(" The card held {} for it and {} for the roof.", format_quantity(*clock, unit::hertz),
                        format_quantity(*roofs_clock, unit::hertz));
  }
  const auto power = number_in(gemm.conditions, "power");
  const auto most_power = number_in(gemm.conditions, "power_limit");
  if (power && most_power) text += fmt::format(" It drew {:.0f} W of the {:.0f} W allowed.", *power, *most_power);
  if (gemm.limit)
    text += fmt::format(" At its own clock it reaches {} of the limit.",
                        format_percent(gemm.figure.value / *gemm.limit));
  return text;
}

/// One type stands for all: BF16, which training uses, or FP16 on a card without it.
void judge_gemm_gap(Examination& exam, const Part& card) {
  for (const std::string type : {"BF16", "FP16"}) {
    const Metric* gemm = card.metric("gpu.gemm." + lower_case(type));
    const Metric* roof = card.metric("gpu.flops.matrix." + lower_case(type));
    if (gemm == nullptr || roof == nullptr || roof->conditions.contains("lower_bound")) continue;
    exam.note(
        card.place, "gpu.gemm.gap",
        fmt::format("A real {} matrix product reaches {}, or {} of the matrix roof.{}", type, quantity_of(*gemm),
                    format_percent(ratio(*gemm, *roof)), clock_and_power_of(*gemm, *roof)),
        {{"metric", gemm->id}, {"share", ratio(*gemm, *roof)}});
    return;
  }
}

void judge_placement(Examination& exam, const Part& card) {
  const Metric* pinned = card.metric("gpu.h2d.pinned");
  if (pinned == nullptr) return;
  const bool far_buffers = pinned->conditions.contains("far_buffers");
  if (!far_buffers && !pinned->conditions.contains("far_thread")) return;
  exam.note(card.place, "gpu.far_node",
            fmt::format("This run may use no {} on the card's NUMA node, {}, so {} may be slow. "
                        "Give the job CPUs next to its cards, as with --gres-flags=enforce-binding.",
                        far_buffers ? "CPU or memory" : "CPU", card.number("gpu.numa_node").value_or(0),
                        far_buffers ? "copies and launches" : "launches and pageable copies"));
}

}  // namespace

void judge_card_use(Examination& exam) {
  for (const auto& card : exam.cards) {
    for (const auto rule :
         {judge_placement, judge_transfers, judge_warp, judge_matrix_clock_drop, judge_matrix_lower_bounds,
          judge_gemm_gap, judge_ecc, judge_l2, judge_batching, judge_setup})
      rule(exam, card);
  }
}

}  // namespace hwlimits
