// RAM against its channels and their speed. How they are filled and set only warns, and the figures are then held
// to the machine as it is built.
#include <algorithm>
#include <cmath>

#include "judge/rules/examination.hpp"
#include "judge/rules/ram_layout.hpp"

namespace hwlimits {
namespace {

struct RamRule {
  const char* id;
  const char* label;
  Band band;
  /// It is judged only where no figure before it is there.
  bool is_stand_in = false;
};

/// docs/health.md names the published figures behind the first two. Ordinary stores read each line first, which
/// costs a copy a third and a write a half.
constexpr RamRule ram_rules[] = {{"ram.bandwidth.triad", "RAM bandwidth", {0.66, 0.85, 0.55}},
                                 {"ram.bandwidth.read", "RAM reads", {0.57, 0.92, 0.5}},
                                 {"ram.bandwidth.copy", "RAM copies", {0.45, 0.85, 0.35}, true},
                                 {"ram.bandwidth.write", "RAM writes", {0.35, 0.85, 0.2}, true}};
/// The bands are of servers. A desktop's modules may outrun its memory controller.
constexpr double most_asked_of_a_desktop = 0.45;
/// DDR5-5600 runs at 3600 to 4400 MT/s with two modules a channel.
constexpr double least_with_two_a_channel = 0.66;

std::string megatransfers(double speed) { return format_quantity(speed, unit::transfers); }

std::string low_bandwidth_advice(const Examination& exam) {
  if (exam.is_virtual) return "Other guests probably share the channels. " + exam.on_site_remedy("");
  return "Channels may be empty, unevenly filled or slow. Compare `dmidecode -t memory` with the board's manual. "
         "In the BIOS, choose the performance profile, and turn off memory mirroring and node interleaving.";
}

/// Empty where the memory has a rating.
std::string why_unrated(const Examination& exam, const RamLayout& ram, const Metric& rate) {
  if (exam.is_virtual) return "a virtual machine hides its host's memory channels";
  if (ram.is_contradicted) return "the firmware's table contradicts the CPU or the measurement";
  if (rate.conditions.contains("short_working_set")) return "the arrays were small enough for caches to flatter it";
  // Firmware gives soldered memory a speed, but seldom its true width.
  const bool has_channels = ram.filled || (ram.present && !ram.speed);
  if (has_channels && (ram.speed || ram.part.memory_speed)) return {};
  return "neither the system nor the table of parts gives channels and speed";
}

/// The share of the rated bound that this machine surely reaches. Nothing where all of it is sure.
std::optional<double> sure_share(const Examination& exam, const RamLayout& ram) {
  if (!ram.filled) return 0;
  double share = ram.speed ? 1 : least_with_two_a_channel;
  if (!ram.is_even || ram.may_share_channel) share *= std::min(1.0, ram.sockets / *ram.filled);
  // A machine that saves power slows its memory too.
  if (is_cpu_set_slow(exam)) share /= 2;
  return share < 1 ? std::optional(share) : std::nullopt;
}

void judge_ram_bandwidth(Examination& exam, const RamLayout& ram, const RamRule& rule, const Metric& rate) {
  if (const std::string reason = why_unrated(exam, ram, rate); !reason.empty()) {
    exam.hold_to_floor(rate, rule.label, floors::bandwidth, reason, low_bandwidth_advice(exam));
    return;
  }
  const double channels = ram.filled.value_or(ram.present.value_or(1));
  const double speed = ram.speed.value_or(ram.part.memory_speed.value_or(0));
  const double peak = channels * speed * bytes_a_transfer;
  std::string basis =
      fmt::format("{} × {} × 8 B = {}", counted(static_cast<std::size_t>(std::min(channels, 1e6)), "channel"),
                  megatransfers(speed), rate_text(peak));
  if (!ram.filled || !ram.speed) basis += ", by the table of parts";

  const double threads = number_in(rate.conditions, "threads").value_or(0);
  double cores = exam.host.rating("cpu.cores").value_or(threads);
  if (threads > 0) cores = std::min(cores, threads);
  const double share = channels <= 2 ? std::min(rule.band.least, most_asked_of_a_desktop) : rule.band.least;
  const double least = std::max(floors::bandwidth, std::min({share * peak * share_of_cores(exam.host, ram, cores),
                                                             share * peak_of_dies(exam.host, ram, cores, speed),
                                                             reach_of_cores(exam.host, ram, cores)}));
  const bool are_few = least < 0.8 * share * peak;
  const std::string normal =
      are_few ? fmt::format("{} cannot fill that, but should reach {}",
                            cores > 0 ? counted(static_cast<std::size_t>(std::min(cores, 1e6)), "core")
                                      : "its cores perhaps",
                            format_percent(least / peak))
              : rule.band.text();
  Bounds bounds{basis + "; " + normal, least, peak};
  if (const auto sure = sure_share(exam, ram)) bounds.floor = std::max(floors::bandwidth, *sure * least);
  const std::string whose = channels == 1 ? "one channel's" : fmt::format("{:g} channels'", channels);
  exam.hold(rate, rule.label, bounds, Allowance::other_programs)
      .explain(
          fmt::format("RAM gives {} of its {} peak; {}", format_percent(rate.figure.value / peak), whose, normal),
          low_bandwidth_advice(exam));
}

void judge_ram_figures(Examination& exam, const RamLayout& ram) {
  const std::size_t before = exam.assessments.size();
  const auto has_none = [&] { return exam.assessments.size() == before; };
  for (const auto& rule : ram_rules) {
    const Metric* rate = exam.host.metric(rule.id);
    if (rate != nullptr && (has_none() || !rule.is_stand_in)) judge_ram_bandwidth(exam, ram, rule, *rate);
  }
  for (const std::string kernel : {"triad", "read", "copy", "write"}) {
    if (const Metric* rate = exam.host.metric("ram.core_bandwidth." + kernel); rate != nullptr && has_none()) {
      exam.hold_to_floor(*rate, "RAM bandwidth, one core", floors::bandwidth, "one core has no rating",
                         low_bandwidth_advice(exam));
    }
  }
  if (const Metric* latency = exam.host.metric("ram.latency")) {
    exam.hold_to_floor(
        *latency, "RAM latency", floors::ram_latency, "it has no rating",
        "See whether the machine swaps. " + exam.on_site_remedy("Then look for memory errors in dmesg."));
  }
}

void judge_channels(Examination& exam, const RamLayout& ram) {
  const bool has_lone_module = exam.host.number("ram.modules") == 1 && exam.host.number("ram.slots") > 1;
  if (!ram.filled || !ram.present || ram.is_contradicted) {
    if (has_lone_module && !ram.is_contradicted) {
      exam.note(
          host, "ram.one_module",
          "Only one memory module is fitted. A second like it, in a free slot, may double the memory's bandwidth.");
    }
    return;
  }
  const double share = *ram.filled / *ram.present;
  // The firmware's names are of use only where it lists no channel that the CPU lacks.
  const bool are_named = exam.host.number("ram.channels_present") == ram.present;
  const std::string empty = are_named ? first_few(split(exam.host.text("ram.empty_channels"), ','), 8) : "";
  const char* whose = ram.part.channels ? "this CPU can" : "the firmware's list of channels allows";
  Assessment& check =
      exam.check(exam.host, "ram.channels", if_so(share < 1, Verdict::warn),
                 {fmt::format("the machine has {:g}, and bandwidth grows with each", *ram.present), ram.present})
          .explain(fmt::format("{:g} of {:g} memory channels {} filled{}, so RAM gives at most {} of what {}",
                               *ram.filled, *ram.present, ram.filled == 1 ? "is" : "are",
                               empty.empty() ? "" : " (empty: " + empty + ")",
                               share == 0.5 ? "half" : format_percent(share), whose),
                   "For more, fill every channel with a like module. Reseat any that is fitted but not listed.")
          .losing(1 - share);
  check.value = *ram.filled;
  if (has_lone_module) check.stored_as("ram.one_module");
}

void judge_even_filling(Examination& exam) {
  const auto least = exam.host.rating("ram.least_in_channel");
  const auto most = exam.host.rating("ram.most_in_channel");
  if (!least || !most) return;
  const std::string smaller = first_few(split(exam.host.text("ram.uneven_channels"), ','), 8);
  exam.check(exam.host, "ram.least_in_channel", if_so(*least < *most, Verdict::warn),
             {"addresses spread over all channels only where these hold the same amount", most})
      .explain(
          fmt::format("Memory channels are filled unevenly, with {} to {}{}", format_quantity(*least, unit::bytes),
                      format_quantity(*most, unit::bytes), smaller.empty() ? "" : " (less in " + smaller + ")"),
          "Part of the memory is then served by few channels. " +
              exam.on_site_remedy("Give every channel the same."));
}

void judge_module_speed(Examination& exam, const RamLayout& ram) {
  const auto rated = exam.host.rating("ram.rated_speed");
  // Soldered memory counts no modules. It is often rated above what its CPU runs, and no setting changes that.
  if (!ram.speed || !rated || !exam.host.has("ram.modules")) return;
  if (ram.is_contradicted) {
    exam.check(exam.host, "ram.speed", Verdict::not_judged,
               {"the firmware's table contradicts the CPU or the measurement"});
    return;
  }
  const double speed = *ram.speed;
  const double possible = std::min(*rated, ram.part.memory_speed.value_or(*rated));
  const bool knows_cpu = ram.part.memory_speed.has_value();
  std::string basis = "the modules are rated for " + megatransfers(*rated);
  if (possible < *rated) basis += ", and the CPU for " + megatransfers(possible);
  // JEDEC's speed grades lie about a tenth apart. One step down passes, and two where the CPU's own best is
  // unknown.
  double least = (knows_cpu ? 0.9 : 0.8) * possible;
  if (exam.host.number("ram.modules") > ram.filled.value_or(HUGE_VAL)) {
    basis += "; two modules a channel run slower";
    least = least_with_two_a_channel * possible;
  }
  exam.check(exam.host, "ram.speed", if_so(speed < least, Verdict::warn), {basis, least})
      .explain(fmt::format("Memory runs at {}, below its rated {}, which costs up to {} of its bandwidth",
                           megatransfers(speed), megatransfers(possible), format_percent(1 - speed / possible)),
               fmt::format("Set the memory speed to Auto or its maximum in the BIOS{}.",
                           knows_cpu ? ", and look for one slower module" : ", unless the CPU supports no more"))
      .losing(1 - speed / possible);
}

}  // namespace

void judge_ram(Examination& exam) {
  const RamLayout ram(exam);
  judge_channels(exam, ram);
  judge_even_filling(exam);
  judge_module_speed(exam, ram);
  judge_ram_figures(exam, ram);
}

}  // namespace hwlimits
